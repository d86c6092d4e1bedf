"""Makes an experiment's run folders: for each start, one for each variant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from tallgrass import InputError
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import ExperimentPart, Settings
from tallgrass.scorers.embedded import check_suits_sprout
from tallgrass_harness.experiment.variants import Changes, player_of
from tallgrass_harness.plugins.experiments import Experiments, Start
from tallgrass_harness.plugins.plugin import Plugin
from tallgrass_harness.runner.jobs import locate_scorer, uses_default_model
from tallgrass_harness.runs.branch import branch
from tallgrass_harness.runs.permissions import refusal, uses_of
from tallgrass_harness.runs.totals import Totals


@dataclass(frozen=True)
class Plan:
    """What the user asks of an experiment."""

    # By variant.
    changes: Mapping[str, Changes]
    until: str | None
    # Both are for each game, from its start on.
    max_decisions: int | None
    budget_usd: float | None


@dataclass(frozen=True)
class _Variant:
    scorer: str
    settings: Settings
    # The game's own fields of run.json.
    details: dict[str, Any]


def make_pairs(starts: Sequence[Start], plan: Plan, plugin: Plugin, out: Path) -> list[StoredRun]:
    """Branch each start into `out`, whose name is the experiment's, once all is checked."""
    game = plugin.experiments()
    pairs = [(one, _before(one, game), _variants(one, plan, plugin, game)) for one in starts]
    runs = []
    for start, before, variants in pairs:
        for name, variant in variants.items():
            settings = replace(
                variant.settings,
                max_decisions=plan.max_decisions and start.after + plan.max_decisions,
                budget_usd=plan.budget_usd and (before["cost_usd"] or 0) + plan.budget_usd,
                batch_id=f"{out.name}-{name}",
            )
            part = ExperimentPart(out.name, name, variant.scorer, settings, before)
            details = variant.details | {"experiment": msgspec.to_builtins(part)}
            runs.append(StoredRun.read(branch(start.run, start.after, plugin, out, details)))
    return runs


def _variants(start: Start, plan: Plan, plugin: Plugin, game: Experiments) -> dict[str, _Variant]:
    variants = {}
    for name, changes in plan.changes.items():
        scorer, settings = player_of(start.run.details, changes)
        own = {key: value for key, value in changes.items() if key in game.keys}
        variants[name] = _Variant(scorer, settings, game.changed_details(start, own, plan.until))
        _check_player(start.run, plugin, variants[name], name, plan)
    a, b = ((v.scorer, v.settings, game.fingerprint(start, v.details)) for v in variants.values())
    if a == b:
        keys = ", ".join(["scorer", "model", "noise", "fixed_noise", *game.keys]).replace("_", "-")
        raise InputError(
            f"A and B would play {start.run.path} alike; give a difference with --b KEY=VALUE, "
            f"for one of {keys}"
        )
    return variants


def _check_player(run: StoredRun, plugin: Plugin, variant: _Variant, name: str, plan: Plan) -> None:
    locate_scorer(variant.scorer)
    changes = plan.changes.values()
    given = [one.get(key) for one in changes for key in ("scorer", "model", "battle_model")]
    # A change for both could reach a variant that has another scorer.
    flag = f"--{name}" if len({one.get("scorer") for one in changes}) > 1 else "--both"
    uses = uses_of(variant.scorer, variant.settings)
    if unnamed := [use for use in uses if not use.is_among(given)]:
        # All of a variant's addresses are one value.
        values = {use.role: use.name for use in unnamed} | {"scorer": variant.scorer}
        flags = {f"{flag}={use.role}={values[use.role]}": None for use in unnamed}
        raise refusal(run.path, unnamed, flags)
    if uses_default_model(plugin, variant.scorer, variant.settings):
        check_suits_sprout(run.details.json, f"with {flag} model=NAME")


def _before(start: Start, game: Experiments) -> dict[str, int | float | None]:
    """A run's totals up to a start."""
    totals = Totals.of(islice(start.run.decisions(), start.after))
    return {
        "decisions": totals.decisions,
        "billed_tokens": totals.usage.billed_tokens,
        "cost_usd": totals.cost_usd,
        **game.before(start),
    }
