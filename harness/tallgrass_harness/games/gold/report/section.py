"""The figures of whole games of Gold, in sentences, tables and a chart."""

from collections.abc import Iterator, Sequence

from tallgrass.cost.money import dollars
from tallgrass.report.document import (
    Block,
    Card,
    Caveat,
    Colour,
    Heading,
    Sentence,
    Series,
    StepChart,
    Table,
)
from tallgrass.report.formats import counted, listed, number
from tallgrass.runs.reader import StoredRun
from tallgrass_harness.games.gold.report.figures import (
    ENDINGS,
    BadgeLine,
    GameRow,
    GoldGroup,
    StuckGame,
    gold_groups,
)
from tallgrass_harness.games.gold.report.game import OVERWORLD
from tallgrass_harness.games.gold.settings import LABELS
from tallgrass_harness.plugins.section import Section
from tallgrass_harness.report import group_blocks as shared

# Of the overworld's decisions, in the published run of Bobcat.
_PUBLISHED_RULE_SHARE = 0.21
_SHORT_HASH = 8


class GoldSection(Section[GoldGroup]):
    """Games finished, their medians and badges, what the rules did, and where games got stuck."""

    def groups(self, runs: Sequence[StoredRun]) -> list[GoldGroup]:
        return gold_groups(runs)

    def blocks(self, groups: Sequence[GoldGroup]) -> Iterator[Block]:
        yield from _why_not_pooled(groups)
        for group in groups:
            own = listed(_settings(group) | {"cartridge": group.cartridge_sha1[:_SHORT_HASH]})
            yield Heading(f"{group.player} in Gold", [own, shared.versions_line(group)])
            yield shared.share_sentence("Finished", group.finished, group.games)
            won, lost = group.battles_won, group.battles_lost
            yield Sentence(f"{won:,} battles won against trainers; {lost:,} lost.")
            yield from _caveats(group)
            yield from _medians(group)
            yield _badge_chart(group.plot)
            yield _milestones(group)
            yield from _decisions(group)
            yield _games(group.runs)
            yield from map(_stuck, group.stuck)

    def brief_blocks(self, groups: Sequence[GoldGroup]) -> Iterator[Block]:
        yield from _why_not_pooled(groups)
        for group in groups:
            goal = listed(_settings(group) | {"rules": None, "stuck_after": None})
            yield Heading(f"{group.player} in Gold, {goal}")
            yield shared.share_sentence("Finished", group.finished, group.games)
            decisions = counted(group.median_all.decisions or 0, "decision")
            badges = counted(max(0, group.median_badges - group.badges_at_start), "badge")
            yield Sentence(f"The median game took {decisions}, and won {badges}.")
            yield from _rule_share(group)
            yield shared.cost_sentence(group)
            yield from _caveats(group)
            for game in group.stuck:
                yield Caveat(f"seed {game.seed} is stuck at {game.place}: {game.reason}")
        yield shared.INTERVAL_NOTE


def _settings(group: GoldGroup) -> dict[str, object]:
    own = group.settings
    plain: dict[str, object] = {
        "until": own.until,
        "rules": own.rules,
        "stuck_after": own.stuck_after,
    }
    plain["guidance"] = None if own.guidance == LABELS else own.guidance
    plain["save"] = own.sav_sha256 and own.sav_sha256[:_SHORT_HASH]
    return plain | shared.noises(own.noise, own.fixed_noise)


def _why_not_pooled(groups: Sequence[GoldGroup]) -> Iterator[Caveat]:
    settings = ((one, {"cartridge": one.cartridge_sha1, **_settings(one)}) for one in groups)
    return shared.why_not_pooled("Gold", settings)


def _caveats(group: GoldGroup) -> Iterator[Caveat]:
    if group.settings.sav_sha256:
        yield Caveat(
            f"Begun from a save that already had {counted(group.badges_at_start, 'badge')}"
        )
    if others := [f"{n:,} {name}" for name, n in group.outcomes.items() if name != "finished"]:
        yield Caveat(f"Counted as not finished: {', '.join(others)}")
    yield from (Caveat(f"seed {run.seed} {run.reason}") for run in group.runs if run.crashed)
    if count := group.without_summary:
        yield Caveat(
            f"{count:,} killed or still being played: badges and battles are as of the last save"
        )
    yield from shared.group_caveats(group)


