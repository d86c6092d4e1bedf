"""Makes games of Gold from the user's files."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tallgrass import InputError
from tallgrass.protocol.errors import described
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Details
from tallgrass_harness.game import Outcome
from tallgrass_harness.games.gold.advice.load import open_walkthrough
from tallgrass_harness.games.gold.cartridge.load import load_cartridge
from tallgrass_harness.games.gold.cartridge.profile import Profile
from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.cartridge.self_test import checked
from tallgrass_harness.games.gold.cartridge.symbols import SymbolFile
from tallgrass_harness.games.gold.game import Gold
from tallgrass_harness.games.gold.records import GoldDetails
from tallgrass_harness.games.gold.saves import layout
from tallgrass_harness.games.gold.saves.battery import BatterySave
from tallgrass_harness.games.gold.settings import GOALS, GoldSettings
from tallgrass_harness.games.gold.world.atlas import atlas_of
from tallgrass_walkthrough.schema import Walkthrough


@dataclass(frozen=True)
class GoldFactory:
    """Makes games on one cartridge. It holds only paths, so it can be pickled."""

    rom: Path
    sym: Path | None = None

    def cartridge(self) -> Cartridge:
        """With its symbols tried on it, which the games then need not do again."""
        return checked(self.load())

    def load(self, details: Details | None = None) -> Cartridge:
        """With the symbols that were given, or else with those of this run.json."""
        symbols = (
            SymbolFile.read(self.sym)
            if self.sym
            else SymbolFile.of_run(details.json if details else {})
        )
        return load_cartridge(self.rom, symbols)

    def walkthrough(self, folder: str | None, played: StoredRun | None = None) -> Walkthrough:
        """For a new game, or for a run that has passed `check_played`."""
        cartridge = self.load(played.details) if played else self.cartridge()
        return open_walkthrough(Path(folder) if folder else None, atlas_of(cartridge))

    def battery(self, path: Path, settings: GoldSettings) -> BatterySave:
        """The user's save, once the game has continued from it and has its goal still ahead."""
        if not layout.fits((cartridge := self.load()).profile):
            raise InputError(
                f"--sav needs a cartridge that saves as the English Gold does; {self.rom} does not"
            )
        save = BatterySave.read(path)
        with closing(Gold(cartridge, 0, settings, save)) as game:
            try:
                first, reached = game.next(), {one["name"] for one in game.summary()["milestones"]}
            except (LookupError, ValueError) as error:
                raise InputError(
                    f"{path} holds a place, Pokémon or item that this cartridge lacks, as a "
                    f"modified game's save may ({described(error)})"
                ) from None
        if settings.milestone in reached:
            ahead = [goal for goal in GOALS if GoldSettings(goal).milestone not in reached]
            hint = f"the next goal is --until {ahead[0]}" if ahead else "it has no goal left"
            raise InputError(f"{path} has already reached --until {settings.until}; {hint}")
        if isinstance(first, Outcome):
            raise InputError(f"{path} cannot be played on: {first.reason}")
        return save

    def new(self, settings: GoldSettings, seed: int, battery: BatterySave | None = None) -> Gold:
        return Gold(self.load(), seed, settings, battery)

    def again(self, details: Details) -> Gold:
        """The game of this run.json, at power-on."""
        settings = details.read_as(GoldDetails).gold
        return Gold(self.load(details), details.seed, settings, BatterySave.of_run(details))

    def check_played(self, runs: Sequence[StoredRun]) -> None:
        tried: list[Profile] = []
        for run in runs:
            cartridge = self.load(run.details)
            if run.details.read_as(GoldDetails).cartridge_sha1 != cartridge.sha1:
                raise InputError(f"{run.path} was played on another cartridge than {self.rom}")
            BatterySave.of_run(run.details)
            if cartridge.profile not in tried:
                tried.append(checked(cartridge).profile)
