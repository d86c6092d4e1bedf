"""Renders a document as one HTML file that loads nothing and runs no script."""

import os
import stat
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import assert_never

from tallgrass.report.bar_charts import bar_chart
from tallgrass.report.document import (
    BarChart,
    Block,
    Card,
    Caveat,
    Chart,
    Document,
    Footnote,
    Heading,
    IntervalChart,
    LineChart,
    Row,
    Sentence,
    StepChart,
    Table,
    Tiles,
)
from tallgrass.report.interval_charts import interval_chart
from tallgrass.report.line_charts import line_chart, step_chart
from tallgrass.system.console import printable, progress
from tallgrass.system.files import atomic_write

_UNTITLED = "Tallgrass report"
_NARROW_COLUMNS = 4


def write_page(document: Document, file: Path) -> None:
    """Save the page, and say so. A plain file is replaced only once all of it is written."""
    page = render_page(document).encode(errors="replace")
    if _is_replaceable(file):
        mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o666
        with atomic_write(file, mode=mode) as out:
            out.write(page)
    else:
        file.write_bytes(page)
    progress.print(printable(f"Wrote {file}"))


def _is_replaceable(file: Path) -> bool:
    """False for a link, a pipe or a device such as /dev/stdout, which are written through."""
    is_plain = not file.exists() or (file.is_file() and os.access(file, os.W_OK))
    return is_plain and not file.is_symlink() and os.access(file.parent, os.W_OK)


def render_page(document: Document) -> str:
    """The page's HTML. Charts and narrow tables stand side by side where there is room."""
    title = escape(document.title or _UNTITLED)
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    body = [*map(_paragraph, document.details), *(_html(Caveat(w)) for w in document.warnings)]
    for is_narrow, cells in groupby(_cells(document.blocks), lambda cell: _is_narrow(cell[0])):
        parts = [part for cell in cells if (part := "".join(map(_html, cell)))]
        boxes = "".join(f'<div class="box">{part}</div>' for part in parts)
        body += [f'<div class="boxes">{boxes}</div>'] if is_narrow and parts else parts
    return (
        '<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n"
        + "\n".join(body)
        + "\n</html>\n"
    )


def _cells(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Each block, with the sentences that come right after it."""
    cell: list[Block] = []
    for block in blocks:
        if cell and not isinstance(block, Sentence):
            yield cell
            cell = []
        cell.append(block)
    if cell:
        yield cell


def _is_narrow(block: Block) -> bool:
    is_small_table = isinstance(block, Table) and len(block.columns) <= _NARROW_COLUMNS
    return is_small_table or isinstance(block, Chart)


def _html(block: Block) -> str:
    match block:
        case Heading(title, details):
            return f"<h2>{escape(title)}</h2>{''.join(map(_paragraph, filter(None, details)))}"
        case Sentence(text):
            return f'<p class="finding">{escape(text)}</p>'
        case Caveat(text):
            return f'<p class="note">{escape(text)}</p>'
        case Footnote(text):
            return _paragraph(text)
        case Table():
            return _table(block)
        case Card(title, texts):
            terms = "".join(map(_term, texts.items()))
            return f'<section class="card"><h3>{escape(title)}</h3><dl>{terms}</dl></section>'
        case Tiles(figures):
            return f"<dl>{''.join(f'<div>{_term(one)}</div>' for one in figures.items())}</dl>"
        case LineChart():
            return line_chart(block)
        case StepChart():
            return step_chart(block)
        case BarChart():
            return bar_chart(block)
        case IntervalChart():
            return interval_chart(block)
        case _:
            assert_never(block)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _term(named: tuple[str, str]) -> str:
    return f"<dt>{escape(named[0])}</dt><dd>{escape(named[1])}</dd>"


def _table(table: Table) -> str:
    kinds = [' class="label"'] * table.labels + [""] * (len(table.columns) - table.labels)

    def line(tag: str, row: Row) -> str:
        cells = (f"<{tag}{k}>{escape(cell)}</{tag}>" for k, cell in zip(kinds, row, strict=True))
        start = '<tr class="faint">' if row[0].startswith(" ") else "<tr>"
        return f"{start}{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in table.rows)
    return body and f'<div class="scroll"><table>{line("th", table.columns)}{body}</table></div>'
