"""`tallgrass play GAME`: what every game's command does once it has read its own flags."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from threading import Event
from typing import Annotated, Any

import typer
from rich.markup import escape

from tallgrass.cli.flags import flags_of, with_flags
from tallgrass.runs.records import Settings
from tallgrass.scorers.embedded import EmbeddedScorer, check_suits_sprout
from tallgrass.scorers.lookup import EMBEDDED
from tallgrass.system.install import SERVER_EXTRA
from tallgrass_harness.cli.options import PlayFlags
from tallgrass_harness.cli.results import finish
from tallgrass_harness.cli.watch import watching
from tallgrass_harness.plugins.game_class import GameClassPlugin
from tallgrass_harness.plugins.plugin import Plugin
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.plugins.use import Use
from tallgrass_harness.runner.jobs import (
    Maker,
    locate_scorer,
    new_batch_id,
    planned_jobs,
    uses_default_model,
)
from tallgrass_harness.runner.stored_batch import OpenPlan, StoredBatch, play_stored
from tallgrass_harness.runs.batch_folder import BatchFolder
from tallgrass_harness.runs.documents import as_json
from tallgrass_harness.runs.permissions import allow_flags, uses_of
from tallgrass_harness.runs.plan import BatchPlan, new_plan_file
from tallgrass_harness.runs.writer import check_writable

_METAVARS = {int: "N", float: "NUMBER", str: "TEXT"}


def early_scorer(flags: PlayFlags) -> AbstractContextManager[EmbeddedScorer | None]:
    """The embedded scorer, started now if no model is named, to load while a game is set up."""
    is_default = flags.scorer_name == EMBEDDED and not (flags.model or flags.battle_model)
    if is_default and SERVER_EXTRA.is_installed:
        return closing(EmbeddedScorer([""], early=True))
    return nullcontext()


def play_batch(
    plugin: Plugin,
    flags: PlayFlags,
    makers: Sequence[Maker],
    details: Sequence[Mapping[str, Any]],
    *,
    files: Mapping[str, bytes] | None = None,
    noise: float = 0,
    fixed_noise: float = 0,
    secret_uses: Iterable[Use] = (),
    stop: Event | None = None,
    embedded: EmbeddedScorer | None = None,
) -> None:
    """Play each seed with each maker, and print the results.

    For each maker, `details` has the fields of run.json from which the plug-in's `reopen` makes
    the same game, with the `files` of a run folder that it needs for that. They go into the
    batch's plan, so they hold no secret. `stop` is set when the user presses Ctrl-C. `embedded`
    is what `early_scorer` gave.
    """
    batch_id, out = flags.batch_id or new_batch_id(), flags.out or plugin.default_out()
    scorer, models = flags.scorer_name, (flags.model, flags.battle_model)
    settings = Settings(*models, flags.max_decisions, flags.budget, batch_id, noise, fixed_noise)
    if uses_default_model(plugin, scorer, settings):
        for known in details:
            check_suits_sprout({"game": plugin.name, **known})
    check_writable(out)
    locate_scorer(scorer)
    plan_id, file = new_plan_file(out)
    variants = as_json(details)
    plan = BatchPlan(plan_id, plugin.name, scorer, settings, flags.seed, flags.games, variants)
    batch, stored, games = flags.batch(stop), StoredBatch(out, batch_id), plan.games()
    batch.embedded = embedded
    stored.jobs = planned_jobs(plugin, plan, games, makers, out)
    with watching(flags.watch, out, batch_id, len(games), Plugins(plugin), scorer):
        with stored:
            stored.open_budget(flags.batch_budget, is_new=not flags.batch_id)
            # A lone game's folder is plan enough.
            if len(games) > 1 or stored.is_spent:
                folder = stored.enter_context(closing(BatchFolder(file, BatchPlan)))
                stored.plans.append(OpenPlan(folder, plan, games, files or {}))
            play_stored(batch, [stored])
        allowed = allow_flags([*uses_of(scorer, settings), *secret_uses])
        finish(batch, flags.as_json, out, [*allowed, *plugin.resume_flags()], stored=[stored])


def game_class_command(plugin: GameClassPlugin) -> Callable[..., None]:
    """The command of a game that registers its class: a flag for each of its parameters."""
    parameters, shared = plugin.game_class.parameters, flags_of(PlayFlags)

    def play(**given: Any) -> None:
        values = {name: given.pop(name) for name in parameters}
        play_batch(
            plugin, PlayFlags(**given), [partial(plugin.new_game, values)], [{"parameters": values}]
        )

    about = (inspect.getdoc(plugin.game_class.make) or f"Play {plugin.title}.").partition("\n\n")[0]
    play.__doc__ = (
        f"{escape(about)}\n\nExample: tallgrass play {plugin.name} --scorer random --games 10"
    )
    own = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=one.default,
            annotation=Annotated[
                one.kind,
                typer.Option(
                    help=escape(one.help),
                    metavar=_METAVARS.get(one.kind),
                    rich_help_panel=plugin.title,
                ),
            ],
        )
        for name, one in parameters.items()
    ]
    return with_flags(play, [*own, *shared])
