"""Draws stacked bars, in HTML so that their text keeps its size at any width."""

from html import escape
from itertools import pairwise

from tallgrass.report.document import Bar, BarChart
from tallgrass.report.line_charts import ticks

_AXIS_LABELS = 3
# An axis that ends lower would have fractions on it.
_FEWEST_COUNTS = 5


def bar_chart(chart: BarChart) -> str:
    """The chart as a figure, or nothing if all of its bars are empty."""
    if not (most := max((sum(_lengths(chart, bar)) for bar in chart.bars), default=0)):
        return ""
    legend = "".join(f'<li class="p{n}">{escape(part)}</li>' for n, part in enumerate(chart.parts))
    return (
        f'<figure class="stacked"><figcaption>{escape(chart.title)}</figcaption><ul>{legend}</ul>'
        f"{_columns(chart, most) if chart.vertical else _rows(chart, most)}</figure>"
    )


def _rows(chart: BarChart, most: float) -> str:
    rows = (
        f"<span>{escape(bar.label)}</span>{_bar(chart, bar, most)}"
        f"<b>{escape(chart.format_amount(sum(bar.amounts)))}</b>"
        for bar in chart.bars
    )
    return f'<div class="bars">{"".join(rows)}</div>'


def _columns(chart: BarChart, most: float) -> str:
    is_count = all(isinstance(amount, int) for bar in chart.bars for amount in bar.amounts)
    bars, levels = chart.bars, ticks(max(most, _FEWEST_COUNTS) if is_count else most)
    step = -(-len(bars) // _AXIS_LABELS)
    areas = {
        "scale": (f"<span>{escape(chart.format_amount(level))}</span>" for level in levels[::-1]),
        "plot": (_bar(chart, bar, levels[-1]) for bar in bars),
        "axis": (
            f'<span style="flex:{min(step, len(bars) - at)}">{escape(bars[at].label)}</span>'
            for at in range(0, len(bars), step)
        ),
    }
    body = "".join(f'<div class="{name}">{"".join(parts)}</div>' for name, parts in areas.items())
    return f'<div class="columns">{body}</div>'


def _bar(chart: BarChart, bar: Bar, most: float) -> str:
    side = "height" if chart.vertical else "width"
    pieces = (
        f'<i class="p{n}" style="{side}:{length / most:.2%}"></i>'
        for n, length in enumerate(_lengths(chart, bar))
        if length > 0
    )
    amounts = zip(chart.parts, bar.amounts, strict=False)
    told = ", ".join(f"{part} {chart.format_amount(amount)}" for part, amount in amounts if amount)
    return f'<div title="{escape(bar.label)}: {escape(told or "none")}">{"".join(pieces)}</div>'


def _lengths(chart: BarChart, bar: Bar) -> list[float]:
    return [b - a for a, b in pairwise([0, *bar.amounts])] if chart.levels else list(bar.amounts)
