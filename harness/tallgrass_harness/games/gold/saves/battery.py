"""The user's battery save: reads the file, says what is wrong with it, and sets its clock."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from tallgrass import InputError
from tallgrass.runs.records import BadRun, Details
from tallgrass_harness.games.gold.files import BATTERY
from tallgrass_harness.games.gold.records import GoldDetails
from tallgrass_harness.games.gold.saves import layout
from tallgrass_harness.games.gold.saves.layout import COPIES, MAIN, MARKS, SIZE
from tallgrass_harness.games.gold.settings import MONDAY

# Flash carts pad a save to 64 or 128 KiB, and emulators add a clock of up to a few hundred bytes.
_PADDED_SIZES, _LONGEST_FOOTER = (SIZE, 2 * SIZE, 4 * SIZE), 1024
_LARGEST = _PADDED_SIZES[-1] + _LONGEST_FOOTER
# The game counts its days round twenty weeks.
_WEEK, _DAYS = 7, 140
_WANTED = "give the .sav or .srm file that is written when you choose SAVE in the game"
_BY_MAGIC = {
    (b"\x89PNG", b"RASTATE"): f"is a save state or a picture; {_WANTED}",
    (b"PK\x03\x04", b"7z\xbc\xaf", b"Rar!", b"\x1f\x8b"): (
        f"is an archive or a packed save state; {_WANTED}, unpacked"
    ),
    (b"#RZIPv",): "was compressed by RetroArch; turn off its SaveRAM Compression and save again",
}
# Where other games put the second of the marks.
_BY_MARK = {0x2D0F: "Pokémon Crystal, or of a Japanese Gold or Silver", 0x2DAD: "the Korean game"}
# In Red, Blue and Yellow these bytes, of which the last is a checksum, add up to 255.
_FIRST_GAMES = slice(0x2598, 0x3524)


@dataclass(frozen=True)
class BatterySave:
    """A file that holds a saved game of Gold, as it was read."""

    data: bytes

    @classmethod
    def read(cls, path: Path) -> "BatterySave":
        """Raise InputError, with the cause, for a file that holds none."""
        try:
            if (file := path.expanduser()).exists() and not file.is_file():
                kind = "a folder" if file.is_dir() else "no plain file"
                raise InputError(f"{path} is {kind}; {_WANTED}")
            with file.open("rb") as opened:
                data = opened.read(_LARGEST + 1)
        except OSError as error:
            raise InputError(f"cannot read the save {path}: {error.strerror or error}") from None
        if problem := _problem(data):
            raise InputError(f"{path} {problem}")
        return cls(data)

    @classmethod
    def of_run(cls, details: Details) -> "BatterySave | None":
        """The copy in the folder of this run.json, or None for a run that began a new game."""
        if not (sha256 := details.read_as(GoldDetails).sav_sha256):
            return None
        file = Path(details.source).parent / BATTERY
        try:
            save = cls.read(file)
        except InputError:
            save = None
        if not save or save.sha256 != sha256:
            raise BadRun(
                f"{file} is missing or changed. The run began from that save; copy it there again"
            )
        return save

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def options(self) -> int:
        """The game's byte for the speed of text, battle scenes and the battle style."""
        return next(self.data[copy.options] for copy in COPIES if copy.is_sound(self.data))

    def ram(self) -> bytes:
        """The cartridge's RAM at power-on: the save, at its time of day on the next Monday.

        The emulator's clock stands at zero, so the time is what the game adds to it.
        """
        ram = bytearray(self.data[:SIZE])
        ram[layout.CLOCK_FAULTS] = 0
        for copy in COPIES:
            if not copy.is_sound(ram):
                copy.discard(ram)
                continue
            start, saved = (copy.parts[0][0] + at for at in (layout.CLOCK_START, layout.SAVED_AT))
            day, *time = ram[saved : saved + layout.TIME_BYTES]
            ram[start : start + layout.TIME_BYTES] = [(day + (MONDAY - day) % _WEEK) % _DAYS, *time]
            copy.seal(ram)
        return bytes(ram)


def _problem(data: bytes) -> str | None:
    if SIZE <= len(data) <= _LARGEST and any(copy.is_sound(data) for copy in COPIES):
        return None
    if not data:
        return f"is empty; {_WANTED}"
    if kind := next((kind for magic, kind in _BY_MAGIC.items() if data.startswith(magic)), None):
        return kind
    if not any(0 <= len(data) - size <= _LONGEST_FOOTER for size in _PADDED_SIZES):
        size = f"{len(data):,} bytes" if len(data) <= _LARGEST else "more than 128 KiB"
        guess = (
            "cut short, or another game's" if len(data) < SIZE else "a save state or a cartridge"
        )
        return f"has {size}, where a save of Gold has {SIZE:,}, so it may be {guess}; {_WANTED}"
    if any(copy.is_marked(data) for copy in COPIES):
        return "is damaged: the checksums of its saved game and of the backup both fail"
    for at, game in _BY_MARK.items():
        if (data[MAIN.marks[0]], data[at]) == MARKS:
            return f"is a save of {game}, which the English Gold cannot load"
    if set(data[_FIRST_GAMES]) <= {0x00, 0xFF}:
        return "holds no saved game: it is erased, or SAVE was never chosen in the game"
    if sum(data[_FIRST_GAMES]) % 256 == 0xFF:
        return "is a save of Pokémon Red, Blue or Yellow, which Gold cannot load"
    return f"holds no saved game of Gold: it may be another game's, or a save state; {_WANTED}"
