"""A report as text."""

from statistics import median

from tallgrass._cli.console import printable, results
from tallgrass._cli.table import print_table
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

_PLOT_WIDTH = 52


def print_report(report: Report) -> None:
    before: Block | None = None
    for block in blocks_of(report):
        is_line = isinstance(block, Sentence | Caveat)
        if not is_line and not (isinstance(block, Table) and isinstance(before, Heading)):
            results.print()
        _print(before := block)


def _print(block: Block) -> None:
    match block:
        case Heading(title, details):
            results.print(printable(title), style="bold")
            for detail in details:
                results.print(printable(detail), style="dim")
        case Sentence(text) | Caveat(text):
            style = "yellow" if isinstance(block, Caveat) else None
            results.print(f"  {printable(text)}", style=style)
        case Footnote(text):
            results.print(printable(text), style="dim")
        case Table(columns, rows, labels):
            print_table(columns, rows, labels=labels)
        case Card(title, texts):
            results.print(f"  {printable(title)}", style="bold")
            width = max(map(len, texts))
            for name, text in texts.items():
                results.print(f"    {name:<{width}}  {printable(text)}")
        case BadgePlot():
            _print_plot(block)


def _print_plot(plot: BadgePlot) -> None:
    """A line for each badge, with a mark where each game won it."""
    won = [point for game in plot.games for point in game["points"][1:-1]]
    if not won:
        results.print("  No badge was won.")
        return
    most = max(1, *(decisions for decisions, _ in won))
    results.print("  badges  games  median  (. a game, o their median)", style="underline")
    for badges in range(max(count for _, count in won), 0, -1):
        when, marks = [n for n, count in won if count == badges], [" "] * _PLOT_WIDTH
        for decisions, mark in [*((n, ".") for n in when), (median(when), "o")]:
            marks[round(decisions / most * (_PLOT_WIDTH - 1))] = mark
        figures = f"{badges:>6}  {len(when):>5,}  {median(when):>6,.0f}"
        results.print(f"  {figures}  |{''.join(marks).rstrip()}")
    indent = " " * 25
    results.print(f"{indent}+{'-' * _PLOT_WIDTH}")
    results.print(f"{indent}0{f'{most:,} decisions':>{_PLOT_WIDTH}}")
