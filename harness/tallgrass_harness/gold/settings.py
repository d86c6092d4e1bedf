"""How a game of Gold is set up, beyond its cartridge and its seed."""

import re
from dataclasses import dataclass

from tallgrass import InputError
from tallgrass._content import quote

CHAMPION = "champion"
STUCK_AFTER = 3000
_MOST_BADGES = 8


@dataclass(frozen=True)
class GoldSettings:
    until: str = CHAMPION
    rules: bool = True
    stuck_after: int = STUCK_AFTER
    # A folder, or None for the built-in one.
    walkthrough: str | None = None

    def __post_init__(self) -> None:
        if self.until != CHAMPION and not 0 < (self.badges or 0) <= _MOST_BADGES:
            raise InputError(
                f"--until takes {CHAMPION}, or badges=N with N from 1 to {_MOST_BADGES}; "
                f"not {quote(self.until)}"
            )

    @property
    def badges(self) -> int | None:
        found = re.fullmatch("badges=([0-9]{1,2})", self.until)
        return int(found[1]) if found else None
