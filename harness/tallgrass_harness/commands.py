"""`tallgrass play`. A game is imported only once its extra is known to be there."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tallgrass._cli.options import AsJson, ScorerName, Timeout
from tallgrass._client import DEFAULT_TIMEOUT
from tallgrass._install import require_extra
from tallgrass._open import EMBEDDED
from tallgrass_harness.batch import play_batch
from tallgrass_harness.loop import Settings

app = typer.Typer()
play = typer.Typer(no_args_is_help=True, help="Play a game through a scorer.")
app.add_typer(play, name="play")

_RUNS = Path("runs")


@play.command()
def gold(
    rom: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            envvar="TALLGRASS_ROM",
            help="Your English Pokémon Gold cartridge: .gbc, .zip or .gz.",
        ),
    ],
    scorer: ScorerName = EMBEDDED,
    model: Annotated[str, typer.Option(help="By default, the scorer's own default.")] = "",
    battle_model: Annotated[str, typer.Option(help="Another model for battle turns.")] = "",
    seed: Annotated[int, typer.Option(min=0, max=2**63, help="Game i gets this plus i.")] = 0,
    games: Annotated[int, typer.Option(min=1, max=100_000, help="How many games.")] = 1,
    jobs: Annotated[int, typer.Option(min=1, help="How many at once.")] = 1,
    max_decisions: Annotated[
        int | None, typer.Option(min=1, help="For each game. Without it, play until Ctrl-C.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where run folders go. By default, ./runs.")
    ] = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: AsJson = False,
) -> None:
    """Play Pokémon Gold, from power-on."""
    require_extra("gold", "tallgrass play gold")
    from tallgrass_harness.gold.cartridge.load import load_cartridge
    from tallgrass_harness.gold.game import Gold

    cartridge = load_cartridge(rom)
    play_batch(
        "gold",
        partial(Gold, cartridge),
        scorer_name=scorer,
        timeout=timeout,
        settings=Settings(model, battle_model, max_decisions),
        seeds=range(seed, seed + games),
        jobs=jobs,
        out=out or _runs_away_from(rom),
        as_json=as_json,
    )


def _runs_away_from(rom: Path) -> Path:
    """./runs, unless that would be beside the cartridge."""
    from platformdirs import user_data_path

    rom = rom.expanduser()
    beside = Path.cwd().resolve() in (rom.parent.resolve(), rom.resolve().parent)
    return user_data_path("tallgrass") / _RUNS if beside else _RUNS
