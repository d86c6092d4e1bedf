"""A report as text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby

from tallgrass._cli.console import printable, results
from tallgrass._cli.table import Row, print_table
from tallgrass._cost.money import LIST_USD_PER_MILLION
from tallgrass_harness.report import paper
from tallgrass_harness.report.figures import Figures
from tallgrass_harness.showdown.switches import Switches

_BATTLE_COLUMNS = ("switches", "games", "wins", "95% interval", "score", "turns", "switch", "twice")


def print_report(report: Mapping[str, Sequence[Figures]]) -> None:
    settings = groupby(
        report["showdown"], lambda g: (g["player"], g["opponent"], g["format"], g["versions"])
    )
    for (player, opponent, format_name, versions), members in settings:
        groups = list(members)
        _heading(f"{player} against {opponent}, {format_name.replace('@@@', ' with ')}", versions)
        comparable = (format_name, opponent) == (paper.FORMAT, paper.OPPONENT)
        print_table(_BATTLE_COLUMNS, _battle_rows(groups, comparable))
        named = {str(Switches(**group["switches"])): group for group in groups}
        _differences(named)
        _costs(named)
        for name, group in named.items():
            _notes(f"{name}: " if len(groups) > 1 else "", group)
    if report["showdown"]:
        results.print(
            "\nswitch: of turns, those spent switching. twice: of switches, those right after "
            "another.",
            style="dim",
        )
    for group in report["gold"]:
        _heading(f"{group['player']} in Gold", group["versions"])
        outcomes = ", ".join(f"{count:,} {name}" for name, count in group["outcomes"].items())
        numbers = (f"{group['median_badges']:g}", f"{group['decisions'] / group['games']:,.0f}")
        row = (outcomes, f"{group['games']:,}", *numbers)
        print_table(("outcomes", "games", "median badges", "mean decisions"), [row])
        _costs({"": group})
        _notes("", group)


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


def _differences(groups: Mapping[str, Figures]) -> None:
    rows = []
    for name, group in groups.items():
        if found := group["against_all"]:
            difference, low, high = (100 * x for x in (found["difference"], *found["interval"]))
            rows.append(
                (name, f"{found['pairs']:,}", f"{difference:+.1f}", f"{low:+.1f} to {high:+.1f}")
            )
    if rows:
        results.print()
        print_table(("against all, same seeds", "pairs", "points of wins", "95% interval"), rows)


def _costs(groups: Mapping[str, Figures]) -> None:
    if not any(group["billed_tokens"] for group in groups.values()):
        results.print("  No tokens, and no cost.")
        return
    rows = [
        (
            name,
            *(
                f"{group[key] / group['games']:,.0f}"
                for key in ("billed_tokens", "computed_tokens")
            ),
            *(_dollars(group[key], group["games"]) for key in ("cost_usd", "list_usd")),
        )
        for name, group in groups.items()
    ]
    results.print()
    listed = f"at ${LIST_USD_PER_MILLION} a million"
    print_table(("a game", "billed tokens", "computed", "GPU cost", listed), rows)


def _dollars(total: float | None, games: int) -> str:
    return "no price" if total is None else f"${total / games:.5f}"


def _notes(prefix: str, group: Figures) -> None:
    for note in _caveats(group):
        results.print(f"  {prefix}{note}", style="yellow")


def _caveats(group: Figures) -> Iterator[str]:
    if "wins" in group:
        for outcome, count in group["outcomes"].items():
            if outcome not in ("won", "lost"):
                yield f"{count:,} counted as not won: {printable(outcome)}"
        if group["games_with_faults"]:
            yield f"{group['games_with_faults']:,} met a fault; see faults in their summary.json"
    if group["resumed"]:
        yield f"{group['resumed']:,} resumed"
    if group["repeated_seeds"]:
        yield f"{group['repeated_seeds']:,} repeat a seed, so these are not independent games"


def _heading(title: str, versions: Mapping[str, str]) -> None:
    results.print(f"\n{printable(title)}", style="bold")
    results.print(printable(", ".join(f"{k} {v}" for k, v in versions.items())), style="dim")
