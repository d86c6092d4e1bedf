"""Gold's own fields in a run folder, as types. Reading them needs no emulator."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from tallgrass.runs.reader import read_log
from tallgrass_harness.games.gold.files import BUTTONS
from tallgrass_harness.games.gold.settings import GoldSettings


class GoldDetails(Struct, frozen=True):
    """In run.json."""

    cartridge_sha1: str
    gold: GoldSettings
    # Of the user's own save, if the run began from one.
    sav_sha256: str | None = None


class Result(Struct, frozen=True):
    """What an action did."""

    text: str | None = None
    failure: str | None = None
    # The id of the walkthrough's step after it.
    step: str = ""
    # Those that acted without asking, since the decision before.
    rules: list[str] = []
    news: list[str] = []


class GoldLine(Struct, frozen=True):
    """In a line of decisions.jsonl. The frame and the hash are from after its action."""

    result: Result
    frame: int
    ram_hash: str


class ButtonsLine(Struct, frozen=True):
    """A line of buttons.jsonl."""

    n: int
    # The frame at which the decision was asked.
    asked: int
    # Each is a frame, and the button that is held from then on.
    changes: list[tuple[int, str | None]]


class Milestone(Struct, frozen=True):
    """One of a game's firsts, and the decision after which it was reached."""

    name: str
    n: int


class GoldSummary(Struct, frozen=True):
    """In summary.json. That of a game whose process died has none of these."""

    frames: int | None = None
    milestones: list[Milestone] | None = None
    battles_won: int | None = None
    battles_lost: int | None = None
    rules: dict[str, int] = {}
    step: str | None = None
    party: list[str] = []
    screen: list[str] = []


def read_buttons(run: Path) -> Iterator[ButtonsLine]:
    return read_log(run / BUTTONS, ButtonsLine)
