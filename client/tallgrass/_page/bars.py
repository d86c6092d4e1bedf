"""Stacked bars, in HTML so that their text keeps its size at any width."""

from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from tallgrass._page.charts import ticks

_LABELS = 3


class Stack(NamedTuple):
    label: str
    # One for each of the chart's parts.
    amounts: Sequence[float]


def bar_chart(
    title: str, parts: Sequence[str], stacks: Sequence[Stack], show: Callable[[float], str]
) -> str:
    """A line for each stack, with its total."""
    if not (most := max((sum(stack.amounts) for stack in stacks), default=0)):
        return ""
    lines = (
        f'<span title="{escape(stack.label)}">{escape(stack.label)}</span>'
        f"{_stack(stack, parts, most, 'width', show)}<b>{escape(show(sum(stack.amounts)))}</b>"
        for stack in stacks
    )
    return _figure(title, parts, f'<div class="bars">{"".join(lines)}</div>')


def column_chart(
    title: str, parts: Sequence[str], stacks: Sequence[Stack], show: Callable[[float], str]
) -> str:
    """Side by side over an axis, on which a few are labelled."""
    if not (most := max((sum(stack.amounts) for stack in stacks), default=0)):
        return ""
    levels, step = ticks(most), -(-len(stacks) // _LABELS)
    scale = "".join(f"<span>{escape(show(level))}</span>" for level in reversed(levels))
    columns = "".join(_stack(stack, parts, levels[-1], "height", show) for stack in stacks)
    labels = "".join(
        f'<span style="flex:{min(step, len(stacks) - at)}">{escape(stacks[at].label)}</span>'
        for at in range(0, len(stacks), step)
    )
    areas = {"scale": scale, "plot": columns, "axis": labels}
    body = "".join(f'<div class="{name}">{content}</div>' for name, content in areas.items())
    return _figure(title, parts, f'<div class="columns">{body}</div>')


def _stack(
    stack: Stack, parts: Sequence[str], most: float, side: str, show: Callable[[float], str]
) -> str:
    pieces = (
        f'<i class="p{index}" style="{side}:{amount / most:.2%}" '
        f'title="{escape(f"{stack.label}, {parts[index]}: {show(amount)}")}"></i>'
        for index, amount in enumerate(stack.amounts)
        if amount > 0
    )
    return f"<div>{''.join(pieces)}</div>"


def _figure(title: str, parts: Sequence[str], body: str) -> str:
    legend = "".join(f'<li class="p{n}">{escape(part)}</li>' for n, part in enumerate(parts))
    return (
        f'<figure class="stacked"><figcaption>{escape(title)}</figcaption><ul>{legend}</ul>'
        f"{body}</figure>"
    )
