"""Prints a document as text."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from rich.cells import cell_len

from tallgrass.report.document import (
    Block,
    Card,
    Caveat,
    Document,
    Footnote,
    Heading,
    IntervalChart,
    Sentence,
    StepChart,
    Table,
    Tiles,
)
from tallgrass.system.console import printable, results

_PLOT_WIDTH = 52
# A column for every 2.5 points, from 0 to 100%.
_SHARE_WIDTH = 41


class _Line(NamedTuple):
    text: str
    style: str | None = None
    indent: int = 2


def print_document(document: Document) -> None:
    """Print to standard output. Tables are padded, so that no terminal's width cuts a figure."""
    title = [Heading(document.title, document.details)] if document.title else []
    before: Block | None = None
    for block in (*title, *document.blocks):
        lines = list(_lines(block))
        if lines and _has_gap(before, block, is_titled=bool(title)):
            results.print()
        for text, style, indent in lines:
            results.print(" " * indent, end="")
            results.print(printable(text), style=style)
        before = block if lines else before
    if document.warnings:
        results.print()
    for warning in document.warnings:
        results.print(printable(warning), style="yellow")


def _has_gap(before: Block | None, block: Block, *, is_titled: bool) -> bool:
    """Whether a blank line goes between two blocks."""
    if before is None:
        return not is_titled
    if isinstance(block, Sentence | Caveat):
        return isinstance(before, Footnote)
    return is_titled or not (isinstance(before, Heading) and isinstance(block, Table))


def _lines(block: Block) -> Iterator[_Line]:
    match block:
        case Heading(title, details):
            yield _Line(title, "bold", indent=0)
            yield from (_Line(detail, "dim", indent=0) for detail in details if detail)
        case Sentence(text):
            yield _Line(text)
        case Caveat(text):
            yield _Line(text, "yellow")
        case Footnote(text):
            yield _Line(text, "dim", indent=0)
        case Table():
            yield from _table(block)
        case Tiles(figures, page_only=False):
            yield from _table(Table(("", "value"), list(figures.items())))
        case Card(title, texts):
            yield _Line(title, "bold")
            width = max(map(len, texts), default=0)
            yield from (_Line(f"{name:<{width}}  {text}", indent=4) for name, text in texts.items())
        case StepChart():
            yield from _step_chart(block)
        case IntervalChart():
            yield from _interval_chart(block)


def _table(table: Table) -> Iterator[_Line]:
    if not table.rows:
        return
    rows = [list(map(printable, row)) for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [c + gaps[n] if n < table.labels else gaps[n] + c for n, c in enumerate(row)]
        style = "underline" if row is rows[0] else "dim" if row[0].startswith(" ") else None
        yield _Line("  ".join(cells).rstrip(), style)


def _step_chart(chart: StepChart) -> Iterator[_Line]:
    """A row for each count, with a mark where each series first reached it."""
    series = [one.known_points for one in chart.series]
    reached = {
        count: [xs[0] for points in series if (xs := [x for x, y in points if y >= count])]
        for count in sorted({y for points in series for _, y in points if y > 0}, reverse=True)
    }
    if not reached:
        yield _Line(f"No {chart.noun} has any {chart.y_label}.")
        return
    most = max(1, *(x for xs in reached.values() for x in xs))
    rows = [(f"{y:,g}", f"{len(xs):,}", f"{median(xs):,.0f}") for y, xs in reached.items()]
    head, *figures = _table(Table((chart.y_label, f"{chart.noun}s", "median"), rows, labels=0))
    yield head._replace(text=f"{head.text}  (. a {chart.noun}, o their median)")
    for line, xs in zip(figures, reached.values(), strict=True):
        marks = [" "] * _PLOT_WIDTH
        for x, mark in [*((x, ".") for x in xs), (median(xs), "o")]:
            marks[round(max(0, x) / most * (_PLOT_WIDTH - 1))] = mark
        yield _Line(f"{line.text}  |{''.join(marks).rstrip()}")
    indent = head.indent + cell_len(head.text) + 2
    yield _Line(f"+{'-' * _PLOT_WIDTH}", indent=indent)
    yield _Line(f"0{f'{most:,.0f} {chart.x_label}':>{_PLOT_WIDTH}}", indent=indent)


def _interval_chart(chart: IntervalChart) -> Iterator[_Line]:
    """A row for each share: an o, on dashes that span its interval."""
    if not chart.shares:
        return
    labels = [printable(share.label) for share in chart.shares]
    width, last = max(map(cell_len, labels)), _SHARE_WIDTH - 1
    yield _Line(chart.title, "underline")
    for label, share in zip(labels, chart.shares, strict=True):
        low, high = (round(end * last) for end in share.interval or (share.value, share.value))
        marks = ["-" if low <= column <= high else " " for column in range(_SHARE_WIDTH)]
        marks[round(share.value * last)] = "o"
        gap = " " * (width - cell_len(label))
        yield _Line(f"{label}{gap}  |{''.join(marks)}|", None if share.interval else "dim")
    yield _Line(f"{'0%':<{last // 2 - 1}}50%{'100%':>{last // 2 - 1}}", indent=width + 5)
