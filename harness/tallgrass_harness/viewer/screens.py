"""Gold's screens for any of a folder's runs, or the reason that there are none."""

from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from tallgrass import InputError, TallgrassError
from tallgrass._install import require_extra
from tallgrass._stored import BadRun, StoredRun
from tallgrass_harness.viewer.reel import Reel

if TYPE_CHECKING:
    from tallgrass_harness.gold.machine.emulator import Emulator
    from tallgrass_harness.gold.projector import Projector

WIDTH, HEIGHT = 160, 144
_PROJECTORS = 4


class Screens:
    def __init__(self, rom: Path | None) -> None:
        self._rom, self._lock = rom, Lock()
        # By SHA-1.
        self._cartridges: dict[str, bytes] = {}
        self._emulators: dict[bytes, Emulator] = {}
        # The one that was used last comes last.
        self._projectors: dict[Path, Projector] = {}

    def obstacle(self, run: StoredRun) -> str:
        try:
            self.cartridge(run)
        except TallgrassError as error:
            return str(error)
        return ""

    def cartridge(self, run: StoredRun) -> bytes:
        if self._rom is None:
            raise InputError("Gold's screen is drawn from your cartridge; name it with --rom")
        require_extra("gold", "Gold's screen")
        from tallgrass_harness.gold_maker import GoldMaker

        if (sha1 := str(run.details.get("cartridge_sha1"))) not in self._cartridges:
            cartridge = GoldMaker(self._rom).load(run.details)
            if cartridge.sha1 != sha1:
                raise InputError(f"this game was played on another cartridge than {self._rom}")
            self._cartridges[sha1] = cartridge.data
        return self._cartridges[sha1]

    def at(self, reel: Reel, frame: int) -> bytes:
        reel.row(1)
        with self._lock:
            return self._projector(reel.run).screen(frame, reel.rows)

    def newest(self, run: StoredRun) -> bytes:
        rom = self.cartridge(run)
        from tallgrass_harness.gold.machine.emulator import Emulator
        from tallgrass_harness.gold.projector import glimpse

        with self._lock:
            if rom not in self._emulators:
                self._emulators[rom] = Emulator(rom)
            if screen := glimpse(self._emulators[rom], run.path, has_ended=bool(run.summary)):
                return screen
        raise BadRun("this game has no picture yet")

    def close(self) -> None:
        with self._lock:
            for projector in self._projectors.values():
                projector.close()
            for emulator in self._emulators.values():
                emulator.close()

    def _projector(self, run: StoredRun) -> "Projector":
        rom = self.cartridge(run)
        from tallgrass_harness.gold.projector import Projector

        projector = self._projectors.pop(run.path, None) or Projector(rom, run.path)
        self._projectors[run.path] = projector
        if len(self._projectors) > _PROJECTORS:
            self._projectors.pop(next(iter(self._projectors))).close()
        return projector
