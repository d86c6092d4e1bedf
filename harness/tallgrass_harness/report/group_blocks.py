"""Sentences and tables about a group of runs, which any game's section can use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tallgrass.cost.money import LIST_USD_PER_MILLION, dollars
from tallgrass.report.document import Caveat, Footnote, Sentence, Table
from tallgrass.report.formats import listed
from tallgrass.report.intervals import wilson
from tallgrass_harness.report.groups import NO_MODEL, Group

AT_LIST_PRICE = f"at ${LIST_USD_PER_MILLION} a million"
INTERVAL_NOTE = Footnote("95% interval: where the figure for very many games most likely lies.")
NO_TOKENS = Sentence("No tokens and no cost, since no model played.")


def share_sentence(verb: str, count: int, games: int) -> Sentence:
    """How many games went well, with the interval of that share.

    >>> share_sentence("Won", 2, 5).text
    'Won 2 of 5: 40% (95% interval 12% to 77%).'
    """
    low, high = wilson(count, games)
    interval = f"95% interval {low:.0%} to {high:.0%}"
    return Sentence(f"{verb} {count:,} of {games:,}: {count / games:.0%} ({interval}).")


def cost_sentence(group: Group) -> Sentence:
    """The tokens and the cost of a mean game."""
    if not group.billed_tokens:
        return NO_TOKENS if group.player.endswith(NO_MODEL) else Sentence("No tokens billed.")
    costs = f"{dollars(group.list_usd / group.games)} {AT_LIST_PRICE}"
    if group.cost_usd is not None:
        costs = f"{dollars(group.cost_usd / group.games)} of GPU time, or {costs}"
    return Sentence(f"A game took {group.billed_tokens / group.games:,.0f} billed tokens: {costs}.")


def shares_table(columns: Sequence[str], counts: Mapping[str, int], whole: int) -> Table:
    """A row for each count, with its share of the whole."""
    rows = [(name, f"{n:,}", f"{n / whole:.1%}") for name, n in counts.items() if whole]
    return Table(columns, rows)


def versions_line(group: Group) -> str:
    """The versions of all that played, for a heading."""
    return listed({**group.versions, "model revision": group.model_revision})


def why_not_pooled(
    title: str, groups: Iterable[tuple[Group, Mapping[str, object]]]
) -> Iterator[Caveat]:
    """Name what a game's groups differ in, if there are several. Each comes with its settings."""
    described = [
        {"player": group.player, "model revision": group.model_revision}
        | {f"{name} version": value for name, value in group.versions.items()}
        | dict(settings)
        for group, settings in groups
    ]
    names = dict.fromkeys(name for one in described for name in one)
    if differing := [name for name in names if len({str(d.get(name)) for d in described}) > 1]:
        yield Caveat(
            f"These games of {title} are not pooled, but kept in {len(described)} groups, since "
            f"they differ in: {', '.join(differing)}."
        )


def group_caveats(group: Group, prefix: str = "") -> Iterator[Caveat]:
    """Warnings of runs that were resumed, or that repeat a seed."""
    if group.resumed:
        yield Caveat(f"{prefix}{group.resumed:,} resumed")
    yield from seed_caveats(group.repeated_seeds, prefix)


def seed_caveats(repeated: int, prefix: str = "") -> Iterator[Caveat]:
    if repeated:
        yield Caveat(f"{prefix}{repeated:,} repeat a seed, so these are not independent games")


def noises(noise: float | str | None, fixed_noise: float | str | None) -> dict[str, object]:
    """Both kinds of noise, as settings to list. One that is off has no value."""
    return {"noise": noise or None, "fixed noise": fixed_noise or None}
