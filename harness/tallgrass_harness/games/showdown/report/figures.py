"""The figures of Showdown's battles. The fields of the public types are the keys of the JSON."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from msgspec import Struct

from tallgrass.report.intervals import paired, wilson
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Summary
from tallgrass_harness.games.showdown.records import ShowdownDetails, ShowdownSummary
from tallgrass_harness.games.showdown.report import paper
from tallgrass_harness.games.showdown.switches import Switches
from tallgrass_harness.report.groups import Group, Player, RunTotals, pool

_ENDED = ("won", "lost", "tied")
_PEOPLE = "people on "


@dataclass(frozen=True)
class WinDifference:
    """A share of wins less another, over the seeds that both played."""

    pairs: int
    difference: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class BattleGroup(Group):
    """Battles with the same player, versions, noise, opponent, format and switches."""

    noise: float | str
    fixed_noise: float | str
    opponent: str
    format: str
    switches: Switches
    wins: int
    win_rate: float
    win_interval: tuple[float, float]
    # These four are over the battles that ended.
    score: float | None
    turns: float | None
    switch_rate: float | None
    back_to_back_rate: float | None
    # The median of the battles' medians.
    latency_ms: float | None
    games_with_faults: int
    paper: paper.Published | None
    # From the same player with every switch on.
    against_all: WinDifference | None


@dataclass(frozen=True)
class _Setting:
    """What pooled battles share."""

    player: Player
    opponent: str
    format: str
    switches: Switches


class _Ending(Struct, frozen=True):
    """What the summary of a battle that ended must have."""

    score: int
    turns: int
    switch_turns: int
    back_to_back_switches: int


def battle_groups(runs: Sequence[StoredRun]) -> list[BattleGroup]:
    alike: dict[_Setting, list[StoredRun]] = defaultdict(list)
    for run in runs:
        own = run.details.read_as(ShowdownDetails)
        opponent = own.opponent if own.server is None else f"{_PEOPLE}{own.server}"
        alike[_Setting(Player.of(run.details.setups), opponent, own.format, own.switches)].append(
            run
        )
    return [
        _group(setting, alike[setting], _against_all(setting, alike))
        for setting in sorted(alike, key=_order)
    ]


def _order(setting: _Setting) -> tuple[object, ...]:
    """Sorts a player's settings from the fewest switches to all."""
    on, player = setting.switches, setting.player
    off = [not on.feedback, not on.knowledge, on.votes == 1, not on.facts]
    return player.name, setting.opponent, setting.format, str(player), -sum(off), off


def _group(
    setting: _Setting, runs: Sequence[StoredRun], against_all: WinDifference | None
) -> BattleGroup:
    group = pool(setting.player, [RunTotals.read(run) for run in runs])
    if setting.opponent.startswith(_PEOPLE):
        # A server draws the teams, whatever the seed.
        group = replace(group, repeated_seeds=0)
    wins = group.outcomes.get("won", 0)
    summaries = [run.summary for run in runs if run.summary]
    ended = [summary.read_as(_Ending) for summary in summaries if summary.outcome in _ENDED]
    turns, switch_turns = sum(e.turns for e in ended), sum(e.switch_turns for e in ended)
    back_to_back = sum(ending.back_to_back_switches for ending in ended)
    return BattleGroup(
        **vars(group),
        noise=setting.player.noise,
        fixed_noise=setting.player.fixed_noise,
        opponent=setting.opponent,
        format=setting.format,
        switches=setting.switches,
        wins=wins,
        win_rate=wins / len(runs),
        win_interval=wilson(wins, len(runs)),
        score=fmean(ending.score for ending in ended) if ended else None,
        turns=turns / len(ended) if ended else None,
        switch_rate=switch_turns / turns if turns else None,
        back_to_back_rate=back_to_back / switch_turns if switch_turns else None,
        latency_ms=_median_latency(summaries),
        games_with_faults=sum(bool(one.read_as(ShowdownSummary).faults) for one in summaries),
        paper=_published(setting),
        against_all=against_all,
    )


def _median_latency(summaries: Sequence[Summary]) -> float | None:
    medians = [ms for summary in summaries if (ms := summary.latency_ms.get("p50")) is not None]
    return median(medians) if medians else None


def _published(setting: _Setting) -> paper.Published | None:
    if (setting.format, setting.opponent) != (paper.FORMAT, paper.OPPONENT):
        return None
    is_random = setting.player.name == "random (no model)"
    return paper.RANDOM if is_random else paper.GPT_4.get(setting.switches)


def _against_all(
    setting: _Setting, alike: Mapping[_Setting, Sequence[StoredRun]]
) -> WinDifference | None:
    """The difference in wins from the same player with every switch on, seed by seed."""
    switches = setting.switches
    for other, runs in alike.items():
        on = other.switches
        if not (on.feedback and on.knowledge and on.facts and on.votes > 1):
            continue
        same_vote = switches.votes in (1, on.votes)
        if other != setting and replace(other, switches=switches) == setting and same_vote:
            ours, theirs = _wins_by_seed(alike[setting]), _wins_by_seed(runs)
            if pairs := [(ours[seed], theirs[seed]) for seed in ours if seed in theirs]:
                difference, low, high = paired(pairs)
                return WinDifference(len(pairs), difference, (low, high))
    return None


def _wins_by_seed(runs: Sequence[StoredRun]) -> dict[int, bool]:
    played = (run for run in runs if run.outcome not in ("limit", "interrupted"))
    return {run.details.seed: run.outcome == "won" for run in played}
