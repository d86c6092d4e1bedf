"""The charts of a result. Those of an earlier result to compare with are dashed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from tallgrass.loadtest.results import Interval, LoadTestResult, Role, Step, Times
from tallgrass.report.document import Colour, LineChart, Series
from tallgrass.report.formats import counted, number

_BY_THROUGHPUT = (
    "Each point is a row of the table above, at its decisions/s. The lines join them from the "
    "lightest load, and turn upward where more load only adds waiting."
)
_BY_LOAD = "Each point is a row of the table above that has a set rate, at its offered/s."


def charts(test: LoadTestResult, before: LoadTestResult | None) -> Iterator[LineChart]:
    def series(lines: Callable[[LoadTestResult], list[Series]]) -> list[Series]:
        if before is None:
            return lines(test)
        # Six lines of latency would be too many.
        return [
            replace(line, name=f"{line.name}, {when}", dashed=when == "before")
            for when, one in (("after", test), ("before", before))
            for line in lines(one)
            if line.name != "p90"
        ]

    mark, rate = ("target", test.target_ms) if test.target_ms else None, "requests offered a second"
    lines, answers = series(_latency_by_throughput), "decisions a second"
    yield LineChart("Latency by throughput", answers, "ms", lines, mark, _BY_THROUGHPUT)
    yield LineChart("Latency by load", rate, "ms", series(_latency_by_load), mark, _BY_LOAD)
    yield LineChart("Answers by load", rate, "a second", series(_answers_by_load), None, _BY_LOAD)
    notes = *_over_time_notes(test.result), _curve_note(test.result)
    latency, outcomes, curve = (f"After: {note}" if before and note else note for note in notes)
    yield LineChart("Latency over time", "seconds", "ms", series(_latency_over_time), mark, latency)
    yield LineChart(
        "Outcomes over time", "seconds", "a second", series(_outcomes_over_time), None, outcomes
    )
    yield LineChart(
        "Latency by percentile", "percentile", "ms", series(_latency_curve), mark, curve
    )


def _over_time_notes(step: Step | None) -> tuple[str, str]:
    """Why the points of the two charts over time are not the figures of the tables."""
    if not (step and step.timeline):
        return "", ""
    each = f"Each point covers only {step.timeline[0].t:,.1f} s of the test"
    latency = (
        f"{each}, so it can lie above or below the table's figure. The table's p99, "
        f"{number(step.latency_ms.p99, ',.1f')} ms, is of all {counted(step.answered, 'answer')}."
    )
    rates = f"{each}. On average they are the {step.decisions_per_s:,.1f} decisions/s above."
    errors = " Errors are a rate here, and a share of the requests there." if step.errors else ""
    return latency, rates + errors


def _curve_note(step: Step | None) -> str:
    if not step:
        return ""
    p99, most = (number(ms, ",.1f") for ms in (step.latency_ms.p99, step.latency_ms.max))
    return f"As in the table: p99 is {p99} ms, and the last point is the max, {most} ms."


def _latency_by_throughput(test: LoadTestResult) -> list[Series]:
    """A test's levels; or a sweep's search, with a dot for each confirmation run."""
    steps = _rate_steps(test) if test.capacity else test.steps
    p50, p90, p99 = _latencies([(step.decisions_per_s, step.latency_ms) for step in steps])
    dots = [
        Series("p99 of a confirmation", [(step.decisions_per_s, step.latency_ms.p99)], Colour.BLUE)
        for step in test.steps
        if step.role is Role.CONFIRMATION
    ]
    return [p50, p99, *dots] if test.capacity else [p50, p90, p99]


def _latency_by_load(test: LoadTestResult) -> list[Series]:
    return _latencies([(step.offered_per_s, step.latency_ms) for step in _rate_steps(test)])


def _latency_over_time(test: LoadTestResult) -> list[Series]:
    return _latencies([(interval.t, interval) for interval in _timeline(test)])


def _latencies(points: Sequence[tuple[float, Times | Interval]]) -> list[Series]:
    return [
        Series("p50", [(x, times.p50) for x, times in points], Colour.GREEN),
        Series("p90", [(x, times.p90) for x, times in points], Colour.BLUE),
        Series("p99", [(x, times.p99) for x, times in points], Colour.ORANGE),
    ]


def _answers_by_load(test: LoadTestResult) -> list[Series]:
    return _answers([(step.offered_per_s, step) for step in _rate_steps(test)])


def _outcomes_over_time(test: LoadTestResult) -> list[Series]:
    answers, goodput = _answers([(interval.t, interval) for interval in _timeline(test)])
    errors = [(interval.t, interval.errors_per_s) for interval in _timeline(test)]
    series = [answers] if goodput.points == answers.points else [answers, goodput]
    if any(rate for _, rate in errors):
        series.append(Series("errors", errors, Colour.ORANGE))
    return series


def _answers(points: Sequence[tuple[float, Step | Interval]]) -> list[Series]:
    return [
        Series("decisions", [(x, rates.decisions_per_s) for x, rates in points], Colour.GREEN),
        Series("goodput", [(x, rates.goodput_per_s) for x, rates in points], Colour.BLUE),
    ]


def _latency_curve(test: LoadTestResult) -> list[Series]:
    curve = test.result.latency_curve_ms if test.result else {}
    return [Series("latency", [(float(rank[1:]), ms) for rank, ms in curve.items()])]


def _timeline(test: LoadTestResult) -> list[Interval]:
    return test.result.timeline if test.result else []


def _rate_steps(test: LoadTestResult) -> list[Step]:
    """The steps that had a set rate, from the lowest."""
    return sorted((s for s in test.steps if s.load.rate), key=lambda step: step.load.rate or 0)
