"""The charts of a statement."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tallgrass.cost.money import dollars, duration, list_usd, places_for
from tallgrass.cost.statement import Period, Query, Row, Statement
from tallgrass.cost.timeline import Timeline
from tallgrass.report.document import Bar, BarChart

_MOST_BARS = 12


def over_time(statement: Statement) -> BarChart:
    """The whole GPU's busy time, idle time and downtime."""
    timeline, priced = Timeline(replace(statement, rows=())), statement.has_price
    bars = [Bar(step.label, _amounts(step.gpu, priced)) for step in timeline]
    title = f"The whole GPU's {'cost' if priced else 'time'}, for each {timeline.step} (UTC)"
    parts = ("busy", "idle", "downtime")[: 3 if statement.gpu.down_seconds else 2]
    return BarChart(title, parts, bars, axis_format(bars, priced), vertical=True)


def axis_format(bars: Sequence[Bar], priced: bool) -> Callable[[float], str]:
    """Writes dollars with the same places for all these bars, or else seconds."""
    most = max(sum(bar.amounts) for bar in bars)
    return partial(dollars, places=places_for(most)) if priced else duration


def all_in(row: Row, priced: bool) -> tuple[float, float]:
    """A row's busy part and its share of idle, in dollars or else in seconds."""
    return (
        (row.busy_usd or 0, row.idle_usd or 0) if priced else (row.busy_seconds, row.idle_seconds)
    )


def _amounts(gpu: Period, priced: bool) -> list[float]:
    if priced:
        return [gpu.busy_usd, gpu.idle_usd, gpu.down_usd]
    return [gpu.busy_seconds, gpu.idle_seconds, gpu.down_seconds]


def by_group(statement: Statement, query: Query) -> BarChart:
    """The all-in cost of the costliest rows."""
    priced = statement.has_price
    top = sorted(statement.rows, key=lambda row: -sum(all_in(row, priced)))[:_MOST_BARS]
    title = f"All-in {'cost' if priced else 'GPU time'} by {' and '.join(query.by)}"
    if statement.row_count > _MOST_BARS:
        title += f": the top {len(top)}"
    bars = [Bar(", ".join(row.labels), all_in(row, priced)) for row in top]
    return BarChart(title, ("busy", "share of idle"), bars, dollars if priced else duration)


def against_list_price(total: Row, list_price: float) -> BarChart:
    """The cost of the GPU beside that of a hosted API. With no price it has no bars."""
    bars = []
    if total.busy_usd is not None:
        bars = [
            Bar("busy", [total.busy_usd]),
            Bar("all-in", [total.busy_usd, total.idle_usd or 0]),
            Bar("list price", [0, 0, list_usd(total.billed_tokens, list_price)]),
        ]
    parts = ("busy", "share of idle", "hosted")
    return BarChart("These runs against a hosted API", parts, bars, dollars)
