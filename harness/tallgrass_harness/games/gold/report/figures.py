"""The figures of whole games of Gold. The fields of these types are the keys of the JSON."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

from tallgrass.cost.money import list_usd
from tallgrass.report.intervals import wilson
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Origin
from tallgrass_harness.games.gold.records import GoldDetails, GoldLine, GoldSummary, Result
from tallgrass_harness.games.gold.report.game import FRAMES_AN_HOUR, OVERWORLD, GoldGame
from tallgrass_harness.games.gold.settings import CHAMPION, HO_OH, RED
from tallgrass_harness.report.groups import Group, Player, add_counts, pool

ENDINGS = (CHAMPION, RED, HO_OH)


@dataclass(frozen=True)
class GroupSettings:
    """The settings that a group's games share."""

    until: str
    rules: bool
    stuck_after: int
    guidance: str
    # Of the user's save that they began from, or None for new games.
    sav_sha256: str | None
    noise: float | str
    fixed_noise: float | str


@dataclass(frozen=True)
class Measures:
    """The figures of one game, or their medians."""

    decisions: float | None
    game_hours: float | None
    battles_won: float | None
    battles_lost: float | None
    # A local player has none of these, which is not the same as being cheap.
    billed_tokens: float | None
    cost_usd: float | None
    list_usd: float | None


@dataclass(frozen=True)
class GameRow(Measures):
    """One game of a group."""

    run_id: str
    seed: int
    outcome: str
    reason: str | None
    crashed: bool
    badges: int
    resumed: bool
    branched_from: Origin | None


@dataclass(frozen=True)
class Reached:
    """How many games reached a milestone, and when."""

    games: int
    median_decisions: float | None


@dataclass(frozen=True)
class StuckGame:
    """Where a game got stuck, and its last decision."""

    run_id: str
    seed: int
    folder: str
    reason: str | None
    step_id: str | None
    step: str | None
    place: str
    party: list[str]
    screen: list[str]
    last_taken: str | None
    last_failure: str | None
    last_state: Any


@dataclass(frozen=True)
class BadgeLine:
    """One game's decisions and badges: at its start, at each badge, and at its end."""

    run_id: str
    seed: int
    finished: bool
    points: list[tuple[int, int]]


@dataclass(frozen=True)
class GoldGroup(Group):
    """Games with the same player, versions, cartridge and settings, from start to end."""

    cartridge_sha1: str
    settings: GroupSettings
    finished: int
    finish_rate: float
    finish_interval: tuple[float, float]
    # What the user's save came with. Its badges count in the games', but are no `milestones`.
    badges_at_start: int
    milestones_at_start: list[str]
    median_badges: float
    median_finished: Measures | None
    median_all: Measures
    milestones: dict[str, Reached]
    battles_won: int
    battles_lost: int
    # The decisions in which a rule set the first choice aside: of all, and of the overworld's.
    rule_share: float | None
    overworld_rule_share: float | None
    rules_unasked: dict[str, int]
    runs: list[GameRow]
    stuck: list[StuckGame]
    plot: list[BadgeLine]


def gold_groups(runs: Sequence[StoredRun]) -> list[GoldGroup]:
    alike: dict[tuple[Player, str, GroupSettings], list[GoldGame]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.details.seed):
        own, player = run.details.read_as(GoldDetails), Player.of(run.details.setups)
        player = replace(player, versions=tuple(sorted(player.versions)))
        gold, noises = own.gold, (player.noise, player.fixed_noise)
        settings = GroupSettings(
            gold.until, gold.rules, gold.stuck_after, gold.guidance, own.sav_sha256, *noises
        )
        alike[player, own.cartridge_sha1, settings].append(GoldGame.read(run))
    return [_group(*key, alike[key]) for key in sorted(alike, key=str)]


def _group(
    player: Player, cartridge: str, settings: GroupSettings, games: Sequence[GoldGame]
) -> GoldGroup:
    group = pool(player, [game.totals for game in games])
    finished = [game for game in games if game.is_finished]
    set_aside = sum(group.decisions_by_rule.values())
    overworld = group.decisions_by_kind.get(OVERWORLD)
    overruled = sum(game.overruled_in_overworld for game in games)
    # One that was killed at once shows nothing of the save.
    first = max(games, key=lambda game: len(game.had))
    return GoldGroup(
        **vars(group),
        cartridge_sha1=cartridge,
        settings=settings,
        finished=len(finished),
        finish_rate=len(finished) / len(games),
        finish_interval=wilson(len(finished), len(games)),
        badges_at_start=first.first_badges,
        milestones_at_start=first.had,
        median_badges=median(game.badges for game in games),
        median_finished=_medians(finished) if finished else None,
        median_all=_medians(games),
        milestones=_milestones(games),
        battles_won=sum(game.battles_won for game in games),
        battles_lost=sum(game.battles_lost for game in games),
        rule_share=set_aside / group.decisions if group.decisions else None,
        overworld_rule_share=overruled / overworld if overworld else None,
        rules_unasked=add_counts(game.unasked for game in games),
        runs=[_row(game) for game in games],
        stuck=[_stuck(game.run) for game in games if game.run.outcome == "stuck"],
        plot=[_badge_line(game) for game in games],
    )


def _measures(game: GoldGame) -> Measures:
    billed = game.totals.billed_tokens
    has_model = billed or any(setup.models for setup in game.run.details.setups)
    return Measures(
        decisions=game.totals.decisions,
        game_hours=game.frames / FRAMES_AN_HOUR,
        battles_won=game.battles_won,
        battles_lost=game.battles_lost,
        billed_tokens=billed if has_model else None,
        cost_usd=game.totals.cost_usd,
        list_usd=list_usd(billed) if has_model else None,
    )


def _medians(games: Sequence[GoldGame]) -> Measures:
    columns = zip(*(vars(_measures(game)).values() for game in games), strict=True)
    return Measures(*map(_median, columns))


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _milestones(games: Sequence[GoldGame]) -> dict[str, Reached]:
    names = dict.fromkeys([*(name for game in games for name in game.milestones), *ENDINGS])
    reached = {name: [g.milestones[name] for g in games if name in g.milestones] for name in names}
    return {name: Reached(len(when), _median(when)) for name, when in reached.items()}


def _row(game: GoldGame) -> GameRow:
    details, summary = game.run.details, game.run.summary
    return GameRow(
        **vars(_measures(game)),
        run_id=details.run_id,
        seed=details.seed,
        outcome=game.run.outcome,
        reason=summary.reason if summary else None,
        crashed=game.totals.is_crashed,
        badges=game.badges,
        resumed=bool(details.resumes),
        branched_from=details.branched_from,
    )


def _stuck(run: StoredRun) -> StuckGame:
    assert run.summary
    own, last = run.summary.read_as(GoldSummary), run.last_decision()
    result = last.read_as(GoldLine).result if last else Result()
    return StuckGame(
        run_id=run.details.run_id,
        seed=run.details.seed,
        folder=str(run.path),
        reason=run.summary.reason,
        step_id=result.step or None,
        step=own.step,
        place=run.summary.status,
        party=own.party,
        screen=own.screen,
        last_taken=last.taken if last else None,
        last_failure=result.failure,
        last_state=last.request.state if last else None,
    )


def _badge_line(game: GoldGame) -> BadgeLine:
    held = enumerate([0, *game.badge_decisions], game.first_badges)
    points = [(n, count) for count, n in held]
    end, details = (game.totals.decisions, max(game.badges, points[-1][1])), game.run.details
    return BadgeLine(details.run_id, details.seed, game.is_finished, [*points, end])
