"""Draws the screens of logged games, from the user's cartridge."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from tallgrass import InputError
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun
from tallgrass_harness.games.gold import GOLD_EXTRA
from tallgrass_harness.games.gold.records import GoldDetails
from tallgrass_harness.games.gold.viewer.entries import GoldEntry, GoldRow
from tallgrass_harness.plugins.panel import Screen

if TYPE_CHECKING:
    from tallgrass_harness.games.gold.machine.emulator import Emulator
    from tallgrass_harness.games.gold.viewer.playback import Playback

_PLAYBACKS_KEPT = 4


class GoldScreen(Screen[GoldEntry]):
    """The Game Boy's screen. What needs the emulator is imported once there is a cartridge."""

    size = 160, 144

    def __init__(self, rom: Path | None) -> None:
        self._rom, self._lock = rom, Lock()
        # By SHA-1.
        self._cartridges: dict[str, bytes] = {}
        # For thumbnails, by cartridge.
        self._emulators: dict[bytes, Emulator] = {}
        # The one that was used last comes last.
        self._playbacks: dict[Path, Playback] = {}

    def check(self, run: StoredRun) -> None:
        self._cartridge(run)

    def picture(self, run: StoredRun, rows: Sequence[GoldRow], frame: int) -> bytes:
        with self._lock:
            return self._playback(run).screen(frame, rows)

    def thumbnail(self, run: StoredRun) -> bytes:
        rom = self._cartridge(run)
        from tallgrass_harness.games.gold.machine.emulator import Emulator
        from tallgrass_harness.games.gold.viewer.playback import newest_screen

        with self._lock:
            if rom not in self._emulators:
                self._emulators[rom] = Emulator(rom)
            if screen := newest_screen(self._emulators[rom], run.path, has_ended=bool(run.summary)):
                return screen
        raise BadRun("this game has no picture yet")

    def close(self) -> None:
        with self._lock:
            for playback in self._playbacks.values():
                playback.close()
            for emulator in self._emulators.values():
                emulator.close()

    def _cartridge(self, run: StoredRun) -> bytes:
        if self._rom is None:
            raise InputError("Gold's screen is drawn from your cartridge; name it with --rom")
        GOLD_EXTRA.require("Gold's screen")
        from tallgrass_harness.games.gold.factory import GoldFactory

        if (sha1 := run.details.read_as(GoldDetails).cartridge_sha1) not in self._cartridges:
            cartridge = GoldFactory(self._rom).load(run.details)
            if cartridge.sha1 != sha1:
                raise InputError(f"this game was played on another cartridge than {self._rom}")
            self._cartridges[sha1] = cartridge.data
        return self._cartridges[sha1]

    def _playback(self, run: StoredRun) -> "Playback":
        rom = self._cartridge(run)
        from tallgrass_harness.games.gold.saves.battery import BatterySave
        from tallgrass_harness.games.gold.viewer.playback import Playback

        if not (playback := self._playbacks.pop(run.path, None)):
            battery = BatterySave.of_run(run.details)
            playback = Playback(rom, run.path, battery.ram() if battery else None)
        self._playbacks[run.path] = playback
        if len(self._playbacks) > _PLAYBACKS_KEPT:
            self._playbacks.pop(next(iter(self._playbacks))).close()
        return playback
