"""The Panel contract: what a game adds to the viewer and to videos.

A panel gives plain data in a few shapes, which the page and the video both know how to draw.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar, cast

import msgspec

from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Details, Line, Summary

# The unit of a run's timeline. A game that counts no frames gets three seconds for each decision.
FRAMES_A_SECOND = 60
FRAMES_A_DECISION = 3 * FRAMES_A_SECOND
_LAST_DECISIONS = 3

_T = TypeVar("_T")


class Entry(msgspec.Struct, frozen=True):
    """A decision in the history, and what a search looks through. A game may add fields."""

    # Where or when it was made.
    place: str = ""
    # What followed it, in sentences.
    events: Sequence[str] = ()
    # What of that stands out, in a word or two each.
    news: Sequence[str] = ()
    # The frame at which its action was over, if the game counts them.
    frame: int | None = None


_E = TypeVar("_E", bound=Entry)


class Row(msgspec.Struct, Generic[_E], frozen=True):
    """A decision on a run's timeline, from the frame at which it was asked to its action's end."""

    n: int
    taken: str
    start: int
    end: int
    entry: _E


@dataclass(frozen=True)
class Mark:
    """A kind of decision that the user can jump to, with a button or a key."""

    title: str
    # One letter. The viewer itself has "o" and "c".
    key: str
    # What a decision with it is, for a newcomer.
    meaning: str
    # A regular expression. A decision has the mark if one of its news matches it whole.
    news: str = ""
    # Whether the timeline shows it, and as what kind of news.
    tick: Literal["", "good", "bad"] = ""


@dataclass(frozen=True)
class Member:
    """A name with a health bar."""

    name: str
    # From 0 to 1, or None for no bar.
    health: float | None = None
    # Such as "Lv 7".
    rank: str = ""
    # Left out where there is little room.
    note: str = ""


@dataclass(frozen=True)
class Side:
    """One side of a contest: the member in play, drawn large, and the others."""

    title: str
    active: Member | None = None
    bench: Sequence[Member] = ()
    # How many more it has, of which nothing is known.
    unseen: int = 0
    note: str = ""


@dataclass(frozen=True)
class Badges:
    """How many of the game's main goals are reached, as `Game.badges` counts them."""

    held: int
    total: int
    name: str = "badges"


@dataclass(frozen=True)
class Goal:
    """What the player is working towards. It stands above the question."""

    title: str
    text: str
    note: str = ""


@dataclass(frozen=True)
class Scene:
    """How a game stands at a decision. With no sides and no screen, its facts take their place."""

    sides: Sequence[Side] = ()
    badges: Badges | None = None
    party: Sequence[Member] = ()
    goal: Goal | None = None


@dataclass(frozen=True)
class Clip:
    """A stretch of the timeline for a video, in frames."""

    start: int
    end: int
    caption: str = ""
    # Its share of the video's time, beside that of the others.
    weight: int = 1


class Screen(ABC, Generic[_E]):
    """A game's pictures, as rows of red, green, blue and alpha. Any thread may ask for one."""

    # Width and height, in pixels.
    size: tuple[int, int]

    @abstractmethod
    def check(self, run: StoredRun) -> None:
        """Raise an error that says why, if this run's pictures cannot be made."""

    @abstractmethod
    def picture(self, run: StoredRun, rows: Sequence[Row[_E]], frame: int) -> bytes:
        """The picture at a frame. `rows` are all the run's decisions so far, and at least one."""

    @abstractmethod
    def thumbnail(self, run: StoredRun) -> bytes:
        """A recent picture that is quick to make, for the grid of runs."""

    @abstractmethod
    def close(self) -> None:
        """Let go of whatever it holds."""


class Panel(Generic[_E]):
    """How one kind of game is shown. The defaults suit any game.

    One panel serves all the game's runs. A BadRun from it ends a run at that line.
    """

    marks: Sequence[Mark] = ()
    screen: Screen[_E] | None = None
    # How many times faster than real time the video of a whole run goes.
    video_speed: float = 1

    def opponent(self, details: Details) -> str:
        """Whom the run was played against, for its heading."""
        return ""

    def first_frame(self, run: StoredRun, first: _E) -> int:
        """The frame at which the run's first decision was asked."""
        return 0

    def entry(self, line: Line) -> _E:
        """A decision in the history. It is asked for each line of a log, so it must be quick."""
        fields = ((name, value) for name, value in line.result.items() if value not in (None, ""))
        return cast(_E, Entry(line.kind, [_event(name, value) for name, value in fields]))

    def scene(self, line: Line, earlier: Iterator[Line]) -> Scene:
        """How the game stood when a decision was asked. `earlier` goes back from there."""
        return Scene()

    def final_scene(self, before: Scene, line: Line, summary: Summary) -> Scene:
        """How a run's last decision left the game, given the `scene` in which it was asked."""
        if before.badges and summary.badges is not None:
            return replace(before, badges=replace(before.badges, held=summary.badges))
        return before

    def highlights(self, rows: Sequence[Row[_E]]) -> Iterable[Clip]:
        """The clips of `video --highlights`. By default: the start, all news, and the end."""
        for row in rows:
            is_late = row.n > len(rows) - _LAST_DECISIONS
            edge = "The start" if row.n == 1 else "The end" if is_late else ""
            if caption := ", ".join(row.entry.news) or edge:
                yield Clip(row.start, row.end, caption)


def read_loosely(value: Any, kind: type[_T]) -> _T:
    """Part of a request as a Struct whose fields all have defaults; those, if it does not fit.

    A request may hold any JSON, so one in an unknown shape is no sign of a damaged log.
    """
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return kind()


def as_text(value: Any) -> str:
    """Any JSON value as text.

    >>> as_text("a door"), as_text([1, "é", None])
    ('a door', '[1, "é", null]')
    """
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _event(name: str, value: Any) -> str:
    text = as_text(value)
    return text if name == "text" else name + (":\n" if "\n" in text else ": ") + text
