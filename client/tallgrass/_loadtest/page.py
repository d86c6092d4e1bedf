"""A result, or two compared, as a page."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from tallgrass._loadtest import words
from tallgrass._loadtest.figures import Figures
from tallgrass._page import parts
from tallgrass._page.charts import Series, line_chart

# A result, what its lines' names end with, and whether they are dashed.
_Shown = tuple[Figures, str, bool]
# With their colours.
_RANKS = {"p50": 0, "p90": 1, "p99": 2}
_RATES = {"answers": "decisions_per_s", "goodput": "goodput_per_s", "errors": "errors_per_s"}


def result_page(test: Figures, before: Figures | None) -> str:
    shown = (
        [(test, ", after", False), (before, ", before", True)] if before else [(test, "", False)]
    )
    body = [parts.paragraph(f"{words.setting(test)}. Started {test['started']}.")]
    notes = words.notes(test)
    if before:
        earlier = f"Compared with: {words.verdict(before)}; {words.setting(before)}"
        body.append(parts.paragraph(f"{earlier}. Started {before['started']}."))
        notes += words.differences(before, test)
    body += [parts.paragraph(note, is_note=True) for note in notes]
    body += [parts.tiles(words.figure_rows(test)), parts.charts(_charts(shown, test["target_ms"]))]
    tables = [*([words.comparison(before, test)] if before else []), *words.tables(test)]
    return parts.page(words.verdict(test), [*body, *(parts.table(*table) for table in tables)])


def _charts(shown: Sequence[_Shown], target_ms: float | None) -> Iterator[str]:
    mark = ("target", target_ms) if target_ms else None
    ranks = {name: colour for name, colour in _RANKS.items() if len(shown) == 1 or name != "p90"}

    def series(lines: Callable[[Figures], Iterator[Series]]) -> list[Series]:
        return [
            replace(line, name=line.name + suffix, dashed=dashed)
            for test, suffix, dashed in shown
            for line in lines(test)
        ]

    by_load, over_time = partial(_latency_by_load, ranks), partial(_latency_over_time, ranks)
    yield line_chart("Latency by load", "requests a second", "ms", series(by_load), mark)
    yield line_chart("Answers by load", "requests a second", "a second", series(_answers_by_load))
    yield line_chart("Latency over time", "seconds", "ms", series(over_time), mark)
    yield line_chart("Outcomes over time", "seconds", "a second", series(_outcomes_over_time))
    yield line_chart("Latency by percentile", "percentile", "ms", series(_latency_curve), mark)


def _latency_by_load(ranks: Mapping[str, int], test: Figures) -> Iterator[Series]:
    for rank, colour in ranks.items():
        yield Series(rank, [(_rate(s), s["latency_ms"][rank]) for s in _steps(test)], colour)


def _answers_by_load(test: Figures) -> Iterator[Series]:
    for colour, name in enumerate(("answers", "goodput")):
        yield Series(name, [(_rate(s), s[_RATES[name]]) for s in _steps(test)], colour)


def _latency_over_time(ranks: Mapping[str, int], test: Figures) -> Iterator[Series]:
    for rank, colour in ranks.items():
        yield Series(rank, _timeline(test, rank), colour)


def _outcomes_over_time(test: Figures) -> Iterator[Series]:
    answers, goodput, errors = (_timeline(test, key) for key in _RATES.values())
    yield Series("answers", answers, 0)
    if goodput != answers:
        yield Series("goodput", goodput, 1)
    if any(rate for _, rate in errors):
        yield Series("errors", errors, 2)


def _latency_curve(test: Figures) -> Iterator[Series]:
    curve = test["result"]["latency_curve_ms"] if test["result"] else {}
    yield Series("latency", [(float(rank[1:]), ms) for rank, ms in curve.items()], 0)


def _timeline(test: Figures, key: str) -> list[tuple[float, float | None]]:
    return [(at["t"], at[key]) for at in test["result"]["timeline"]] if test["result"] else []


def _steps(test: Figures) -> list[Figures]:
    return sorted((step for step in test["steps"] if step["load"]["rate"]), key=_rate)


def _rate(step: Figures) -> float:
    return float(step["offered_per_s"])
