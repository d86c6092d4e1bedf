"""The figures of Showdown's battles, in sentences and tables."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from tallgrass.report.document import (
    Block,
    Caveat,
    Footnote,
    Heading,
    IntervalChart,
    Row,
    Sentence,
    Share,
    Table,
)
from tallgrass.report.formats import listed, number
from tallgrass.runs.reader import StoredRun
from tallgrass_harness.games.showdown.report import paper
from tallgrass_harness.games.showdown.report.figures import BattleGroup, battle_groups
from tallgrass_harness.plugins.section import Section
from tallgrass_harness.report import group_blocks as shared

_COLUMNS = ("switches", "games", "wins", "95% interval", "score", "turns", "switch", "twice")
_CHART_TITLE = "Wins, with their 95% interval"
_PAPER_NOTE = "paper: as published for PokéLLMon (arXiv 2402.01118), against the same opponent."
_FOOTNOTE = (
    "switch: of turns, those spent switching. twice: of switches, those right after another."
)

_cell = partial(number, missing="")


class ShowdownSection(Section[BattleGroup]):
    """Wins, scores and costs, with a row for each setting of the switches."""

    def groups(self, runs: Sequence[StoredRun]) -> list[BattleGroup]:
        return battle_groups(runs)

    def blocks(self, groups: Sequence[BattleGroup]) -> Iterator[Block]:
        for heading, members in groupby(groups, _heading):
            alike = list(members)
            yield heading
            compared = _with_paper(alike)
            yield IntervalChart(_CHART_TITLE, [_share(one, len(alike) > 1) for one in compared])
            yield Table(_COLUMNS, [_row(one) for one in compared])
            yield from _differences(alike)
            yield _costs(alike)
            for group in alike:
                yield from _caveats(group, f"{group.switches}: " if len(alike) > 1 else "")
        yield Footnote(_FOOTNOTE)
        yield shared.INTERVAL_NOTE
        if any(map(_is_as_in_paper, groups)):
            yield Footnote(_PAPER_NOTE)

    def brief_blocks(self, groups: Sequence[BattleGroup]) -> Iterator[Block]:
        if len({group.switches for group in groups}) > 1:
            # An ablation's result is its tables.
            yield from self.blocks(groups)
            return
        for group in groups:
            yield Heading(
                _heading(group).title, [listed(shared.noises(group.noise, group.fixed_noise))]
            )
            yield shared.share_sentence("Won", group.wins, group.games)
            if group.score is not None:
                yield Sentence(
                    f"A battle took {group.turns:.1f} turns on average, and scored "
                    f"{group.score:.1f} (their fainted Pokémon, plus yours that stand)."
                )
            yield shared.cost_sentence(group)
            yield from _caveats(group)
        yield shared.INTERVAL_NOTE


def _heading(group: BattleGroup) -> Heading:
    title = f"{group.player} against {group.opponent}, {group.format.replace('@@@', ' with ')}"
    return Heading(
        title, [listed(shared.noises(group.noise, group.fixed_noise)), shared.versions_line(group)]
    )


def _is_as_in_paper(group: BattleGroup) -> bool:
    return (group.format, group.opponent) == (paper.FORMAT, paper.OPPONENT)


def _with_paper(groups: Sequence[BattleGroup]) -> list[BattleGroup | paper.Published]:
    """Each group, with the paper's result for its switches; then the paper's best, to aim at."""
    found: list[BattleGroup | paper.Published] = []
    for group in groups:
        found += [group, group.paper] if group.paper else [group]
    if _is_as_in_paper(groups[0]):
        found += [best for best in (paper.BEST, paper.PEOPLE) if best not in found]
    return found


def _share(of: BattleGroup | paper.Published, names_switches: bool) -> Share:
    if isinstance(of, paper.Published):
        return Share(f"paper: {of.player}", of.win_rate)
    prefix = f"{of.switches}: " if names_switches else ""
    return Share(f"{prefix}won {of.wins:,} of {of.games:,}", of.win_rate, of.win_interval)


def _row(of: BattleGroup | paper.Published) -> Row:
    if isinstance(of, paper.Published):
        name, games, interval, turns = f"  paper: {of.player}", "", "", None
    else:
        name, games, turns = str(of.switches), f"{of.games:,}", of.turns
        interval = " to ".join(f"{end:.1%}" for end in of.win_interval)
    means = _cell(of.score, ".2f"), _cell(turns, ".1f")
    rates = _cell(of.switch_rate, ".1%"), _cell(of.back_to_back_rate, ".1%")
    return name, games, f"{of.win_rate:.1%}", interval, *means, *rates


def _differences(groups: Sequence[BattleGroup]) -> Iterator[Table]:
    rows = []
    for group in groups:
        if found := group.against_all:
            points, low, high = (f"{100 * x:+.1f}" for x in (found.difference, *found.interval))
            rows.append((str(group.switches), f"{found.pairs:,}", points, f"{low} to {high}"))
    if rows:
        yield Table(("against all, same seeds", "pairs", "points of wins", "95% interval"), rows)


def _costs(groups: Sequence[BattleGroup]) -> Block:
    if not any(group.billed_tokens for group in groups):
        return Sentence("No tokens and no cost.")
    columns = ("a game", "billed tokens", "computed", "latency", "GPU cost", shared.AT_LIST_PRICE)
    return Table(columns, [_cost_row(group) for group in groups])


def _cost_row(group: BattleGroup) -> Row:
    tokens = (f"{n / group.games:,.0f}" for n in (group.billed_tokens, group.computed_tokens))
    latency = "" if group.latency_ms is None else f"{group.latency_ms:,.1f} ms"
    sums = group.cost_usd, group.list_usd
    costs = ("no price" if usd is None else f"${usd / group.games:.5f}" for usd in sums)
    return str(group.switches), *tokens, latency, *costs


def _caveats(group: BattleGroup, prefix: str = "") -> Iterator[Caveat]:
    for outcome, count in group.outcomes.items():
        if outcome not in ("won", "lost"):
            yield Caveat(f"{prefix}{count:,} counted as not won: {outcome}")
    if count := group.games_with_faults:
        yield Caveat(f"{prefix}{count:,} met a fault; see faults in their summary.json")
    yield from shared.group_caveats(group, prefix)
