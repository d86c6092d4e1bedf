"""The blocks that a report is made of. They hold plain text, which each renderer escapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

Row = Sequence[str]


@dataclass(frozen=True)
class Heading:
    """The start of a section, with lines that say what it covers."""

    title: str
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Sentence:
    """A finding. On a page, the first one under a heading is set large."""

    text: str


@dataclass(frozen=True)
class Caveat:
    """A warning about the figures around it."""

    text: str


@dataclass(frozen=True)
class Footnote:
    """An explanation, in fainter text."""

    text: str


@dataclass(frozen=True)
class Table:
    """Rows under column names. A row whose first cell is indented is fainter."""

    columns: Row
    rows: Sequence[Row]
    # How many columns, from the first, hold words and are aligned left.
    labels: int = 1


@dataclass(frozen=True)
class Card:
    """Named texts under a title. Each may be long."""

    title: str
    texts: Mapping[str, str]


@dataclass(frozen=True)
class Tiles:
    """The main figures, by name: large on a page, and a table in text."""

    figures: Mapping[str, str]
    # For figures that a table of the document holds too.
    page_only: bool = False


class Colour(IntEnum):
    """The colour of a line. page.css has its value."""

    GREEN = 0
    BLUE = 1
    ORANGE = 2


@dataclass(frozen=True)
class Series:
    """One line of a chart."""

    # In the legend. Several lines can share one.
    name: str
    # A point with no y is left out.
    points: Sequence[tuple[float, float | None]]
    colour: Colour = Colour.GREEN
    dashed: bool = False
    # Tells it from the others of its name.
    label: str = ""

    @property
    def known_points(self) -> list[tuple[float, float]]:
        return [(x, y) for x, y in self.points if y is not None]


@dataclass(frozen=True)
class LineChart:
    """Lines over two axes that start at 0. Only a page draws it."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    # A named level, which is drawn if it is near enough to the lines.
    mark: tuple[str, float] | None = None
    # Says how to read it, under the picture.
    note: str = ""


@dataclass(frozen=True)
class StepChart:
    """Counts that rise in steps. As text, it shows where the lines first reach each count."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    # What one line stands for, such as "game".
    noun: str


@dataclass(frozen=True)
class Bar:
    """One bar, with an amount for each of its chart's parts."""

    label: str
    amounts: Sequence[float]


@dataclass(frozen=True)
class BarChart:
    """Stacked bars, each on a line with its total. Only a page draws it."""

    title: str
    parts: Sequence[str]
    bars: Sequence[Bar]
    format_amount: Callable[[float], str]
    # Makes them columns over an axis, on which a few are labelled.
    vertical: bool = False
    # The amounts are rising levels, such as percentiles, and not parts of a sum.
    levels: bool = False


@dataclass(frozen=True)
class Share:
    """A share from 0 to 1. One with no interval is there to compare with, and is fainter."""

    label: str
    value: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class IntervalChart:
    """Shares on one axis from 0 to 100%: a dot for each, on a line that spans its interval."""

    title: str
    shares: Sequence[Share]


Chart = LineChart | StepChart | BarChart | IntervalChart
Block = Heading | Sentence | Caveat | Footnote | Table | Card | Tiles | Chart


@dataclass(frozen=True)
class Document:
    """A whole report, which `text.print_document` prints and `page.write_page` saves."""

    blocks: Sequence[Block]
    title: str = ""
    # Lines under the title.
    details: Sequence[str] = ()
    # They stand where they are seen: first on a page, and last in a terminal.
    warnings: Sequence[str] = ()