def _medians(group: GoldGroup) -> Iterator[Block]:
    medians = {"finished games": group.median_finished} if group.median_finished else {}
    if group.finished < group.games:
        medians["all games"] = group.median_all
    columns = medians.values()
    rows = [
        ("decisions", *(number(one.decisions) for one in columns)),
        ("game-hours", *(number(one.game_hours, ".1f") for one in columns)),
        ("battles won", *(number(one.battles_won) for one in columns)),
        ("battles lost", *(number(one.battles_lost) for one in columns)),
    ]
    has_tokens = group.median_all.billed_tokens is not None
    if has_tokens:
        costs = (one.cost_usd for one in columns)
        rows += [
            ("billed tokens", *(number(one.billed_tokens, ",.0f") for one in columns)),
            ("GPU cost", *("no price" if cost is None else dollars(cost) for cost in costs)),
            (shared.AT_LIST_PRICE, *(dollars(one.list_usd) for one in columns)),
        ]
    yield Table(("median of", *medians), rows)
    if not has_tokens:
        yield shared.NO_TOKENS


def _badge_chart(games: Sequence[BadgeLine]) -> StepChart:
    series = [
        Series(
            "finished" if game.finished else "not finished",
            game.points,
            Colour.GREEN if game.finished else Colour.ORANGE,
            dashed=not game.finished,
            label=f"seed {game.seed}",
        )
        for game in games
    ]
    return StepChart("Badges against decisions", "decisions", "badges", series, noun="game")


def _milestones(group: GoldGroup) -> Table:
    had = group.milestones_at_start
    reached = {name: group.milestones[name] for name in ENDINGS}
    rows = [
        (name, "in the save" if name in had else number(m.games), number(m.median_decisions))
        for name, m in reached.items()
    ]
    return Table(("milestone", "games", "median decisions"), rows)


def _decisions(group: GoldGroup) -> Iterator[Block]:
    kinds, set_aside = group.decisions_by_kind, group.decisions_by_rule
    yield shared.shares_table(("kind", "decisions", "share"), kinds, sum(kinds.values()))
    if set_aside:
        columns = ("set aside by", "decisions", "of all")
        yield shared.shares_table(columns, set_aside, group.decisions)
    yield from _rule_share(group, f" (published: {_PUBLISHED_RULE_SHARE:.0%})")
    times = [(name, f"{n:,}", f"{n / group.games:,.1f}") for name, n in group.rules_unasked.items()]
    yield Table(("acted without asking", "times", "a game"), times)


def _rule_share(group: GoldGroup, remark: str = "") -> Iterator[Sentence]:
    if group.rule_share is None:
        return
    text = f"{group.rule_share:.1%} of {counted(group.decisions, 'decision')}"
    if (share := group.overworld_rule_share) is not None:
        decisions = counted(group.decisions_by_kind[OVERWORLD], "overworld decision")
        text += f", and in {share:.1%} of {decisions}{remark}"
    yield Sentence(f"Rules set the first choice aside in {text}.")


def _games(runs: Sequence[GameRow]) -> Table:
    columns = ("seed", "outcome", "badges", "decisions", "hours", "won", "lost", "resumed")
    rows = [
        (
            str(run.seed),
            "crashed" if run.crashed else run.outcome,
            *map(number, (run.badges, run.decisions)),
            number(run.game_hours, ".1f"),
            *map(number, (run.battles_won, run.battles_lost)),
            "branched" if run.branched_from else "yes" if run.resumed else "no",
        )
        for run in runs
    ]
    return Table(columns, rows, labels=2)


def _stuck(game: StuckGame) -> Card:
    texts = {
        "why": game.reason,
        "step": ": ".join(filter(None, (game.step_id, game.step))),
        "place": game.place,
        "party": ", ".join(game.party),
        "last": ": ".join(filter(None, (game.last_taken, game.last_failure))),
        "screen": " / ".join(filter(None, game.screen)),
        "folder": game.folder,
    }
    return Card(f"Stuck: seed {game.seed}", {name: text for name, text in texts.items() if text})
