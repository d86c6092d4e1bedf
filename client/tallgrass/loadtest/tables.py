"""The tables of a result. One with no rows is not drawn."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import astuple

from tallgrass.loadtest.likeness import level
from tallgrass.loadtest.results import Bounds, Cost, LoadTestResult, Role, Step, Times
from tallgrass.report.document import Row, Table
from tallgrass.report.formats import number

_cell = partial(number, missing="")


class Figure(NamedTuple):
    """A number, with how it is written and its 95% interval."""

    value: float | None
    pattern: str = ",.1f"
    bounds: Bounds | None = None

    def __str__(self) -> str:
        return _cell(self.value, self.pattern)

    @property
    def interval(self) -> str:
        return " to ".join(format(end, self.pattern) for end in self.bounds or ())


def main_figures(test: LoadTestResult) -> dict[str, Figure]:
    """The rates, capacity and cost that a result has, by name."""
    figures = _rates(test.result) if test.result else {}
    figures["games at once"] = Figure(test.capacity.games if test.capacity else None, ",d")
    return _known(figures | _costs(test.cost))


def figures_table(test: LoadTestResult) -> Table:
    figures = main_figures(test) | (_known(_latencies(test.result)) if test.result else {})
    rows = [(name, str(one), one.interval) for name, one in figures.items()]
    if any(one.bounds for one in figures.values()):
        return Table(("", "value", "95% interval"), rows)
    return Table(("", "value"), [row[:2] for row in rows])


def times_table(step: Step) -> Table:
    times = {name: astuple(one) for name, one in _times(step).items() if one.max is not None}
    rows: list[Row] = [(name, *(_cell(ms, ",.1f") for ms in times[name])) for name in times]
    return Table(("ms", *Times.__struct_fields__), rows)


def errors_table(step: Step) -> Table:
    return Table(("error", "count"), [(code, f"{n:,}") for code, n in step.errors.items()])


def levels_table(test: LoadTestResult) -> Table:
    """A row for each level, with its intervals in a fainter one."""
    names = ["offered/s", "decisions/s", *["goodput/s"] * bool(test.target_ms)]
    names += ["latency p50, ms", "latency p99, ms", "errors", *["$ a game"] * bool(test.cost)]
    rows: list[Row] = []
    for step in test.steps:
        figures = [_of_level(step)[name] for name in names]
        rows.append((f"{step.load.label}{' (stopped)' * step.stopped}", *map(str, figures)))
        if step.intervals:
            rows.append((" 95% interval", *(figure.interval for figure in figures)))
    return Table(
        ("level", *(name.removeprefix("latency ").replace(",", "") for name in names)), rows
    )


def sweep_table(test: LoadTestResult) -> Table:
    def row(step: Step) -> Row:
        rates, ms = (step.offered_per_s, step.decisions_per_s), step.latency_ms
        figures = (_cell(figure, ",.1f") for figure in (*rates, ms.p50, ms.p99))
        role = step.role or ""
        return role, _verdict(step), str(step.load), *figures, _cell(step.error_rate, ".1%")

    columns = ("role", "target", "step", "offered/s", "decisions/s", "p50 ms", "p99 ms", "errors")
    return Table(columns, list(map(row, test.steps)), labels=3)


def comparisons(before: LoadTestResult, after: LoadTestResult) -> Iterator[Table]:
    """The two results side by side; or if either has several levels, each that both have."""
    if len(before.levels) <= 1 and len(after.levels) <= 1:
        old, new = (main_figures(test) | _medians(test.result) for test in (before, after))
        yield _comparison("", old, new)
        return
    earlier = {level(step.load): step for step in before.levels}
    for step in after.levels:
        if same := earlier.get(level(step.load)):
            yield _comparison(step.load.label, _of_level(same), _of_level(step))


def _verdict(step: Step) -> str:
    if step.passed is UNSET:
        return "stopped"
    if step.role is Role.ESTIMATE:
        return ""
    return "met" if step.passed else f"missed: {step.missed}" if step.missed else "missed"


def _known(figures: dict[str, Figure]) -> dict[str, Figure]:
    return {name: figure for name, figure in figures.items() if figure.value is not None}


def _rates(step: Step) -> dict[str, Figure]:
    def figure(key: str, pattern: str) -> Figure:
        return Figure(getattr(step, key), pattern, step.intervals.get(key))

    # A slow scorer's rates need another place.
    rate = ",.2f" if 0 < step.decisions_per_s < 2 else ",.1f"
    return {
        "decisions/s": figure("decisions_per_s", rate),
        "goodput/s": figure("goodput_per_s", rate),
        "offered/s": figure("offered_per_s", rate),
        "billed tokens/s": figure("billed_tokens_per_s", ",.0f"),
        "computed tokens/s": figure("computed_tokens_per_s", ",.0f"),
        "cache hits": figure("cache_hit_rate", ".1%"),
        "errors": figure("error_rate", ".1%"),
    }


def _costs(cost: Cost | None) -> dict[str, Figure]:
    def figure(key: str, pattern: str) -> Figure:
        return (
            Figure(getattr(cost, key), pattern, cost.intervals.get(key)) if cost else Figure(None)
        )

    return {
        "$ a game": figure("usd_per_game", ",.6f"),
        "$ a million tokens": figure("usd_per_million_tokens", ",.4f"),
    }


def _latencies(step: Step) -> dict[str, Figure]:
    return {
        f"latency {name}, ms": Figure(
            getattr(step.latency_ms, name), bounds=step.intervals.get(f"latency_ms.{name}")
        )
        for name in ("p50", "p90", "p99")
    }


def _of_level(step: Step) -> dict[str, Figure]:
    return _rates(step) | _latencies(step) | _costs(step.cost or None)


def _times(step: Step) -> dict[str, Times]:
    return {
        "latency": step.latency_ms,
        "in the queue": step.queue_ms,
        "computing": step.compute_ms,
        "refusals": step.refusal_ms,
    }


def _medians(step: Step | None) -> dict[str, Figure]:
    """The latencies, and the median of each other time."""
    if step is None:
        return {}
    others = {name: times for name, times in _times(step).items() if name != "latency"}
    return _latencies(step) | {f"{name} p50, ms": Figure(t.p50) for name, t in others.items()}


def _comparison(title: str, old: dict[str, Figure], new: dict[str, Figure]) -> Table:
    rows: list[Row] = []
    for name in _known(old) | _known(new):
        first, second = (side.get(name, Figure(None)) for side in (old, new))
        rows.append((name, str(first), str(second), _change(first, second)))
        if (first.bounds or second.bounds) and name.startswith(("goodput", "latency")):
            rows.append((" 95% interval", first.interval, second.interval, ""))
    return Table((title, "before", "after", "change"), rows)


def _change(old: Figure, new: Figure) -> str:
    if old.value is None or new.value is None:
        return ""
    if new.pattern.endswith("%"):
        return f"{(new.value - old.value) * 100:+.1f} points"
    return f"{new.value / old.value - 1:+.1%}" if old.value else ""
