"""The figures of experiments: the differences between two variants, pair by pair."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, TypeVar

from tallgrass.report.intervals import mean_interval, paired
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun, ExperimentPart
from tallgrass_harness.plugins.experiments import Experiments
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.report.groups import SUCCESSES, Player, RunTotals, usable

VARIANTS = ("a", "b")
# With fewer, one variant would win or lose them all by chance more than once in 20.
FEWEST_PAIRS = 6

_T = TypeVar("_T")


@dataclass(frozen=True)
class Variant:
    """One way in which A or B was played."""

    player: str
    # The game's own, by the keys that a variant can change.
    settings: dict[str, Any]
    noise: float | None
    fixed_noise: float | None
    # Empty if the game was never begun.
    versions: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        noises = {"noise": self.noise, "fixed_noise": self.fixed_noise}
        return self.settings | {"player": self.player, **noises, "versions": self.versions}


@dataclass(frozen=True)
class GameResult:
    """One game of a pair. Its measures leave out all that came before the experiment's start."""

    run_id: str
    outcome: str
    goal: str
    variant: Variant
    measures: dict[str, float | None]
    was_cut_off: bool

    def to_json(self) -> dict[str, Any]:
        return {"run_id": self.run_id, "outcome": self.outcome, **self.measures}


@dataclass(frozen=True)
class Pair:
    """The games that began at one start: after so many decisions of a source run."""

    seed: int
    source: str
    after: int
    # By variant. One may be missing.
    games: dict[str, GameResult]

    def to_json(self) -> dict[str, Any]:
        games = {v: self.games[v].to_json() if v in self.games else None for v in VARIANTS}
        return {"seed": self.seed, "from": self.source, "after": self.after, **games}


@dataclass(frozen=True)
class Difference:
    """One measure's mean for A and for B, and B's less A's with its 95% interval."""

    pairs: int
    a: float
    b: float
    difference: float
    interval: tuple[float, float] | None

    @property
    def sign(self) -> int:
        """1 if B's is clearly higher, -1 if it is clearly lower, and else 0."""
        if not self.interval or self.pairs < FEWEST_PAIRS:
            return 0
        return int(self.interval[0] > 0) - int(self.interval[1] < 0)


@dataclass(frozen=True)
class Experiment:
    """The figures of one experiment."""

    id: str
    game: str
    # The game's part in experiments, which says how its measures are judged and shown.
    rules: Experiments
    until: list[str]
    # For A and for B. Each has one, unless the runs of its starts differed.
    variants: dict[str, list[Variant]]
    unplayed_pairs: int
    repeated_seeds: int
    # By measure; None where no pair has it.
    differences: dict[str, Difference | None]
    # A variant and the measure that says so, or None.
    better: str | None
    better_by: str | None
    pairs: list[Pair]

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "rules"} | {
            "variants": {v: [one.to_json() for one in own] for v, own in self.variants.items()},
            "differences": {name: d and asdict(d) for name, d in self.differences.items()},
            "pairs": [pair.to_json() for pair in self.pairs],
        }


def experiments_in(runs: Sequence[StoredRun], plugins: Plugins) -> list[Experiment]:
    """The experiments that any of these runs are part of."""
    found: dict[tuple[str, str], list[StoredRun]] = defaultdict(list)
    for run in runs:
        if part := run.details.experiment:
            found[part.id, run.details.game].append(run)
    return [
        _experiment(name, game, own, plugins.of(own[0]).experiments())
        for (name, game), own in sorted(found.items())
    ]


