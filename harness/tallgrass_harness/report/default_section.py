"""The section of a report for any game whose plug-in brings none."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from msgspec import Struct

from tallgrass.report.document import Block, Caveat, Heading, Row, Sentence, Table
from tallgrass.report.formats import counted, listed
from tallgrass.report.intervals import mean_interval, wilson
from tallgrass.runs.reader import StoredRun
from tallgrass_harness.plugins.section import Section
from tallgrass_harness.report import group_blocks as shared
from tallgrass_harness.report.groups import SUCCESSES, Group, Player, RunTotals, pool, usable


@dataclass(frozen=True)
class Mean:
    """The mean of one of a game's own numbers, over the games that have it."""

    games: int
    mean: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class DefaultGroup(Group):
    """Runs with the same player, versions, noise and parameters."""

    noise: float | str
    fixed_noise: float | str
    parameters: dict[str, Any]
    # Finished or won.
    finished: int
    finish_rate: float
    finish_interval: tuple[float, float]
    # Of the numbers in the summaries. A game that was interrupted is in none.
    means: dict[str, Mean]
    # Of the decisions, those in which a rule set the scorer's first choice aside.
    rule_share: float | None


class _Parameters(Struct):
    """In run.json. A game that is not registered may use the name for anything."""

    parameters: Any = {}


@dataclass(frozen=True)
class DefaultSection(Section[DefaultGroup]):
    """Outcomes, the means of the game's own numbers, decisions, tokens and cost."""

    title: str

    def groups(self, runs: Sequence[StoredRun]) -> list[DefaultGroup]:
        alike: dict[tuple[Player, str], list[StoredRun]] = defaultdict(list)
        for run in runs:
            parameters = json.dumps(_parameters(run), sort_keys=True)
            alike[Player.of(run.details.setups), parameters].append(run)
        return [_group(key[0], alike[key]) for key in sorted(alike, key=str)]

    def blocks(self, groups: Sequence[DefaultGroup]) -> Iterator[Block]:
        yield from shared.why_not_pooled(self.title, ((one, _settings(one)) for one in groups))
        for group in groups:
            yield from self._findings(group, shared.versions_line(group))
            rows = [_mean_row(name, mean) for name, mean in group.means.items()]
            yield Table(("in a game", "mean", "95% interval", "games"), rows)
            kinds, rules = group.decisions_by_kind, group.decisions_by_rule
            yield shared.shares_table(("kind", "decisions", "share"), kinds, group.decisions)
            yield shared.shares_table(
                ("set aside by", "decisions", "share"), rules, group.decisions
            )

    def brief_blocks(self, groups: Sequence[DefaultGroup]) -> Iterator[Block]:
        for group in groups:
            yield from self._findings(group, with_means=True)
        yield shared.INTERVAL_NOTE

    def _findings(
        self, group: DefaultGroup, *details: str, with_means: bool = False
    ) -> Iterator[Block]:
        yield Heading(f"{group.player} in {self.title}", [listed(_settings(group)), *details])
        yield shared.share_sentence(_verb(group), group.finished, group.games)
        if group.outcomes.keys() - SUCCESSES:
            outcomes = (f"{count:,} {name}" for name, count in group.outcomes.items())
            yield Sentence(f"Outcomes: {', '.join(outcomes)}.")
        mean = f"A game took {counted(group.decisions / group.games, 'decision')} on average"
        means = listed({_words(name): _figure(one.mean) for name, one in group.means.items()})
        yield Sentence(f"{mean}, and ended with {means}." if with_means and means else f"{mean}.")
        if group.rule_share:
            yield Sentence(f"Rules set the first choice aside in {group.rule_share:.1%} of them.")
        yield shared.cost_sentence(group)
        if group.crashed:
            yield Caveat(f"{group.crashed:,} crashed; see reason in their summary.json")
        if group.without_summary:
            yield Caveat(f"{group.without_summary:,} killed or still being played")
        yield from shared.group_caveats(group)


def _parameters(run: StoredRun) -> dict[str, Any]:
    stored = run.details.read_as(_Parameters).parameters
    return stored if isinstance(stored, dict) else {"parameters": stored}


def _group(player: Player, runs: Sequence[StoredRun]) -> DefaultGroup:
    group = pool(player, [RunTotals.read(run) for run in runs])
    finished = sum(run.outcome in SUCCESSES for run in runs)
    numbers: dict[str, list[float]] = defaultdict(list)
    for run in runs:
        if run.summary and run.outcome != "interrupted":
            for name, value in usable(run.summary.numbers).items():
                numbers[name].append(value)
    set_aside = sum(group.decisions_by_rule.values())
    return DefaultGroup(
        **vars(group),
        noise=player.noise,
        fixed_noise=player.fixed_noise,
        parameters=_parameters(runs[0]),
        finished=finished,
        finish_rate=finished / len(runs),
        finish_interval=wilson(finished, len(runs)),
        means={name: Mean(len(xs), fmean(xs), mean_interval(xs)) for name, xs in numbers.items()},
        rule_share=set_aside / group.decisions if group.decisions else None,
    )


def _settings(group: DefaultGroup) -> dict[str, object]:
    return shared.noises(group.noise, group.fixed_noise) | group.parameters


def _verb(group: DefaultGroup) -> str:
    """The word for success that suits the outcomes that the game gave."""
    if not group.outcomes.keys() & {"won", "lost", "tied"}:
        return "Finished"
    return "Finished or won" if "finished" in group.outcomes else "Won"


def _mean_row(name: str, mean: Mean) -> Row:
    interval = " to ".join(map(_figure, mean.interval or ()))
    return _words(name), _figure(mean.mean), interval or "-", f"{mean.games:,}"


def _words(name: str) -> str:
    return name.replace("_", " ")


def _figure(value: float) -> str:
    """A number of unknown scale, with at least three digits where it has them.

    >>> [_figure(value) for value in (12345.6, 7.256, 3, 0.000123456)]
    ['12,346', '7.26', '3', '0.000123']
    """
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
