"""Tables as padded text, which no terminal's width can cut a figure out of."""

from collections.abc import Sequence

from tallgrass._cli.console import printable, results

Row = Sequence[str]


def print_table(columns: Row, rows: Sequence[Row]) -> None:
    """The first column is a label. A row whose label is indented is dimmed."""
    widths = [max(len(row[index]) for row in (columns, *rows)) for index in range(len(columns))]
    for row in (columns, *rows):
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        style = "underline" if row is columns else "dim" if row[0].startswith(" ") else None
        results.print("  ", end="")
        results.print(printable("  ".join(cells).rstrip()), style=style)
