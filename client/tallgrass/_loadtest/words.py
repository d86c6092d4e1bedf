"""A result in words and rows, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping
from typing import Any

from tallgrass._cli.table import Row
from tallgrass._loadtest.figures import Figures

# A label, the path to the figure, and its format.
_FIGURES = (
    ("decisions/s", "result.decisions_per_s", ",.1f"),
    ("goodput/s", "result.goodput_per_s", ",.1f"),
    ("offered/s", "result.offered_per_s", ",.1f"),
    ("billed tokens/s", "result.billed_tokens_per_s", ",.0f"),
    ("computed tokens/s", "result.computed_tokens_per_s", ",.0f"),
    ("cache hits", "result.cache_hit_rate", ".1%"),
    ("errors", "result.error_rate", ".1%"),
    ("games at once", "capacity.games", ",d"),
    ("$ a game", "cost.usd_per_game", ",.6f"),
    ("$ a million tokens", "cost.usd_per_million_tokens", ",.4f"),
)
_TIMES = {
    "latency": "latency_ms",
    "in the queue": "queue_ms",
    "computing": "compute_ms",
    "refusals": "refusal_ms",
}
_SPREAD = ("p50", "p90", "p99", "mean", "max")

Table = tuple[Row, list[Row]]


def load_in_words(load: Mapping[str, Any]) -> str:
    if load["rate"] is not None:
        return (
            f"{load['rate']:,.1f} requests a second, {'Poisson' if load['poisson'] else 'constant'}"
        )
    clients = f"{load['clients']:,} client{'s' * (load['clients'] != 1)} in a closed loop"
    return f"{clients}, thinking {load['think']:g} s" if load["think"] else clients


def setting(test: Figures) -> str:
    workload = test["workload"]
    if workload["kind"] == "trace":
        sent = f"{workload['games']:,} recorded games"
    else:
        sent = (
            f"synthetic states of {workload['state_tokens']:,} tokens, "
            f"{workload['shared_prefix']:.0%} shared, {workload['options']} options"
        )
    target = f"; target {test['target_ms']:,g} ms" if test["target_ms"] else ""
    return f"{test['model']} at {test['scorer']}; {sent}{target}"


def verdict(test: Figures) -> str:
    step, capacity = test["result"], test["capacity"]
    if capacity is None:
        return (
            f"{load_in_words(step['load'])}: {step['answered']:,} of {step['requests']:,} "
            f"answered in {step['seconds']:,.1f} s"
        )
    if step is None:
        return "Stopped before the sweep's end" if test["stopped"] else "No rate met the target"
    text = f"It carries {capacity['rate']:,.1f} requests a second within the target"
    if capacity["games"]:
        text += f", or {capacity['games']:,} games at once that each think {capacity['think']:g} s"
    return text


def figure_rows(test: Figures) -> list[Row]:
    found = ((label, _at(test, path), pattern) for label, path, pattern in _FIGURES)
    return [(label, format(value, pattern)) for label, value, pattern in found if value is not None]


def tables(test: Figures) -> Iterator[Table]:
    """The times, the errors and a sweep's steps, where there are any."""
    if step := test["result"]:
        times = {label: step[key] for label, key in _TIMES.items() if step[key]["max"] is not None}
        if times:
            rows: list[Row] = [(x, *(f"{times[x][p]:,.1f}" for p in _SPREAD)) for x in times]
            yield ("ms", *_SPREAD), rows
        if step["errors"]:
            yield ("error", "count"), [(code, f"{n:,}") for code, n in step["errors"].items()]
    if test["steps"]:
        columns = ("step", "decisions/s", "p50 ms", "p99 ms", "errors", "target")
        yield columns, [_step_row(step) for step in test["steps"]]


def notes(test: Figures) -> list[str]:
    messages = test["result"]["messages"] if test["result"] else {}
    return [*(f"{code}: {text}" for code, text in messages.items() if text), *test["warnings"]]


def comparison(before: Figures, after: Figures) -> Table:
    times = [
        (f"{label} {p}, ms", f"result.{key}.{p}", ",.1f")
        for label, key in _TIMES.items()
        for p in (("p50", "p90", "p99") if label == "latency" else ("p50",))
    ]
    rows: list[Row] = []
    for label, path, pattern in (*_FIGURES, *times):
        old, new = _at(before, path), _at(after, path)
        if old is not None or new is not None:
            rows.append(
                (label, _cell(old, pattern), _cell(new, pattern), _change(old, new, pattern))
            )
    return ("", "before", "after", "change"), rows


def differences(before: Figures, after: Figures) -> list[str]:
    """What makes two results unlike for other reasons than the scorer."""

    def load(test: Figures) -> str:
        return "a sweep" if test["capacity"] else load_in_words(test["result"]["load"])

    parts = {
        "requests": before["workload"] != after["workload"],
        "loads": load(before) != load(after),
        "targets": before["target_ms"] != after["target_ms"],
    }
    return [f"The two tests had different {name}." for name, differs in parts.items() if differs]


def _step_row(step: Figures) -> Row:
    latency = [_cell(step["latency_ms"][p], ",.0f") for p in ("p50", "p99")]
    rate, errors = f"{step['decisions_per_s']:,.1f}", _cell(step["error_rate"], ".1%")
    return (
        load_in_words(step["load"]),
        rate,
        *latency,
        errors,
        "met" if step["passed"] else "missed",
    )


def _change(old: float | None, new: float | None, pattern: str) -> str:
    if old is None or new is None:
        return ""
    if pattern.endswith("%"):
        return f"{(new - old) * 100:+.1f} points"
    return f"{new / old - 1:+.1%}" if old else ""


def _cell(value: float | None, pattern: str) -> str:
    return "" if value is None else format(value, pattern)


def _at(document: Any, path: str) -> Any:
    for key in path.split("."):
        document = None if document is None else document[key]
    return document
