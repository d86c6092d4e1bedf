"""Makes games of Gold from the user's files. It holds only paths, so it can be pickled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallgrass import InputError
from tallgrass._stored import StoredRun
from tallgrass_harness.gold.cartridge.load import load_cartridge
from tallgrass_harness.gold.cartridge.rom import Cartridge
from tallgrass_harness.gold.edition import open_walkthrough
from tallgrass_harness.gold.game import Gold
from tallgrass_harness.gold.settings import GoldSettings
from tallgrass_harness.gold.world.atlas import atlas_of
from tallgrass_walkthrough.pages import Walkthrough


@dataclass(frozen=True)
class GoldMaker:
    rom: Path

    def cartridge(self) -> Cartridge:
        return load_cartridge(self.rom)

    def walkthrough(self, folder: str | None) -> Walkthrough:
        return open_walkthrough(Path(folder) if folder else None, atlas_of(self.cartridge()))

    def new(self, settings: GoldSettings, seed: int) -> Gold:
        return Gold(self.cartridge(), seed, settings)

    def again(self, details: Mapping[str, Any]) -> Gold:
        """The game of this run.json, at power-on."""
        return self.new(GoldSettings(**details.get("gold", {})), details["seed"])

    def check_played(self, runs: Sequence[StoredRun]) -> None:
        sha1 = self.cartridge().sha1
        for run in runs:
            if run.details.get("cartridge_sha1") != sha1:
                raise InputError(f"{run.path} was played on another cartridge than {self.rom}")