def _experiment(name: str, game: str, runs: Sequence[StoredRun], rules: Experiments) -> Experiment:
    pairs = _pairs(runs, rules)
    games = {v: [pair.games[v] for pair in pairs if v in pair.games] for v in VARIANTS}
    results = [result for own in games.values() for result in own]
    whole = [
        (pair.games["a"], pair.games["b"])
        for pair in pairs
        if sum(not result.was_cut_off for result in pair.games.values()) == len(VARIANTS)
    ]
    finishes = [(b.outcome in SUCCESSES, a.outcome in SUCCESSES) for a, b in whole]
    # In a race, a game that was cut off has spent less than the goal takes.
    measured = [
        both for both, ends in zip(whole, finishes, strict=True) if all(ends) or not rules.is_race
    ]
    measures = dict.fromkeys(m for result in results for m in result.measures if m != "finished")
    finished = _finish_difference(finishes)
    differences = {"finished": finished} | {m: _difference(m, measured) for m in measures}
    better, better_by = _verdict(finished, differences["decisions"] if rules.is_race else None)
    return Experiment(
        id=name,
        game=game,
        rules=rules,
        until=_distinct(result.goal for result in results),
        variants={v: _distinct(r.variant for r in games[v] if r.variant.versions) for v in games},
        unplayed_pairs=len(pairs) - len(whole),
        repeated_seeds=len(pairs) - len({pair.seed for pair in pairs}),
        differences=differences,
        better=better,
        better_by=better_by,
        pairs=pairs,
    )


def _pairs(runs: Sequence[StoredRun], rules: Experiments) -> list[Pair]:
    found: dict[tuple[int, str, int], dict[str, GameResult]] = defaultdict(dict)
    for run in runs:
        part, origin = run.details.experiment, run.details.branched_from
        if not (part and origin and part.variant in VARIANTS):
            raise BadRun(f"{run.details.source} is damaged: it is no variant of a branched run")
        games = found[run.details.seed, origin.run_id, origin.after]
        if other := games.get(part.variant):
            raise BadRun(f"{run.path} is a copy of {other.run_id}; report on one of them")
        games[part.variant] = _result(run, part, origin.after, rules)
    return [Pair(*start, found[start]) for start in sorted(found)]


def _result(run: StoredRun, part: ExperimentPart, after: int, rules: Experiments) -> GameResult:
    setups = [setup for setup in run.details.resumes if setup.after >= after]
    player, has_model = Player.of(setups), any(setup.models for setup in setups)
    totals = RunTotals.read(run)
    before = defaultdict(int, {name: total or 0 for name, total in part.before.items()})
    cost = (totals.cost_usd or 0) - before["cost_usd"]
    measures = {
        "decisions": totals.decisions - before["decisions"],
        **usable(rules.measures(run, before)),
        "billed_tokens": totals.billed_tokens - before["billed_tokens"] if has_model else None,
        "cost_usd": cost if has_model and cost else None,
    }
    noises = part.settings.noise or None, part.settings.fixed_noise or None
    variant = Variant(player.name, rules.setting(run), *noises, dict(player.versions))
    return GameResult(
        run.details.run_id, run.outcome, rules.goal(run), variant, measures, run.was_cut_off
    )


def _distinct(values: Iterable[_T]) -> list[_T]:
    """Each value once. They need not be hashable."""
    found: list[_T] = []
    for value in values:
        if value not in found:
            found.append(value)
    return found


def _finish_difference(finishes: Sequence[tuple[bool, bool]]) -> Difference | None:
    """The difference in how often they finished. Each pair has B's result first."""
    if not finishes:
        return None
    difference, low, high = paired(finishes)
    b, a = (fmean(column) for column in zip(*finishes, strict=True))
    return Difference(len(finishes), a, b, difference, (low, high))


def _difference(measure: str, pairs: Sequence[tuple[GameResult, GameResult]]) -> Difference | None:
    values = ((a.measures.get(measure), b.measures.get(measure)) for a, b in pairs)
    if not (known := [(a, b) for a, b in values if a is not None and b is not None]):
        return None
    a, b = (fmean(column) for column in zip(*known, strict=True))
    return Difference(len(known), a, b, b - a, mean_interval([b - a for a, b in known]))


def _verdict(
    finished: Difference | None, decisions: Difference | None
) -> tuple[str, str] | tuple[None, None]:
    """The better variant, and why. Fewer decisions count only if it finishes no less often."""
    if finished and finished.sign:
        return VARIANTS[finished.sign > 0], "finished"
    if finished and decisions and decisions.sign and finished.difference * decisions.sign <= 0:
        return VARIANTS[decisions.sign < 0], "decisions"
    return None, None
