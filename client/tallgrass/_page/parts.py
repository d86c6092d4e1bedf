"""The parts of a page. Each escapes the text that it is given."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files

from tallgrass._cli.table import Row


def page(title: str, parts: Iterable[str]) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n<h1>{escape(title)}</h1>\n"
        + "\n".join(parts)
        + "\n</html>\n"
    )


def paragraph(text: str, *, is_note: bool = False) -> str:
    return f'<p class="note">{escape(text)}</p>' if is_note else f"<p>{escape(text)}</p>"


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def finding(text: str) -> str:
    return f'<p class="finding">{escape(text)}</p>'


def card(title: str, texts: Mapping[str, str]) -> str:
    cells = (f"<dt>{escape(name)}</dt><dd>{escape(text)}</dd>" for name, text in texts.items())
    return f'<section class="card"><h3>{escape(title)}</h3><dl>{"".join(cells)}</dl></section>'


def box(content: str) -> str:
    """Keeps parts together in one of the cells of `charts`."""
    return f'<div class="box">{content}</div>'


def tiles(rows: Sequence[Row]) -> str:
    cells = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in rows)
    return f"<dl>{''.join(cells)}</dl>"


def charts(figures: Iterable[str]) -> str:
    return f'<div class="charts">{"".join(figures)}</div>'


def table(columns: Row, rows: Sequence[Row], *, labels: int = 1) -> str:
    kinds = [' class="label"'] * labels + [""] * (len(columns) - labels)

    def line(tag: str, cells: Row) -> str:
        pairs = zip(kinds, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{kind}>{escape(cell)}</{tag}>' for kind, cell in pairs)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<div class="scroll"><table>{line("th", columns)}{body}</table></div>'
