"""`tallgrass play gold`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tallgrass._cli.options import AsJson, ScorerName, Timeout
from tallgrass._client import DEFAULT_TIMEOUT
from tallgrass._install import require_extra
from tallgrass._open import EMBEDDED
from tallgrass_harness.commands import options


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
    model: options.Model = "",
    battle_model: options.BattleModel = "",
    seed: options.Seed = 0,
    games: options.Games = 1,
    jobs: options.Jobs = 1,
    max_decisions: options.MaxDecisions = None,
    out: options.Out = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    wait: options.Wait = None,
    budget: options.Budget = None,
    batch_id: options.BatchId = "",
    send_progress: options.SendProgress = False,
    as_json: AsJson = False,
) -> None:
    """Play Pokémon Gold, from power-on."""
    require_extra("gold", "tallgrass play gold")
    from tallgrass_harness.batch import Batch
    from tallgrass_harness.gold.cartridge.load import load_cartridge
    from tallgrass_harness.gold.game import Gold
    from tallgrass_harness.jobs import new_jobs
    from tallgrass_harness.loop import Settings

    cartridge = load_cartridge(rom)
    settings = Settings(model, battle_model, max_decisions, budget, batch_id)
    seeds, out = range(seed, seed + games), out or _runs_away_from(rom)
    batch = Batch(jobs, timeout, wait, send_progress=send_progress)
    batch.play(new_jobs("gold", [partial(Gold, cartridge)], seeds, scorer, settings, out))
    batch.finish(as_json, out)


def _runs_away_from(rom: Path) -> Path:
    """./runs, unless that would be beside the cartridge."""
    from platformdirs import user_data_path

    rom = rom.expanduser()
    beside = Path.cwd().resolve() in (rom.parent.resolve(), rom.resolve().parent)
    return user_data_path("tallgrass") / options.RUNS if beside else options.RUNS
