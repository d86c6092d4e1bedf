"""Tells runs apart by who played them, and adds up those that were played alike."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tallgrass.cost.money import list_usd
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Setup
from tallgrass_harness.runs.totals import Totals

SUCCESSES = ("finished", "won")
# Follows the name of a local player.
NO_MODEL = "(no model)"
# Stands between the values of a run that was resumed with another.
THEN = ", then "
# Beyond this a variance overflows.
_LARGEST_NUMBER = 1e100


@dataclass(frozen=True)
class Player:
    """Who played a run, from its start to its end. Only runs with equal players are pooled."""

    name: str
    # One model's name can stand for other weights on another day.
    model_revision: str | None
    versions: tuple[tuple[str, str], ...]
    # Each is in words if it changed on the way.
    noise: float | str
    fixed_noise: float | str

    @classmethod
    def of(cls, setups: Sequence[Setup]) -> "Player":
        names = dict.fromkeys(name for setup in setups for name in setup.versions)
        return cls(
            _in_turn(map(_name, setups)),
            _in_turn(filter(None, map(_revisions, setups))) or None,
            tuple((name, _in_turn(s.versions.get(name, "none") for s in setups)) for name in names),
            _share([setup.settings.noise for setup in setups]),
            _share([setup.settings.fixed_noise for setup in setups]),
        )


@dataclass(frozen=True)
class RunTotals:
    """The totals of one run: its summary's, or its log's if it was killed or still goes on."""

    run: StoredRun
    decisions: int
    by_kind: Mapping[str, int]
    by_rule: Mapping[str, int]
    billed_tokens: int
    computed_tokens: int
    cost_usd: float | None

    @classmethod
    def read(cls, run: StoredRun) -> "RunTotals":
        if summary := run.summary:
            counts = summary.decisions, summary.decisions_by_kind, summary.decisions_by_rule
            tokens = summary.billed_tokens, summary.computed_tokens
            return cls(run, *counts, *tokens, summary.cost_usd)
        return cls.of_log(run, Totals.of(run.decisions()))

    @classmethod
    def of_log(cls, run: StoredRun, log: Totals) -> "RunTotals":
        tokens = log.usage.billed_tokens, log.usage.computed_tokens
        return cls(run, log.decisions, log.kinds, log.rules, *tokens, log.cost_usd)

    @property
    def is_crashed(self) -> bool:
        return bool(self.run.summary and self.run.summary.crashed)


@dataclass(frozen=True)
class Group:
    """The figures that any game's pooled runs have. A game's own group adds to them."""

    player: str
    model_revision: str | None
    versions: dict[str, str]
    games: int
    outcomes: dict[str, int]
    crashed: int
    without_summary: int
    resumed: int
    repeated_seeds: int
    # These are sums.
    decisions: int
    decisions_by_kind: dict[str, int]
    # Those in which a rule set the scorer's first choice aside.
    decisions_by_rule: dict[str, int]
    billed_tokens: int
    computed_tokens: int
    # None unless every run had a price.
    cost_usd: float | None
    list_usd: float


def pool(player: Player, totals: Sequence[RunTotals]) -> Group:
    """Add up one player's runs."""
    runs = [one.run for one in totals]
    costs = [one.cost_usd for one in totals if one.cost_usd is not None]
    billed = sum(one.billed_tokens for one in totals)
    return Group(
        player=player.name,
        model_revision=player.model_revision,
        versions=dict(player.versions),
        games=len(runs),
        outcomes=add_counts({run.outcome: 1} for run in runs),
        crashed=sum(one.is_crashed for one in totals),
        without_summary=sum(run.summary is None for run in runs),
        resumed=sum(bool(run.details.resumes) for run in runs),
        repeated_seeds=len(runs) - len({run.details.seed for run in runs}),
        decisions=sum(one.decisions for one in totals),
        decisions_by_kind=add_counts(one.by_kind for one in totals),
        decisions_by_rule=add_counts(one.by_rule for one in totals),
        billed_tokens=billed,
        computed_tokens=sum(one.computed_tokens for one in totals),
        cost_usd=sum(costs) if len(costs) == len(runs) else None,
        list_usd=list_usd(billed),
    )


def add_counts(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """The sum under each name, the largest first."""
    return dict(sum(map(Counter, counts), Counter[str]()).most_common())


def usable(numbers: Mapping[str, float]) -> dict[str, float]:
    """A game's own numbers, less any that no mean can be taken of.

    >>> usable({"score": 3, "ratio": float("nan"), "hash": 2**512})
    {'score': 3}
    """
    return {name: value for name, value in numbers.items() if abs(value) < _LARGEST_NUMBER}


def _in_turn(values: Iterable[object]) -> str:
    """The values that a run had, each once.

    >>> _in_turn(["2", "2", "3"])
    '2, then 3'
    """
    return THEN.join(dict.fromkeys(map(str, values)))


def _share(shares: Sequence[float]) -> float | str:
    return shares[0] if len(set(shares)) == 1 else _in_turn(shares)


def _name(setup: Setup) -> str:
    """Its models; or its scorer, if that is a local player or a server that names no model."""
    return " and ".join(_models(setup)) or setup.scorer + f" {NO_MODEL}" * (not setup.models)


def _models(setup: Setup) -> list[str]:
    """The names of the models that played. A local player has none."""
    if not setup.models:
        return []
    model = setup.settings.model or setup.models[0].name
    return list(dict.fromkeys([model, setup.settings.battle_model or model]))


def _revisions(setup: Setup) -> str:
    hosted = {model.name: model.revision for model in setup.models}
    return " and ".join(dict.fromkeys(filter(None, map(hosted.get, _models(setup)))))
