"""What a walkthrough holds. docs/formats.md defines the files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

# Format 1 has the same keys, and names places, people and things by their looks alone.
FORMAT_VERSION = 2
BADGES = (
    *("ZEPHYR", "HIVE", "PLAIN", "FOG", "MINERAL", "STORM", "GLACIER", "RISING"),
    *("BOULDER", "CASCADE", "THUNDER", "RAINBOW", "SOUL", "MARSH", "VOLCANO", "EARTH"),
)
CARDS = ("map", "radio", "phone", "expansion")

Words = tuple[str, ...]


class WalkthroughError(ValueError):
    """A faulty walkthrough. Each line names a file, a line in it, and what is wrong there."""


@dataclass(frozen=True)
class Source:
    """A table in a file, in which a word can be found again."""

    file: Path
    first_line: int
    lines: tuple[str, ...]

    def of(self, word: str) -> str:
        found = (n for n, line in enumerate(self.lines) if word in line and line.lstrip()[0] != "#")
        return f"{self.file}:{self.first_line + next(found, 0)}"


@dataclass(frozen=True)
class Done:
    """A step's conditions. It is done when any one of them holds."""

    event: Words = ()
    # All of these together.
    every_event: Words = ()
    badge: Words = ()
    # Each as NAME, or NAME x5 for at least five.
    item: Words = ()
    # An item that is used up, or was never had.
    lacks: Words = ()
    entered: Words = ()
    at: Words = ()
    party_has: Words = ()
    # None of these is in the party.
    party_lacks: Words = ()
    knows: Words = ()
    # Only these count for `knows`, which also holds if none of them is in the party.
    pupil: Words = ()
    money_under: int = 0
    # The scorer is asked, after each of the step's options.
    ask: bool = False
    # One of these is in the party or in the PC's open box.
    owns: Words = ()
    # The label of the last option taken in the overworld.
    did: Words = ()
    # Of the Pokégear.
    card: Words = ()


@dataclass(frozen=True)
class Step:
    """One goal of a chapter, with the advice for reaching it."""

    # The file's name and the step's number in it.
    id: str
    source: Source
    goal: str
    done: Done
    place: str = ""
    # Options' labels, the most wanted first. "A or B" leaves the choice open.
    do: Words = ()
    note: str = ""
    catch: Words = ()
    # The level that the `team` strongest Pokémon should have.
    level: int = 0
    team: int = 1
    # Whether it is due again when its facts stop holding.
    again: bool = False
    # One of these belongs in the party for good.
    keep: Words = ()
    # What to say no to, beside the chapter's.
    refuse: Words = ()
    # One of these is trained ahead of any that is stronger.
    trainee: Words = ()
    # Whether the game can be won without it, so that it may be given up.
    optional: bool = False

    @property
    def labels(self) -> list[str]:
        return [label for entry in self.do for label in entry.split(" or ")]


@dataclass(frozen=True)
class Chapter:
    """One file of a walkthrough: its steps, in order."""

    source: Source
    title: str
    steps: tuple[Step, ...]
    train: str = ""
    # What to say no to.
    refuse: Words = ()
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Walkthrough:
    """All chapters, in order, with the events that they name."""

    chapters: tuple[Chapter, ...]
    # The game's number for each event's name.
    events: Mapping[str, int] = field(default_factory=dict)
    # Of all that it says, however its files were saved.
    digest: str = ""
