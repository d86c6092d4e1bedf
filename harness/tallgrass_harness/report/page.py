"""A report as one page."""

from collections.abc import Iterator
from itertools import groupby

from tallgrass._page import parts
from tallgrass._page.charts import Series, line_chart
from tallgrass_harness.report.blocks import (
    BadgePlot,
    Block,
    Card,
    Caveat,
    Footnote,
    Heading,
    Sentence,
    Table,
)
from tallgrass_harness.report.figures import Report
from tallgrass_harness.report.words import blocks_of

_GREEN, _ORANGE = 0, 2


def report_page(report: Report) -> str:
    """What follows a heading's sentences stands side by side where there is room."""
    body: list[str] = []
    for is_beside, blocks in groupby(_with_remarks(report), lambda found: _is_narrow(found[0])):
        made = ["".join(map(_html, together)) for together in blocks]
        body += [parts.charts(map(parts.box, made))] if is_beside else made
    return parts.page("Tallgrass report", body)


def _with_remarks(report: Report) -> Iterator[list[Block]]:
    """Each block, with the sentences that come right after it."""
    together: list[Block] = []
    for block in blocks_of(report):
        if together and not isinstance(block, Sentence):
            yield together
            together = []
        together.append(block)
    yield together


def _is_narrow(block: Block) -> bool:
    return isinstance(block, BadgePlot) or (isinstance(block, Table) and len(block.columns) <= 3)


def _html(block: Block) -> str:
    match block:
        case Heading(title, details):
            return parts.heading(title) + "".join(map(parts.paragraph, details))
        case Sentence(text):
            return parts.finding(text)
        case Caveat(text) | Footnote(text):
            return parts.paragraph(text, is_note=isinstance(block, Caveat))
        case Table(columns, rows, labels):
            return parts.table(columns, rows, labels=labels)
        case Card(title, texts):
            return parts.card(title, texts)
        case BadgePlot(games):
            series = [
                Series(
                    "finished" if game["finished"] else "not finished",
                    game["points"],
                    _GREEN if game["finished"] else _ORANGE,
                    dashed=not game["finished"],
                    stairs_of=f"seed {game['seed']}",
                )
                for game in games
            ]
            return line_chart("Badges against decisions", "decisions", "badges", series)
