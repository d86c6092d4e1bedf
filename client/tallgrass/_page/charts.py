"""Line charts as inline SVG. The page's style sheet gives their colours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise

_WIDTH, _HEIGHT = 520, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 24, 10, 42
_MOST_DOTS, _MOST_LEVELS = 30, 8


@dataclass(frozen=True)
class Series:
    name: str
    # A point with no y is left out.
    points: Sequence[tuple[float, float | None]]
    colour: int
    dashed: bool = False
    # Makes it a count that rises in steps: one of many lines with its name, told apart by this.
    stairs_of: str = ""


def ticks(most: float) -> list[float]:
    """Round numbers from 0 to the first that is no less.

    >>> ticks(87), ticks(0)
    ([0, 20, 40, 60, 80, 100], [0, 1])
    """
    if most <= 0:
        return [0, 1]
    unit = 10 ** math.floor(math.log10(most / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * 5 >= most * 0.999)
    return [step * number for number in range(math.ceil(most / step - 1e-9) + 1)]


def line_chart(
    title: str,
    x_label: str,
    y_label: str,
    series: Sequence[Series],
    mark: tuple[str, float] | None = None,
) -> str:
    """Both axes start at 0. `mark` is a named level, drawn if it is near enough to the lines."""
    drawn = [(one, [(x, y) for x, y in one.points if y is not None]) for one in series]
    drawn = [(one, points) for one, points in drawn if points]
    if not drawn:
        return ""
    highest = max(y for _, points in drawn for _, y in points)
    if mark and mark[1] > 3 * highest:
        mark = None
    xs = ticks(max(x for _, points in drawn for x, _ in points))
    ys = ticks(max(highest, mark[1] if mark else 0))
    if all(one.stairs_of for one, _ in drawn):
        step = math.ceil(highest / _MOST_LEVELS) or 1
        ys = [*range(0, max(1, int(highest)) + step, step)]
    right, floor = _WIDTH - _RIGHT, _HEIGHT - _BOTTOM

    def across(x: float) -> float:
        return round(_LEFT + x / xs[-1] * (right - _LEFT), 1)

    def up(y: float) -> float:
        return round(floor - y / ys[-1] * (floor - _TOP), 1)

    parts = [f'<path class="grid" d="M{_LEFT} {up(y)}H{right}"/>' for y in ys]
    parts += [_text(_LEFT - 6, up(y) + 4, f"{y:,g}", "end") for y in ys]
    parts += [_text(across(x), floor + 17, f"{x:,g}", "middle") for x in xs]
    parts.append(_text((_LEFT + right) / 2, _HEIGHT - 5, x_label, "middle"))
    parts.append(f'<g transform="rotate(-90)">{_text(-floor / 2, 12, y_label, "middle")}</g>')
    if mark:
        parts.append(f'<path class="mark" d="M{_LEFT} {up(mark[1])}H{right}"/>')
        parts.append(_text(_LEFT + 6, up(mark[1]) + 14, mark[0], "start"))
    for one, points in drawn:
        corners = _stairs(points) if one.stairs_of else points
        path = " ".join(f"{across(x)},{up(y)}" for x, y in corners)
        parts.append(f'<g class="{_classes(one)}"><polyline points="{path}"/>')
        if one.stairs_of:
            x, y = points[-1]
            parts.append(f"<title>{escape(one.stairs_of)}: {y:,g} at {x:,.0f}</title>")
            parts.append(f'<circle cx="{across(x)}" cy="{up(y)}" r="3"/></g>')
            continue
        size = 3 if len(points) <= _MOST_DOTS else 1.5
        parts += [
            f'<circle cx="{across(x)}" cy="{up(y)}" r="{size}">'
            f"<title>{escape(one.name)}: {y:,.1f} at {x:,.1f}</title></circle>"
            for x, y in points
        ]
        parts.append("</g>")
    entries = (f'<li class="{_classes(one)}">{escape(one.name)}</li>' for one, _ in drawn)
    legend = "".join(dict.fromkeys(entries))
    return (
        f"<figure><figcaption>{escape(title)}</figcaption><ul>{legend}</ul>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">'
        f"{''.join(parts)}</svg></figure>"
    )


def _stairs(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """
    >>> _stairs([(0, 0), (5, 1)])
    [(0, 0), (5, 0), (5, 1)]
    """
    steps = (((x, before), (x, y)) for (_, before), (x, y) in pairwise(points))
    return [points[0], *(corner for step in steps for corner in step)]


def _classes(series: Series) -> str:
    return f"c{series.colour}{' dashed' * series.dashed}{' stairs' * bool(series.stairs_of)}"


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
