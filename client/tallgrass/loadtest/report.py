"""A result, or two compared, as a document."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import astuple

from tallgrass.loadtest.charts import charts
from tallgrass.loadtest.results import LoadTestResult, Step, Times
from tallgrass.loadtest.workloads import TraceInfo
from tallgrass.report.document import Block, Document, Row, Table, Tiles
from tallgrass.report.formats import counted, number

_cell = partial(number, missing="")


class _Figure(NamedTuple):
    value: float | None
    pattern: str = ",.1f"


def load_test_document(test: LoadTestResult, before: LoadTestResult | None = None) -> Document:
    """The report of a test, compared with an earlier one if `before` is given."""
    details = [f"{_setting(test)}. Started {test.started}."]
    if test.capacity and (best := test.result):
        details.append(
            f"Figures that name no step or load are of the best step: {best.load}, in which "
            f"{best.offered_per_s:,.1f} a second were offered."
        )
    messages = test.result.messages if test.result else {}
    warnings = [*(f"{code}: {text}" for code, text in messages.items() if text), *test.warnings]
    figures = {name: _cell(*one) for name, one in _figures(test).items() if one.value is not None}
    blocks: list[Block] = [Tiles(figures, page_only=bool(before)), *charts(test, before)]
    if before:
        earlier = f"{_headline(before)}; {_setting(before)}"
        details.append(f"Compared with: {earlier}. Started {before.started}.")
        warnings += _differences(before, test)
        blocks.append(_comparison(before, test))
    return Document([*blocks, *_tables(test)], _headline(test), details, warnings)


def _setting(test: LoadTestResult) -> str:
    if isinstance(workload := test.workload, TraceInfo):
        sent = counted(workload.games, "recorded game")
    else:
        sent = (
            f"synthetic states of {workload.state_tokens:,} tokens, "
            f"{workload.shared_prefix:.0%} shared, {workload.options} options"
        )
    target = f"; target {test.target_ms:,g} ms" if test.target_ms else ""
    return f"{test.model} at {test.scorer}; {sent}{target}"


def _headline(test: LoadTestResult) -> str:
    if (step := test.result) is None:
        return "Stopped before the sweep's end" if test.stopped else "No rate met the target"
    if (capacity := test.capacity) is None:
        answered = f"{step.answered:,} of {step.requests:,} answered in {step.seconds:,.1f} s"
        return f"{step.load}: {answered}"
    text = f"It carries {number(capacity.rate, ',.1f')} requests a second within the target"
    if capacity.games:
        text += f", or {capacity.games:,} games at once that each think {capacity.think:g} s"
    return text


def _figures(test: LoadTestResult) -> dict[str, _Figure]:
    step, capacity, cost = test.result, test.capacity, test.cost
    return {
        "decisions/s": _Figure(step.decisions_per_s if step else None),
        "goodput/s": _Figure(step.goodput_per_s if step else None),
        "offered/s": _Figure(step.offered_per_s if step else None),
        "billed tokens/s": _Figure(step.billed_tokens_per_s if step else None, ",.0f"),
        "computed tokens/s": _Figure(step.computed_tokens_per_s if step else None, ",.0f"),
        "cache hits": _Figure(step.cache_hit_rate if step else None, ".1%"),
        "errors": _Figure(step.error_rate if step else None, ".1%"),
        "games at once": _Figure(capacity.games if capacity else None, ",d"),
        "$ a game": _Figure(cost.usd_per_game if cost else None, ",.6f"),
        "$ a million tokens": _Figure(cost.usd_per_million_tokens if cost else None, ",.4f"),
    }


def _times(step: Step | None) -> dict[str, Times]:
    if step is None:
        return {}
    return {
        "latency": step.latency_ms,
        "in the queue": step.queue_ms,
        "computing": step.compute_ms,
        "refusals": step.refusal_ms,
    }


def _tables(test: LoadTestResult) -> Iterator[Table]:
    """The times, the errors and a sweep's steps. A table with no rows is not drawn."""
    times = {name: astuple(t) for name, t in _times(test.result).items() if t.max is not None}
    rows: list[Row] = [(name, *(_cell(ms, ",.1f") for ms in times[name])) for name in times]
    yield Table(("ms", *Times.__struct_fields__), rows)
    errors = test.result.errors if test.result else {}
    yield Table(("error", "count"), [(code, f"{count:,}") for code, count in errors.items()])
    columns = ("step", "offered/s", "decisions/s", "p50 ms", "p99 ms", "errors", "target")
    yield Table(columns, [_step_row(step) for step in test.steps])


def _step_row(step: Step) -> Row:
    rates, ms = (step.offered_per_s, step.decisions_per_s), step.latency_ms
    figures = (_cell(figure, ",.1f") for figure in (*rates, ms.p50, ms.p99))
    errors = _cell(step.error_rate, ".1%")
    return str(step.load), *figures, errors, "met" if step.passed else "missed"


def _comparison(before: LoadTestResult, after: LoadTestResult) -> Table:
    old, new = (_figures(test) | _compared_times(test.result) for test in (before, after))
    rows: list[Row] = []
    for name, (_, pattern) in (old | new).items():
        first, second = (side[name].value if name in side else None for side in (old, new))
        if first is not None or second is not None:
            change = _change(first, second, pattern)
            rows.append((name, _cell(first, pattern), _cell(second, pattern), change))
    return Table(("", "before", "after", "change"), rows)


def _compared_times(step: Step | None) -> dict[str, _Figure]:
    figures = {}
    for name, times in _times(step).items():
        figures[f"{name} p50, ms"] = _Figure(times.p50)
        if name == "latency":
            figures[f"{name} p90, ms"] = _Figure(times.p90)
            figures[f"{name} p99, ms"] = _Figure(times.p99)
    return figures


def _change(old: float | None, new: float | None, pattern: str) -> str:
    if old is None or new is None:
        return ""
    if pattern.endswith("%"):
        return f"{(new - old) * 100:+.1f} points"
    return f"{new / old - 1:+.1%}" if old else ""


def _differences(before: LoadTestResult, after: LoadTestResult) -> list[str]:
    """What makes two results unlike for other reasons than the scorer."""

    def load(test: LoadTestResult) -> str:
        return str(test.result.load) if test.result and not test.capacity else "a sweep"

    parts = {
        "requests": before.workload != after.workload,
        "loads": load(before) != load(after),
        "targets": before.target_ms != after.target_ms,
    }
    return [f"The two tests had different {name}." for name, differs in parts.items() if differs]
