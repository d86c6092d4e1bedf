"""Gold as a plug-in. Every command imports this, so the emulator is imported only when needed."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tallgrass import InputError
from tallgrass.cli.doctor import Finding
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Details, Line, Summary
from tallgrass.system.install import install_command
from tallgrass_harness.games.gold import GOLD_EXTRA
from tallgrass_harness.games.gold.cli.options import ROM_VARIABLE, Sym
from tallgrass_harness.games.gold.experiments import GoldExperiments
from tallgrass_harness.games.gold.files import BATTERY, BUTTONS, KEYFRAMES, SAVES
from tallgrass_harness.games.gold.records import GoldDetails, GoldLine, GoldSummary
from tallgrass_harness.plugins.plugin import Plugin, Reopener
from tallgrass_harness.plugins.rules import Rules
from tallgrass_harness.plugins.section import Section

if TYPE_CHECKING:
    from tallgrass_harness.games.gold.factory import GoldFactory
    from tallgrass_harness.games.gold.viewer.panel import GoldPanel


@dataclass(frozen=True)
class GoldPlugin(Plugin):
    """Pokémon Gold, on the user's cartridge."""

    rom: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", envvar=ROM_VARIABLE, help="Your cartridge.", rich_help_panel="Gold"
        ),
    ] = None
    sym: Sym = field(default=None, metadata={"commands": ("resume", "doctor")})

    own_process = True
    files = (BUTTONS, BATTERY, f"{SAVES}/*.json", f"{SAVES}/*.state", f"{KEYFRAMES}/*.state.gz")
    logs = (BUTTONS,)
    # These are what the harness remembered, and a resumed run may remember less.
    unverified_fields = ("step", "screen", "rules", "maps_visited", "battles_won", "battles_lost")

    def play_command(self) -> Callable[..., None]:
        from tallgrass_harness.games.gold.cli.play import play

        return play

    def commands(self) -> typer.Typer:
        from tallgrass_harness.games.gold.cli.walkthrough import walkthrough

        (app := typer.Typer()).add_typer(walkthrough, name="walkthrough")
        return app

    def require(self, purpose: str) -> None:
        GOLD_EXTRA.require(purpose)

    def checks(self) -> Iterable[Finding]:
        if self.sym and not self.rom:
            raise InputError("--sym goes with the cartridge that it describes; add --rom FILE")
        if not GOLD_EXTRA.is_installed:
            fix = f"not installed; to play Gold: {install_command(GOLD_EXTRA.name)}"
            return [Finding("FAIL" if self.rom else "note", "PyBoy", fix)]
        from tallgrass_harness.games.gold.cli.doctor import findings

        return findings(self.rom, self.sym)

    def default_out(self) -> Path:
        """./runs, unless that would be beside the cartridge."""
        from platformdirs import user_data_path

        runs, rom = super().default_out(), self.rom and self.rom.expanduser()
        beside = rom and Path.cwd().resolve() in (rom.parent.resolve(), rom.resolve().parent)
        return user_data_path("tallgrass") / runs if beside else runs

    def rule_players(self) -> Mapping[str, Rules]:
        from tallgrass_harness.games.gold.players import markers
        from tallgrass_harness.games.gold.players.reference import choose

        return {"reference": choose.weigh, "markers": markers.weigh}

    def factory(self, run: StoredRun) -> "GoldFactory":
        """What makes games on the cartridge that the flags name. The run is for the error."""
        if self.rom is None:
            raise InputError(f"{run.path} is a game of Gold; name its cartridge with --rom")
        from tallgrass_harness.games.gold.factory import GoldFactory

        return GoldFactory(self.rom, self.sym)

    @contextmanager
    def reopen(self, runs: Sequence[StoredRun], stop: Event) -> Iterator[Reopener]:
        (factory := self.factory(runs[0])).check_played(runs)
        yield factory.again

    def resume_flags(self) -> list[str]:
        is_implied = self.rom in (None, Path(os.environ.get(ROM_VARIABLE, "")))
        return [] if is_implied else [f"--rom={self.rom}"]

    def details_to_verify(self, details: Details) -> Details:
        settings = details.read_as(GoldDetails).gold
        if not settings.walkthrough or Path(settings.walkthrough).is_dir():
            return details
        built_in = asdict(replace(settings, walkthrough=None))
        return Details.parse(details.json | {"gold": built_in}, details.source)

    def verify_hashes(self, run: StoredRun) -> int:
        from tallgrass_harness.games.gold.saves.verify import verify_buttons

        return verify_buttons(run, self.factory(run).load(run.details))

    def stage(self, line: Line) -> str:
        return (step := line.read_as(GoldLine).result.step) and f"step {step}"

    def report_section(self) -> Section[Any]:
        from tallgrass_harness.games.gold.report.section import GoldSection

        return GoldSection()

    def result_rows(self, summary: Summary) -> Mapping[str, str]:
        own = summary.read_as(GoldSummary)
        badges = "" if summary.badges is None else str(summary.badges)
        return {"badges": badges, "party": ", ".join(own.party), "step": own.step or ""}

    def viewer_panel(self) -> "GoldPanel":
        from tallgrass_harness.games.gold.viewer.panel import GoldPanel

        return GoldPanel(self.rom)

    def experiments(self) -> GoldExperiments:
        return GoldExperiments(
            lambda run, folder: self.factory(run).walkthrough(folder, run).digest
        )
