"""What a report is made of, whether it is then printed or made a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tallgrass._cli.table import Row

# Part of a report's JSON.
Figures = dict[str, Any]


@dataclass(frozen=True)
class Heading:
    title: str
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Sentence:
    text: str


@dataclass(frozen=True)
class Caveat:
    text: str


@dataclass(frozen=True)
class Footnote:
    text: str


@dataclass(frozen=True)
class Table:
    columns: Row
    rows: Sequence[Row]
    # How many of the columns, from the first, are no figures.
    labels: int = 1


@dataclass(frozen=True)
class Card:
    """Named texts, each of which may be long."""

    title: str
    texts: Mapping[str, str]


@dataclass(frozen=True)
class BadgePlot:
    # As under `plot` in a Gold group's JSON.
    games: Sequence[Figures]


Block = Heading | Sentence | Caveat | Footnote | Table | Card | BadgePlot


def listed(values: Mapping[str, object]) -> str:
    """
    >>> listed({"rules": False, "noise": 0.1, "model": ""})
    'rules off, noise 0.1'
    """
    words = {k: ("off", "on")[v] if isinstance(v, bool) else v for k, v in values.items()}
    return ", ".join(f"{name} {word}" for name, word in words.items() if word not in ("", None))


def cell(figure: float | None, pattern: str = "") -> str:
    """With no pattern, a count or a median of counts.

    >>> cell(2614.5), cell(3000), cell(None), cell(7, ".1f")
    ('2,614.5', '3,000', '-', '7.0')
    """
    if figure is None:
        return "-"
    return format(figure, pattern) if pattern else f"{figure:,.1f}".removesuffix(".0")
