"""Tables as padded text, which no terminal's width can cut a figure out of."""

from collections.abc import Sequence

from rich.cells import cell_len

from tallgrass._cli.console import printable, results

Row = Sequence[str]


def print_table(columns: Row, rows: Sequence[Row], *, labels: int = 1) -> None:
    """The first columns are labels. A row whose label is indented is dimmed."""
    lines = [list(map(printable, row)) for row in (columns, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [c + gaps[n] if n < labels else gaps[n] + c for n, c in enumerate(line)]
        style = "underline" if line is lines[0] else "dim" if line[0].startswith(" ") else None
        results.print("  ", end="")
        results.print("  ".join(cells).rstrip(), style=style)
