"""Where the English game keeps things in its battery's RAM, and how it checks them."""

from dataclasses import dataclass

from tallgrass_harness.games.gold.cartridge.profile import ENGLISH, Profile, english

SIZE = 32 * 1024
# The game notes here that its clock was stopped or ran over, and then asks for the time.
CLOCK_FAULTS = 0x0C60
# Within a copy's first part, each a day, hour, minute and second: what the game adds to the
# cartridge's clock, and the time at which it was saved.
CLOCK_START, SAVED_AT, TIME_BYTES = 0x3B, 0x3F, 4
MARKS = (99, 127)
# The saved game is a copy of RAM, so a build that has these where they were saves alike.
_ANCHORS = ("wCurDay", "wEventFlags", "wPartyCount", "sBoxCount")


@dataclass(frozen=True)
class Copy:
    """The offsets of one of the two copies of a saved game."""

    options: int
    # Of the two bytes by which the game knows that it has saved.
    marks: tuple[int, int]
    # The start and end of each stretch that the checksum covers.
    parts: tuple[tuple[int, int], ...]
    checksum: int

    def is_marked(self, ram: bytes | bytearray) -> bool:
        return tuple(ram[at] for at in self.marks) == MARKS

    def is_sound(self, ram: bytes | bytearray) -> bool:
        stored = int.from_bytes(ram[self.checksum : self.checksum + 2], "little")
        return self.is_marked(ram) and stored == self._sum(ram)

    def seal(self, ram: bytearray) -> None:
        """Make the checksum fit."""
        ram[self.checksum : self.checksum + 2] = self._sum(ram).to_bytes(2, "little")

    def discard(self, ram: bytearray) -> None:
        """Make the game pass this copy over: it goes now by the marks, now by the checksum."""
        self.seal(ram)
        ram[self.checksum] ^= 1
        ram[self.marks[0]] = 0

    def _sum(self, ram: bytes | bytearray) -> int:
        return sum(sum(ram[start:end]) for start, end in self.parts) % 2**16


MAIN = Copy(0x2000, (0x2008, 0x2D6B), ((0x2009, 0x2D69),), 0x2D69)
BACKUP = Copy(
    0x7E30,
    (0x7E38, 0x7E6F),
    ((0x15C7, 0x17ED), (0x3D96, 0x3F40), (0x0C6B, 0x15C7), (0x7E39, 0x7E6D)),
    0x7E6D,
)
# In the order in which the game tries them.
COPIES = (MAIN, BACKUP)


def fits(profile: Profile) -> bool:
    """Whether a build of the game saves in this layout."""
    return profile.language is ENGLISH and all(profile[n] == english()[n] for n in _ANCHORS)
