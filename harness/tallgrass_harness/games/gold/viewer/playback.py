"""Brings an emulator to any frame of a logged game, by pressing its buttons again."""

import gzip
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

from tallgrass.runs.reader import parse_object
from tallgrass.runs.records import BadRun, convert
from tallgrass_harness.games.gold.files import BUTTONS, KEYFRAMES, SAVES
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.emulator import Emulator
from tallgrass_harness.games.gold.records import ButtonsLine
from tallgrass_harness.games.gold.saves.store import LAST
from tallgrass_harness.games.gold.viewer.entries import GoldRow
from tallgrass_harness.viewer.tail import Tail

# The game copies a third of its tiles to the screen in each frame.
_FRAMES_TO_DRAW = 3
# Running this many takes as long as loading a state.
_WORTH_A_LOAD = 200


class Playback:
    """One run on an emulator of its own, so the game that is being played never knows of it."""

    def __init__(self, rom: bytes, folder: Path, battery_ram: bytes | None = None) -> None:
        self._folder, self._emulator = folder, Emulator(rom, battery_ram)
        self._power_on, self._is_in_step = self._emulator.save(), True
        self._buttons = Tail(folder / BUTTONS)
        self._changes: list[tuple[int, Button | None]] = []
        # The frame at which the intro was over.
        self._began = 0

    def screen(self, frame: int, rows: Sequence[GoldRow]) -> bytes:
        """The picture at a frame, as rows of red, green, blue and alpha."""
        self.go_to(min(frame + _FRAMES_TO_DRAW, rows[-1].end), rows)
        return self._emulator.screen()

    def go_to(self, frame: int, rows: Sequence[GoldRow]) -> Emulator:
        """Run to a frame. It must be within the log, beyond which the buttons are not known."""
        emulator = self._emulator
        self._read_buttons()
        if frame != emulator.frame or not self._is_in_step:
            self._start_before(frame, rows)
        first = bisect_left(self._changes, emulator.frame, key=lambda change: change[0])
        for index in range(first, len(self._changes)):
            at, button = self._changes[index]
            if at >= frame:
                break
            emulator.run_to(at)
            emulator.hold(button)
        emulator.run_to(frame, draws=True)
        emulator.take_changes()
        self._is_in_step = True
        return emulator

    def close(self) -> None:
        self._emulator.close()

    def _read_buttons(self) -> None:
        if self._buttons.is_rewritten():
            self._buttons, self._changes, self._is_in_step = Tail(self._buttons.file), [], False
        source = str(self._buttons.file)
        for _, raw in self._buttons.new_lines():
            line = convert(parse_object(raw, source), ButtonsLine, source)
            self._began = self._began if self._changes else line.asked
            try:
                self._changes += [(at, Button[name] if name else None) for at, name in line.changes]
            except KeyError as error:
                raise BadRun(f"{source} is damaged: there is no button {error}") from None

    def _start_before(self, frame: int, rows: Sequence[GoldRow]) -> None:
        """Load the last state before a frame, unless going on from here is as quick."""
        emulator = self._emulator
        can_go_on = self._is_in_step and emulator.frame < frame
        if can_go_on and frame - emulator.frame < _WORTH_A_LOAD:
            return
        for number, file in sorted(states_in(self._folder), reverse=True):
            if not 0 < number <= len(rows) or (after := rows[number - 1]).end >= frame:
                continue
            if can_go_on and after.end < emulator.frame + _WORTH_A_LOAD:
                return
            # One that is damaged, or from before a resume took another way, is passed over.
            if _load(emulator, file, after.end) and emulator.ram_hash() == after.entry.ram_hash:
                return
            can_go_on = False
        if can_go_on and emulator.frame >= self._began:
            return
        intro = self._folder / KEYFRAMES / f"{0:06}.state.gz"
        if not (0 < self._began < frame and _load(emulator, intro, self._began)):
            emulator.hold(None)
            emulator.load(self._power_on, 0)


def newest_screen(emulator: Emulator, folder: Path, *, has_ended: bool) -> bytes | None:
    """The screen in a run's newest state, which takes no replaying."""
    newest = max(states_in(folder), default=(0, folder / LAST))[1]
    if not _load(emulator, folder / LAST if has_ended else newest, 0):
        return None
    emulator.run_to(_FRAMES_TO_DRAW, draws=True)
    return emulator.screen()


def states_in(folder: Path) -> Iterator[tuple[int, Path]]:
    """A run's saves and keyframes, each with the decision after which it was made."""
    for file in (*folder.glob(f"{KEYFRAMES}/*.state.gz"), *folder.glob(f"{SAVES}/*.state")):
        if (number := file.name.partition(".")[0]).isdecimal():
            yield int(number), file


def _load(emulator: Emulator, file: Path, frame: int) -> bool:
    try:
        state = file.read_bytes()
        emulator.hold(None)
        emulator.load(gzip.decompress(state) if file.suffix == ".gz" else state, frame)
    except Exception:
        return False
    return True
