"""The figures of an experiment, put into words and tables."""

from collections.abc import Iterator

from tallgrass._cli.table import Row
from tallgrass_harness.report.blocks import (
    Block,
    Card,
    Caveat,
    Figures,
    Footnote,
    Heading,
    Sentence,
    Table,
    cell,
    listed,
)
from tallgrass_harness.report.experiment_figures import FEWEST_PAIRS, VARIANTS
from tallgrass_harness.report.pooling import caveats

# Each measure's name, and how it is written.
_ROWS = {
    "finished": ("finished", ".0%"),
    "decisions": ("decisions", ",.1f"),
    "game_hours": ("game-hours", ".2f"),
    "battles_lost": ("battles lost", ".2f"),
    "billed_tokens": ("billed tokens", ",.0f"),
    "cost_usd": ("GPU cost, $", ".4f"),
}


def experiment_blocks(experiment: Figures) -> Iterator[Block]:
    differences, pairs = experiment["differences"], experiment["pairs"]
    saves = f"{len(pairs):,} save{'s' * (len(pairs) != 1)}"
    yield Heading(experiment["id"], [f"from {saves}, until {' or '.join(experiment['until'])}"])
    yield Sentence(_verdict(experiment))
    yield from _caveats(experiment)
    yield Card("Variants", {v.upper(): _described(experiment["variants"][v]) for v in VARIANTS})
    if rows := [_row(*_ROWS[name], found) for name, found in differences.items() if found]:
        yield Table(("", "B - A", "95% interval", "A", "B", "pairs"), rows)
    if differences["decisions"] and not differences["billed_tokens"]:
        yield Sentence("Tokens and cost are not compared: a local player is no model.")
    columns = ("seed", "A", "B", "save", "decisions A", "B", "lost A", "B")
    yield Table(columns, [_pair(pair) for pair in pairs], labels=3)
    yield Footnote(
        "All is counted from the save. Means are over the pairs in which both games finished."
    )


def _verdict(experiment: Figures) -> str:
    finished, decisions = (experiment["differences"][name] for name in ("finished", "decisions"))
    if better := experiment["better"]:
        if experiment["better_by"] == "finished":
            return f"{better.upper()} is better: it reaches the goal more often."
        fewer = abs(decisions["difference"])
        return f"{better.upper()} is better: it reaches the goal in {fewer:,.1f} fewer decisions."
    if not finished or finished["pairs"] < FEWEST_PAIRS:
        return f"No verdict: that takes at least {FEWEST_PAIRS} pairs, played to their end."
    if not decisions or decisions["pairs"] < FEWEST_PAIRS:
        return (
            "No clear difference in finishing, and too few pairs in which both finished to compare "
            "their decisions."
        )
    return "No clear difference: nothing here shows that B is better than A, or worse."


def _caveats(experiment: Figures) -> Iterator[Caveat]:
    if count := experiment["unplayed_pairs"]:
        yield Caveat(f"{count:,} of the pairs are left out, since a game is interrupted or missing")
    for name, ways in experiment["variants"].items():
        if len(ways) > 1 or ", then " in str(ways):
            yield Caveat(f"{name.upper()} was not played in the same way throughout")
    yield from caveats(experiment)


def _described(ways: list[Figures]) -> str:
    def described(way: Figures) -> str:
        digest = way["versions"].get("walkthrough")
        rest = {"walkthrough": f"{way['walkthrough']} ({digest})", "rules": way["rules"]}
        return f"{way['player']}, {listed(rest | {'noise': way['noise']})}"

    return "; or ".join(map(described, ways)) or "not played"


def _row(name: str, pattern: str, found: Figures) -> Row:
    interval = " to ".join(format(end, f"+{pattern}") for end in found["interval"] or ())
    means = (format(found[variant], pattern) for variant in VARIANTS)
    difference = format(found["difference"], f"+{pattern}")
    return name, difference, interval or "-", *means, f"{found['pairs']:,}"


def _pair(pair: Figures) -> Row:
    games = [pair[variant] or {} for variant in VARIANTS]
    figures = (cell(game.get(name)) for name in ("decisions", "battles_lost") for game in games)
    outcomes = (game.get("outcome", "missing") for game in games)
    return str(pair["seed"]), *outcomes, f"{pair['after']:,}", *figures
