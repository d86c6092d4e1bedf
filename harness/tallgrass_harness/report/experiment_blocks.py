"""The figures of an experiment, in sentences and tables."""

from collections.abc import Iterator, Sequence

from tallgrass.report.document import Block, Card, Caveat, Footnote, Heading, Row, Sentence, Table
from tallgrass.report.formats import counted, listed, number
from tallgrass_harness.report.experiment_figures import (
    FEWEST_PAIRS,
    VARIANTS,
    Difference,
    Experiment,
    Pair,
    Variant,
)
from tallgrass_harness.report.group_blocks import noises, seed_caveats
from tallgrass_harness.report.groups import THEN

# The name and the format of each measure that every game has.
_FORMATS = {
    "finished": ("finished", ".0%"),
    "decisions": ("decisions", ",.1f"),
    "billed_tokens": ("billed tokens", ",.0f"),
    "cost_usd": ("GPU cost, $", ".4f"),
}


def experiment_blocks(experiment: Experiment) -> Iterator[Block]:
    differences, pairs, is_race = experiment.differences, experiment.pairs, experiment.rules.is_race
    own_measures = [name for name in differences if name not in _FORMATS]
    formats = {name: (name.replace("_", " "), ",.2f") for name in own_measures}
    formats |= {**_FORMATS, **experiment.rules.measure_formats}
    formats["finished"] = "finished" if is_race else "finished or won", ".0%"

    starts, goals = counted(len(pairs), "start"), " or ".join(experiment.until)
    yield Heading(experiment.id, [f"from {starts}, until {goals}"])
    yield Sentence(_verdict(experiment))
    for name in [] if is_race else own_measures:
        # Only the game's author knows whether more is better.
        if (found := differences[name]) and found.sign:
            label, pattern = formats[name]
            way, amount = "higher" if found.sign > 0 else "lower", abs(found.difference)
            yield Sentence(f"With B, the mean of {label} is {way} by {amount:{pattern}}.")
    yield from _caveats(experiment)
    described = {v.upper(): "; or ".join(map(_described, experiment.variants[v])) for v in VARIANTS}
    yield Card("Variants", {name: text or "not played" for name, text in described.items()})
    rows = [_row(*formats[name], found) for name, found in differences.items() if found]
    yield Table(("", "B - A", "95% interval", "A", "B", "pairs"), rows)
    if differences["decisions"] and not differences["billed_tokens"]:
        yield Sentence("Tokens and cost are compared only if a model played both.")
    shown = ["decisions", *own_measures[:1]]
    figures = (title for name in shown for title in (f"{formats[name][0]} A", "B"))
    yield Table(("seed", "A", "B", "start", *figures), [_pair(p, shown) for p in pairs], labels=3)
    over = " Means are over the pairs in which both games finished." * is_race
    yield Footnote(f"Decisions, tokens and cost are counted from the start.{over}")


def _verdict(experiment: Experiment) -> str:
    finished, decisions = experiment.differences["finished"], experiment.differences["decisions"]
    if better := experiment.better:
        if decisions and experiment.better_by == "decisions":
            fewer = f"{abs(decisions.difference):,.1f} fewer decisions"
            return f"{better.upper()} is better: it reaches the goal in {fewer}."
        return f"{better.upper()} is better: it reaches the goal more often."
    if not finished or finished.pairs < FEWEST_PAIRS:
        return f"No verdict: that takes at least {FEWEST_PAIRS} pairs, played to their end."
    if not experiment.rules.is_race:
        return "No clear difference in how often they finish or win."
    if not decisions or decisions.pairs < FEWEST_PAIRS:
        return (
            "No clear difference in finishing, and too few pairs in which both finished to compare "
            "their decisions."
        )
    return "No clear difference: nothing here shows that B is better than A, or worse."


def _caveats(experiment: Experiment) -> Iterator[Caveat]:
    if count := experiment.unplayed_pairs:
        yield Caveat(f"{count:,} of the pairs are left out, since a game is interrupted or missing")
    for name, variants in experiment.variants.items():
        texts = (text for one in variants for text in (one.player, *one.versions.values()))
        if len(variants) > 1 or any(THEN in text for text in texts):
            yield Caveat(f"{name.upper()} was not played in the same way throughout")
    yield from seed_caveats(experiment.repeated_seeds)


def _described(variant: Variant) -> str:
    # A version that has a setting's name tells apart two values that read the same.
    settings = {
        name: f"{value} ({variant.versions[name]})" if name in variant.versions else value
        for name, value in variant.settings.items()
    }
    texts = variant.player, listed(settings), listed(noises(variant.noise, variant.fixed_noise))
    return ", ".join(filter(None, texts))


def _row(name: str, pattern: str, found: Difference) -> Row:
    interval = " to ".join(f"{end:+{pattern}}" for end in found.interval or ())
    means = (format(mean, pattern) for mean in (found.a, found.b))
    return name, f"{found.difference:+{pattern}}", interval or "-", *means, f"{found.pairs:,}"


def _pair(pair: Pair, measures: Sequence[str]) -> Row:
    games = [pair.games.get(variant) for variant in VARIANTS]
    outcomes = (game.outcome if game else "missing" for game in games)
    figures = (number(g.measures.get(name) if g else None) for name in measures for g in games)
    return str(pair.seed), *outcomes, f"{pair.after:,}", *figures
