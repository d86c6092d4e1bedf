"""`tallgrass resume`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated, Any

import typer
from msgspec import structs

from tallgrass import InputError
from tallgrass.cli.options import SEVERAL_SCORERS
from tallgrass.pool.pool import Pool
from tallgrass.report.formats import counted
from tallgrass.runs.reader import StoredRun
from tallgrass.scorers.lookup import one_name
from tallgrass.system.console import printable, progress
from tallgrass.transport import DEFAULT_TIMEOUT
from tallgrass.transport.credentials import Credentials
from tallgrass_harness.cli.options import BatchFlags
from tallgrass_harness.cli.results import finish
from tallgrass_harness.plugins.plugin import Reopener
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.plugins.use import Use
from tallgrass_harness.runner.jobs import (
    LIMITS,
    locate_scorer,
    next_player,
    planned_jobs,
    resumed_job,
    with_seed,
)
from tallgrass_harness.runner.progress_sender import ProgressSender, has_unreported
from tallgrass_harness.runner.stored_batch import StoredBatch, play_stored
from tallgrass_harness.runner.unfinished import Unfinished
from tallgrass_harness.runs.branch import branch, is_save, locate_save, preview
from tallgrass_harness.runs.permissions import allow_flags, refusal, uses_of

_PURPOSE = "tallgrass resume"


def resume(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...",
            help="A run folder; a folder of runs, to finish the batches in it; "
            "or a save in a run folder, to go on from in a new one.",
        ),
    ],
    flags: BatchFlags,
    scorers: Annotated[
        list[str] | None,
        typer.Option(
            "--scorer",
            metavar="SCORER",
            help=f"Who answers. By default, the run's own scorers. {SEVERAL_SCORERS}",
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model. By default, the run's.")
    ] = None,
    battle_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="For battle turns. By default, the run's.")
    ] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="An address in the runs that may get your API key or login, or a model in them "
            "that may be loaded. Repeatable.",
        ),
    ] = None,
    batch_id: Annotated[
        str | None,
        typer.Option(
            "--batch", metavar="ID", help="In a folder of several batches, only this one."
        ),
    ] = None,
    max_decisions: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="A new limit, counted from the run's start."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For a save's new run. By default, beside its own."),
    ] = None,
    **game_flags: Any,
) -> None:
    """Go on with a run or a batch that was stopped, killed or cut off by a limit or budget.

    Given the folder that a batch was played into, it also plays the games that were not begun.

    Example: tallgrass resume runs
    """
    if out and not any(map(is_save, paths)):
        raise InputError("--out goes with a save, such as RUN/saves/000123.state")
    scorer = one_name(scorers) if scorers else None
    given = {
        "model": model,
        "battle_model": battle_model,
        "max_decisions": max_decisions,
        "budget_usd": flags.budget,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    plugins, allowed = Plugins(**game_flags), [scorer, model, battle_model, *(allow or ())]
    saves = {path: locate_save(path, plugins) for path in paths if is_save(path)}
    # So that a refusal leaves no new folder behind.
    previews = [preview(*save) for save in saves.values()]
    _allowed_uses(previews, plugins, scorer, changes, allowed)
    with _reopeners(previews, plugins, Event()):
        copies = {path: branch(*at, plugins.of(at[0]), out) for path, at in saves.items()}
    folders = [copies.get(path, path) for path in paths]
    with Unfinished(plugins) as left:
        left.find(folders, batch_id, has_new_limit=bool(changes.keys() & set(LIMITS)))
        for run in left.runs:
            plugins.of(run).require(_PURPOSE)
        left.open_budgets(flags.batch_budget)
        if not (left.batches or left.errors):
            progress.print("Nothing to resume: no game there was interrupted or is yet to begin")
        playable = [one for one in left.batches if not one.is_spent]
        waiting = [run for one in playable for run in one.runs]
        examples = [run for one in playable for plan in one.plans for run in plan.examples]
        uses = _allowed_uses([*waiting, *examples], plugins, scorer, changes, allowed)
        # A person plays one game at a time.
        is_live = any(plugins.of(run).is_live(run.details) for run in (*waiting, *examples))
        batch = (replace(flags, jobs=1) if is_live else flags).batch()
        with _reopeners([*waiting, *examples], plugins, batch.stop) as makers:
            for one in playable:
                _add_jobs(one, plugins, makers, scorer, changes)
            play_stored(batch, left.batches)
        # After a Ctrl-C, the turn of some has not come.
        resumed = {run.path for run in (batch.runs if batch.stop.is_set() else waiting)}
        untouched = [run for run in left.runs if run.path not in resumed]
        if flags.send_progress:
            _report_the_rest(untouched, plugins, scorer, allowed)
    batch.errors += left.errors
    own_flags = [flag for plugin in plugins.installed.values() for flag in plugin.resume_flags()]
    again = [*allow_flags(uses), *own_flags]
    finish(batch, flags.as_json, None, again, untouched, left.batches)


def _add_jobs(
    stored: StoredBatch,
    plugins: Plugins,
    makers: Mapping[str, Reopener],
    scorer: str | None,
    changes: Mapping[str, Any],
) -> None:
    """Give a batch a job for each of its runs that waits, and for each game not yet begun."""
    for run in stored.runs:
        make = makers[run.details.game]
        stored.jobs.append(resumed_job(run, plugins.of(run), make, scorer, changes))
    for one in stored.plans:
        plugin, make = plugins.of(one.examples[0]), makers[one.plan.game]
        name, settings = next_player(one.examples[0], plugin, scorer, changes)
        locate_scorer(name)
        # As a run does, the plan keeps its last scorer and settings.
        one.plan = structs.replace(one.plan, scorer=name, settings=settings)
        new = [partial(with_seed, make, example.details) for example in one.examples]
        stored.jobs += planned_jobs(plugin, one.plan, one.games, new, stored.out)
    if stored.not_begun:
        games = counted(stored.not_begun, "game")
        progress.print(printable(f"The batch {stored.id} has {games} yet to begin"))


def _report_the_rest(
    runs: Sequence[StoredRun], plugins: Plugins, scorer: str | None, allowed: Collection[str | None]
) -> None:
    """Send the last reports of games that had ended when their command or scorer was killed."""
    by_scorer: dict[str, list[StoredRun]] = {}
    for run in filter(has_unreported, runs):
        name, settings = scorer or run.details.setups[-1].scorer, run.details.setups[-1].settings
        if ":" in name and all(use.is_among(allowed) for use in uses_of(name, settings)):
            by_scorer.setdefault(name, []).append(run)
    for name, own in by_scorer.items():
        with (
            suppress(InputError),
            closing(Pool(name, Credentials.find(), DEFAULT_TIMEOUT)) as pool,
            ProgressSender(pool) as sender,
        ):
            pool.tell(lambda news: None)
            for run in own:
                sender.catch_up(run, plugins.of(run).usual_kind)


@contextmanager
def _reopeners(
    runs: Sequence[StoredRun], plugins: Plugins, stop: Event
) -> Iterator[dict[str, Reopener]]:
    """By game, what makes the games of these runs again."""
    with ExitStack() as stack:
        makers = {}
        for name, plugin in {run.details.game: plugins.of(run) for run in runs}.items():
            plugin.require(_PURPOSE)
            own = [run for run in runs if run.details.game == name]
            makers[name] = stack.enter_context(plugin.reopen(own, stop))
        yield makers


def _allowed_uses(
    runs: Sequence[StoredRun],
    plugins: Plugins,
    scorer: str | None,
    changes: Mapping[str, Any],
    allowed: Collection[str | None],
) -> list[Use]:
    """The addresses and models that these runs need leave for. Refuses unless all are named."""
    uses: dict[Use, Path] = {}
    for run in runs:
        plugin = plugins.of(run)
        player = next_player(run, plugin, scorer, changes)
        uses |= dict.fromkeys([*uses_of(*player), *plugin.secret_uses(run.details)], run.path)
    if unnamed := [use for use in uses if not use.is_among(allowed)]:
        raise refusal(uses[unnamed[0]], unnamed, allow_flags(unnamed))
    return list(uses)
