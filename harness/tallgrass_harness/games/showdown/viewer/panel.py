"""Showdown's panel: both sides' teams, read back from the words of a logged state."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from tallgrass.runs.records import Details, Line, Summary
from tallgrass_harness.games.showdown.records import ShowdownDetails, ShowdownLine
from tallgrass_harness.games.showdown.viewer.final_sides import side_after
from tallgrass_harness.plugins.panel import (
    Clip,
    Entry,
    Mark,
    Member,
    Panel,
    Row,
    Scene,
    Side,
    read_loosely,
)

_HEALTH = re.compile(r"HP (\d+)%(?:, (.*))?")
_UNSEEN = "not seen yet"
_KNOCK_OUT, _LOST = "knock-out", "lost"


class _Profile(Struct, frozen=True):
    """A Pokémon in play. One that has fainted has none."""

    name: str = ""
    level: int | None = None
    types: str = ""


class _State(Struct, rename=lambda name: name.replace("_", " ")):
    turn: int | None = None
    your_team: dict[str, str] = {}
    yours: _Profile = _Profile()
    yours_now: str = ""
    your_bench: dict[str, str | int] = {}
    on_your_side: str = ""
    opponent: _Profile = _Profile()
    opponent_now: str = ""
    their_bench: dict[str, str | int] = {}
    on_their_side: str = ""


class ShowdownPanel(Panel[Entry]):
    """Shows battles, and marks each Pokémon that faints."""

    marks = (
        Mark("Knock-outs", "k", "One of the opponent's Pokémon fainted.", _KNOCK_OUT, "good"),
        Mark("Losses", "l", "One of the player's Pokémon fainted.", _LOST, "bad"),
    )

    def opponent(self, details: Details) -> str:
        return details.read_as(ShowdownDetails).opponent

    def entry(self, line: Line) -> Entry:
        result, turn = line.read_as(ShowdownLine).result, _state(line).turn
        failure = [f"Failed: {result.failure}"] if result.failure else []
        place = "" if turn is None else f"turn {turn}"
        return Entry(place, [*result.events, *failure], _faints(result.events))

    def scene(self, line: Line, earlier: Iterator[Line]) -> Scene:
        state = _state(line)
        # If the player's has fainted, it is the one that is not on the bench.
        fielded = next((name for name in state.your_team if name not in state.your_bench), "")
        theirs = _active(state.opponent, state.opponent_now)
        ours = _active(state.yours, state.yours_now, fielded)
        return Scene(
            sides=[
                _side("Opponent", theirs, state.their_bench, state.on_their_side),
                _side("Player", ours, state.your_bench, state.on_your_side),
            ]
        )

    def final_scene(self, before: Scene, line: Line, summary: Summary) -> Scene:
        events, (theirs, ours) = line.read_as(ShowdownLine).result.events, before.sides
        return Scene([side_after(theirs, "their", events), side_after(ours, "your", events)])

    def highlights(self, rows: Sequence[Row[Entry]]) -> Iterator[Clip]:
        for row in rows:
            if news := row.entry.news:
                caption = "A knock-out" if _KNOCK_OUT in news else "One is lost"
                yield Clip(row.start, row.end, caption)


def _state(line: Line) -> _State:
    return read_loosely(line.request.state, _State)


def _faints(events: Sequence[str]) -> list[str]:
    clauses = (clause for event in events for clause in event.replace(": ", ", ").split(", "))
    sides = {clause.split()[0].lower() for clause in clauses if clause.endswith(" fainted")}
    return [news for side, news in (("their", _KNOCK_OUT), ("your", _LOST)) if side in sides]


def _side(title: str, active: Member | None, bench: Mapping[str, str | int], note: str) -> Side:
    seen = [_member(name, text) for name, text in bench.items() if isinstance(text, str)]
    unseen = bench.get(_UNSEEN)
    return Side(title, active, seen, unseen if isinstance(unseen, int) else 0, note)


def _active(profile: _Profile, condition: str, name: str = "") -> Member | None:
    if not condition:
        return None
    rank = f"Lv {profile.level}" if profile.level else ""
    return _member(profile.name or name, condition, rank, profile.types)


def _member(name: str, condition: str, rank: str = "", types: str = "") -> Member:
    found = _HEALTH.search(condition)
    percent, status = found.groups() if found else ("0", "")
    return Member(name, int(percent) / 100, rank, " · ".join(filter(None, [types, status])))
