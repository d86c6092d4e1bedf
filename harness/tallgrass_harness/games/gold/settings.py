"""How a game of Gold is set up, beyond its cartridge and its seed."""

import re
from dataclasses import dataclass

from tallgrass import InputError
from tallgrass.protocol.content import quote

CHAMPION, RED, HO_OH = "champion", "red", "ho-oh"
LABELS, PROSE = "labels", "prose"
STUCK_AFTER = 500
# The clock stands still. On this day the ship sails to Kanto and never from it, so that nobody can
# be carried back to a port that it will not leave again.
MONDAY = 1
_MOST_BADGES = 16
_BADGES = [f"badges={count}" for count in range(1, _MOST_BADGES + 1)]
# In the order of the story.
GOALS = (*_BADGES[:8], CHAMPION, *_BADGES[8:], RED, HO_OH)


@dataclass(frozen=True)
class GoldSettings:
    """A game's goal, rules and advice. run.json holds them under `gold`."""

    until: str = CHAMPION
    rules: bool = True
    stuck_after: int = STUCK_AFTER
    # A folder, or None for the built-in one.
    walkthrough: str | None = None
    # Whether the scorer gets the labels of a step's options, or only its goal and note.
    guidance: str = LABELS

    def __post_init__(self) -> None:
        if self.until not in (CHAMPION, RED, HO_OH) and not 0 < (self.badges or 0) <= _MOST_BADGES:
            raise InputError(
                f"--until takes {CHAMPION}, {RED}, {HO_OH}, or badges=N with N from 1 to "
                f"{_MOST_BADGES}; not {quote(self.until)}"
            )
        if self.guidance not in (LABELS, PROSE):
            raise InputError(f"--guidance takes {LABELS} or {PROSE}; not {quote(self.guidance)}")

    @property
    def milestone(self) -> str:
        """The name of the milestone that finishes the game."""
        return f"badge {self.badges}" if self.badges else self.until

    @property
    def badges(self) -> int | None:
        found = re.fullmatch("badges=([0-9]{1,2})", self.until)
        return int(found[1]) if found else None
