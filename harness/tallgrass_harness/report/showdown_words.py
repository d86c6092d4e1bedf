"""The figures of Showdown's battles, put into words and tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby

from tallgrass._cli.table import Row
from tallgrass._cost.money import LIST_USD_PER_MILLION
from tallgrass_harness.report import paper
from tallgrass_harness.report.blocks import (
    Block,
    Caveat,
    Figures,
    Footnote,
    Heading,
    Sentence,
    Table,
    listed,
)
from tallgrass_harness.report.pooling import caveats
from tallgrass_harness.showdown.switches import Switches

_BATTLE_COLUMNS = ("switches", "games", "wins", "95% interval", "score", "turns", "switch", "twice")


def battle_blocks(battles: Sequence[Figures]) -> Iterator[Block]:
    settings = groupby(battles, lambda g: (g["player"], g["opponent"], g["format"], g["versions"]))
    for (player, opponent, format_name, versions), members in settings:
        groups, rules = list(members), format_name.replace("@@@", " with ")
        yield Heading(f"{player} against {opponent}, {rules}", [listed(versions)])
        comparable = (format_name, opponent) == (paper.FORMAT, paper.OPPONENT)
        yield Table(_BATTLE_COLUMNS, _battle_rows(groups, comparable))
        named = {str(Switches(**group["switches"])): group for group in groups}
        yield from _differences(named)
        yield _costs(named)
        for name, group in named.items():
            yield from _caveats(f"{name}: " if len(groups) > 1 else "", group)
    if battles:
        yield Footnote(
            "switch: of turns, those spent switching. twice: of switches, those right after "
            "another."
        )


def _battle_rows(groups: Sequence[Figures], comparable: bool) -> list[Row]:
    rows: list[Row] = []
    for group in groups:
        low, high = group["win_interval"]
        name, games = str(Switches(**group["switches"])), f"{group['games']:,}"
        rows.append(_battle_row(name, group, games, f"{low:.1%} to {high:.1%}"))
        if group["paper"]:
            rows.append(_published_row(group["paper"]))
    marks = [_published_row(asdict(mark)) for mark in (paper.BEST, paper.PEOPLE) if comparable]
    return rows + [row for row in marks if row not in rows]


def _published_row(figures: Figures) -> Row:
    return _battle_row(f"  paper: {figures['player']}", figures, "", "")


def _battle_row(name: str, figures: Figures, games: str, interval: str) -> Row:
    def cell(key: str, pattern: str) -> str:
        return "" if figures.get(key) is None else format(figures[key], pattern)

    rates = (cell("switch_rate", ".1%"), cell("back_to_back_rate", ".1%"))
    means = (cell("score", ".2f"), cell("turns", ".1f"))
    return name, games, cell("win_rate", ".1%"), interval, *means, *rates


def _differences(groups: Mapping[str, Figures]) -> Iterator[Table]:
    rows = []
    for name, group in groups.items():
        if found := group["against_all"]:
            difference, low, high = (100 * x for x in (found["difference"], *found["interval"]))
            rows.append(
                (name, f"{found['pairs']:,}", f"{difference:+.1f}", f"{low:+.1f} to {high:+.1f}")
            )
    if rows:
        yield Table(("against all, same seeds", "pairs", "points of wins", "95% interval"), rows)


def _costs(groups: Mapping[str, Figures]) -> Block:
    if not any(group["billed_tokens"] for group in groups.values()):
        return Sentence("No tokens, and no cost.")
    rows = [
        (
            name,
            *(
                f"{group[key] / group['games']:,.0f}"
                for key in ("billed_tokens", "computed_tokens")
            ),
            "" if group["latency_ms"] is None else f"{group['latency_ms']:,.1f} ms",
            *(_dollars(group[key], group["games"]) for key in ("cost_usd", "list_usd")),
        )
        for name, group in groups.items()
    ]
    at_list = f"at ${LIST_USD_PER_MILLION} a million"
    return Table(("a game", "billed tokens", "computed", "latency", "GPU cost", at_list), rows)


def _dollars(total: float | None, games: int) -> str:
    return "no price" if total is None else f"${total / games:.5f}"


def _caveats(prefix: str, group: Figures) -> Iterator[Caveat]:
    for outcome, count in group["outcomes"].items():
        if outcome not in ("won", "lost"):
            yield Caveat(f"{prefix}{count:,} counted as not won: {outcome}")
    if count := group["games_with_faults"]:
        yield Caveat(f"{prefix}{count:,} met a fault; see faults in their summary.json")
    yield from caveats(group, prefix)
