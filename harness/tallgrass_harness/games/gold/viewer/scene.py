"""Reads the party, the badges and the walkthrough's goal back from the words of a logged state."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain

from msgspec import Struct, field

from tallgrass.runs.records import Line, Summary
from tallgrass_harness.games.gold.records import GoldLine, GoldSummary
from tallgrass_harness.plugins.panel import Badges, Goal, Member, Scene, read_loosely

_BADGES = 16
_BADGE = re.compile(r"badge (\d\d?)")
_LEVEL = re.compile(r", level (\d+)")
_HEALTH = re.compile(r", (?:HP (\d+)/([1-9]\d*)(?:, (\w+))?|fainted)")


class _Step(Struct):
    chapter: str = ""
    goal: str = ""
    note: str = ""


class _State(Struct):
    party: list[str] = []
    hurt: list[str] = field(default=[], name="hurt or tired")
    # In a battle, the one that fights.
    yours: str = ""
    # A battle's state does not count them.
    badges: int | None = None
    walkthrough: _Step | None = None


def read_scene(line: Line, earlier: Iterator[Line]) -> Scene:
    state = _state(line)
    counts = map(_badges_after, chain([line], earlier))
    conditions = {text.partition(",")[0]: text for text in (*state.hurt, state.yours)}
    step = state.walkthrough
    return Scene(
        badges=Badges(next((count for count in counts if count is not None), 0), _BADGES),
        party=[_member(text, conditions) for text in state.party],
        goal=Goal(step.chapter, step.goal, step.note) if step else None,
    )


def final_party(summary: Summary) -> list[Member]:
    """The party at a run's end. A summary has no health, and gives an egg the level 0."""
    members = (text.rpartition(" ") for text in summary.read_as(GoldSummary).party)
    return [Member(name, rank=f"Lv {level}" * (level != "0")) for name, _, level in members]


def _badges_after(line: Line) -> int | None:
    """The badges held, with one that this decision won. A state is from before its decision."""
    won = (_BADGE.fullmatch(news) for news in line.read_as(GoldLine).result.news)
    return max((int(found[1]) for found in won if found), default=_state(line).badges)


def _state(line: Line) -> _State:
    return read_loosely(line.request.state, _State)


def _member(text: str, conditions: Mapping[str, str]) -> Member:
    """One of the party. An egg has no level, and one that is unhurt has no condition."""
    name = text.partition(",")[0]
    if not (level := _LEVEL.search(text)):
        return Member(name)
    found = _HEALTH.search(conditions.get(name, ""))
    hp, most, status = found.groups() if found else ("1", "1", "")
    return Member(name, int(hp) / int(most) if hp else 0, f"Lv {level[1]}", status or "")
