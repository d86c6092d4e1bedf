"""`tallgrass experiment`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from tallgrass import InputError
from tallgrass.cli.options import SEVERAL_SCORERS
from tallgrass.report.formats import counted
from tallgrass.scorers.lookup import one_name
from tallgrass.system.console import print_json, progress, results
from tallgrass_harness.cli.options import BatchFlags, Out
from tallgrass_harness.cli.results import raise_failure, suggest_resume
from tallgrass_harness.experiment.pairs import Plan, make_pairs
from tallgrass_harness.experiment.starts import find_starts
from tallgrass_harness.experiment.variants import read_changes
from tallgrass_harness.plugins.registry import Plugins, installed_plugins
from tallgrass_harness.report.build import make_report, print_report
from tallgrass_harness.runner.jobs import new_batch_id, resumed_job
from tallgrass_harness.runner.stored_batch import StoredBatch, play_stored
from tallgrass_harness.runs.permissions import allow_flags, uses_of

_variant = partial(typer.Option, metavar="KEY=VALUE", rich_help_panel="Variants")


def _for_each_game(text: str, about: str) -> str:
    """A flag's help, with what each game adds to it."""
    own = {p.title: getattr(p.experiments(), about) for p in installed_plugins().values()}
    added = (f" {title}: {', '.join(words)}." for title, words in own.items() if words)
    return text + "".join(added).replace("_", "-")


def experiment(
    paths: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Runs, folders of runs, or saves.")
    ],
    flags: BatchFlags,
    scorer: Annotated[
        list[str] | None,
        typer.Option(
            "--scorer",
            metavar="SCORER",
            help="Who answers in a variant that names no scorer. By default, each run's own. "
            + SEVERAL_SCORERS,
        ),
    ] = None,
    a: Annotated[
        list[str] | None,
        _variant(
            "--a",
            help=_for_each_game(
                "What variant A changes of each run. Repeatable. The keys are scorer, model, "
                "battle-model, noise (the share of answers replaced at random), fixed-noise (the "
                "share of situations with a steady mistake), and a game's own.",
                "keys",
            ),
        ),
    ] = None,
    b: Annotated[list[str] | None, _variant("--b", help="What variant B changes.")] = None,
    both: Annotated[list[str] | None, _variant("--both", help="What both change.")] = None,
    where: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="WHERE",
            help=_for_each_game(
                "Where in each run to begin: start or decision=N, unless the game has its own.",
                "places",
            ),
        ),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="GOAL",
            help=_for_each_game("In a game with goals; by default, the next.", "goals"),
        ),
    ] = None,
    max_decisions: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For each game, from where it begins.")
    ] = None,
    out: Out = None,
    **game_flags: Any,
) -> None:
    """Play two variants from the same starts, and say whether one is better.

    Example: tallgrass experiment runs --a scorer=random --b scorer=reference
    """
    plugins = Plugins(**game_flags)
    starts = find_starts(paths, where, plugins)
    plugin = plugins.of(starts[0].run)
    plugin.require("tallgrass experiment")
    read = partial(read_changes, own_keys=plugin.experiments().keys)
    shared, given = read(both or (), "--both"), {"a": a, "b": b}
    if scorer:
        if "scorer" in shared:
            raise InputError("--scorer and --both scorer= say the same thing; give one of them")
        shared = {**shared, "scorer": one_name(scorer)}
    changes = {v: {**shared, **read(own or (), f"--{v}")} for v, own in given.items()}
    folder, batch = (out or plugin.default_out()) / new_batch_id("experiment"), flags.batch()
    with plugin.reopen([start.run for start in starts], batch.stop) as make:
        runs = make_pairs(starts, Plan(changes, until, max_decisions, flags.budget), plugin, folder)
        progress.print(f"Playing A and B from {counted(len(starts), 'start')}, in {folder}")
        with StoredBatch(folder, folder.name) as stored:
            stored.runs = runs
            stored.jobs = [resumed_job(run, plugin, make, None, {}) for run in runs]
            stored.open_budget(flags.batch_budget, is_new=True)
            play_stored(batch, [stored])
    # With those that were never begun.
    report = make_report(runs := plugins.find_runs([folder]))
    if flags.as_json:
        summaries = [run.summary and run.summary.json for run in batch.runs]
        print_json({"runs": summaries, "out": str(folder), "report": report.to_json()})
    else:
        print_report(report)
        results.print(f"\nThe run folders are in {folder}")
    uses = (use for job in stored.jobs for use in uses_of(job.scorer, job.settings))
    suggest_resume(runs, [*allow_flags(uses), *plugin.resume_flags()], [stored])
    raise_failure(batch)
