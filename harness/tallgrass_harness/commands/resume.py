"""`tallgrass resume`."""

from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from tallgrass import InputError
from tallgrass._cli.console import progress
from tallgrass._cli.options import AsJson, Timeout
from tallgrass._client import DEFAULT_TIMEOUT
from tallgrass._install import require_extra
from tallgrass._stored import find_runs
from tallgrass_harness.commands import options
from tallgrass_harness.commands.makers import game_of, makers_of


def resume(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...",
            help="A run folder; a folder whose interrupted runs to go on with; "
            "or a save in a run folder, to go on from in a new one.",
        ),
    ],
    rom: options.RomIfGold = None,
    sym: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its symbols. By default, the run's.")
    ] = None,
    scorer: Annotated[
        str | None, typer.Option(metavar="S", help="By default, the one that the run had.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="By default, the run's.")] = None,
    battle_model: Annotated[str | None, typer.Option(help="By default, the run's.")] = None,
    max_decisions: Annotated[
        int | None, typer.Option(min=1, help="A new limit, counted from the run's start.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For a save's new run. By default, beside its own."),
    ] = None,
    jobs: options.GoldJobs = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    wait: options.Wait = None,
    login_server: options.LoginServer = options.LOGIN_SERVER,
    budget: options.Budget = None,
    send_progress: options.SendProgress = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a run that was stopped, killed or cut off by its limit or budget."""
    saves = [path for path in folders if path.suffix == ".state"]
    if out and not saves:
        raise InputError("--out goes with a save, such as RUN/saves/000123.state")
    if saves:
        require_extra("gold", "tallgrass resume")
        from tallgrass_harness.branch import branch, source_of

        # So that a wrong cartridge leaves no new folder behind.
        makers_of([source_of(save) for save in saves], rom, sym, login_server, Event(), ExitStack())
        folders = [branch(path, out) if path in saves else path for path in folders]
    runs = find_runs(folders)
    games = {game_of(run) for run in runs}
    for game in games:
        require_extra(game, "tallgrass resume")
    from tallgrass_harness.batch import Batch
    from tallgrass_harness.jobs import LIMITS, resumed_job

    given = {
        "model": model,
        "battle_model": battle_model,
        "max_decisions": max_decisions,
        "budget_usd": budget,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    # A limit is lifted only for a run that is named, or by a new limit.
    named = {folder.resolve() for folder in folders}
    waiting = [
        run
        for run in runs
        if run.outcome == "interrupted"
        or (
            run.outcome == "limit" and (changes.keys() & set(LIMITS) or run.path.resolve() in named)
        )
    ]
    if not waiting:
        progress.print("Nothing to resume: no run there was interrupted")
    online = any("server" in run.details for run in waiting)
    batch = Batch(1 if online else jobs, timeout, wait, send_progress=send_progress)
    resumed = {run.path for run in waiting}
    batch.runs += [run for run in runs if run.path not in resumed]
    with ExitStack() as stack:
        makers = makers_of(waiting, rom, sym, login_server, batch.stop, stack)
        batch.play([resumed_job(run, makers[game_of(run)], scorer, changes) for run in waiting])
    batch.finish(as_json, None)
