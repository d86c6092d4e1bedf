"""Draws line and step charts as inline SVG. The page's style sheet gives their colours."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise

from tallgrass.report.document import LineChart, Series, StepChart

_WIDTH, _HEIGHT = 520, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, _WIDTH - 24, 10, _HEIGHT - 42
_MOST_DOTS, _MOST_LEVELS = 30, 8


def ticks(most: float) -> list[float]:
    """Round numbers for an axis, from 0 to the first that is no less than `most`.

    >>> ticks(87), ticks(0)
    ([0, 20, 40, 60, 80, 100], [0, 1])
    """
    if most <= 0:
        return [0, 1]
    unit = 10 ** math.floor(math.log10(most / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * 5 >= most * 0.999)
    return [step * number for number in range(math.ceil(most / step - 1e-9) + 1)]


@dataclass(frozen=True)
class _Axes:
    """The ticks of both axes, and where a value lies in the picture."""

    xs: Sequence[float]
    ys: Sequence[float]

    def x(self, value: float) -> float:
        return round(_LEFT + value / self.xs[-1] * (_RIGHT - _LEFT), 1)

    def y(self, value: float) -> float:
        return round(_BOTTOM - value / self.ys[-1] * (_BOTTOM - _TOP), 1)

    def level(self, kind: str, value: float) -> str:
        return f'<path class="{kind}" d="M{_LEFT} {self.y(value)}H{_RIGHT}"/>'

    def line(self, points: Iterable[tuple[float, float]]) -> str:
        return f'<polyline points="{" ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)}"/>'

    def dot(self, x: float, y: float, size: float, tooltip: str = "") -> str:
        return f'<circle cx="{self.x(x)}" cy="{self.y(y)}" r="{size}">{tooltip}</circle>'


def line_chart(chart: LineChart) -> str:
    """The chart as a figure, or nothing if it has no point."""
    if not (extent := _extent(chart.series)):
        return ""
    widest, highest = extent
    mark = chart.mark if chart.mark and chart.mark[1] <= 3 * highest else None
    axes, shapes = _Axes(ticks(widest), ticks(max(highest, mark[1] if mark else 0))), []
    if mark:
        name, level = mark
        shapes += [axes.level("mark", level), _text(_LEFT + 6, axes.y(level) + 14, name, "start")]
    for one in _drawn(chart.series):
        points = one.known_points
        size = 3 if len(points) <= _MOST_DOTS else 1.5
        dots = (axes.dot(x, y, size, _tip(f"{one.name}: {y:,.1f} at {x:,.1f}")) for x, y in points)
        shapes.append(f'<g class="{_classes(one)}">{axes.line(points)}{"".join(dots)}</g>')
    return _figure(chart, axes, shapes, chart.note)


def step_chart(chart: StepChart) -> str:
    """The chart as a figure, or nothing if it has no point."""
    if not (extent := _extent(chart.series)):
        return ""
    widest, highest = extent
    step = max(1, math.ceil(highest / _MOST_LEVELS))
    axes, shapes = _Axes(ticks(widest), range(0, max(1, int(highest)) + step, step)), []
    for one in _drawn(chart.series):
        x, y = one.known_points[-1]
        tip = _tip(f"{one.label or one.name}: {y:,g} at {x:,.0f}")
        line = axes.line(_corners(one.known_points))
        shapes.append(f'<g class="{_classes(one)} steps">{line}{tip}{axes.dot(x, y, 3)}</g>')
    return _figure(chart, axes, shapes)


def _drawn(series: Iterable[Series]) -> Iterator[Series]:
    return (one for one in series if one.known_points)


def _extent(series: Iterable[Series]) -> tuple[float, float] | None:
    """The largest x and the largest y."""
    points = [point for one in series for point in one.known_points]
    return (max(x for x, _ in points), max(y for _, y in points)) if points else None


def _figure(
    chart: LineChart | StepChart, axes: _Axes, shapes: Sequence[str], note: str = ""
) -> str:
    frame = [
        *(axes.level("grid", y) for y in axes.ys),
        *(_text(_LEFT - 6, axes.y(y) + 4, f"{y:,g}", "end") for y in axes.ys),
        *(_text(axes.x(x), _BOTTOM + 17, f"{x:,g}", "middle") for x in axes.xs),
        _text((_LEFT + _RIGHT) / 2, _HEIGHT - 5, chart.x_label, "middle"),
        f'<g transform="rotate(-90)">{_text(-_BOTTOM / 2, 12, chart.y_label, "middle")}</g>',
    ]
    entries = (f'<li class="{_classes(s)}">{escape(s.name)}</li>' for s in _drawn(chart.series))
    title, legend = escape(chart.title), "".join(dict.fromkeys(entries))
    return (
        f"<figure><figcaption>{title}</figcaption><ul>{legend}</ul>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
        f"{''.join([*frame, *shapes])}</svg>{note and f'<p>{escape(note)}</p>'}</figure>"
    )


def _corners(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """The corners of a line that keeps its height until the next point.

    >>> _corners([(0, 0), (5, 1)])
    [(0, 0), (5, 0), (5, 1)]
    """
    steps = (((x, before), (x, y)) for (_, before), (x, y) in pairwise(points))
    return [points[0], *(corner for step in steps for corner in step)]


def _classes(series: Series) -> str:
    return f"c{series.colour:d}{' dashed' * series.dashed}"


def _tip(text: str) -> str:
    return f"<title>{escape(text)}</title>"


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
