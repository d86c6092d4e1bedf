"""Showdown's own fields in a run folder, as types. Reading them needs no simulator."""

from typing import Literal

from msgspec import Struct

from tallgrass_harness.games.showdown.switches import Switches


class ShowdownDetails(Struct, frozen=True):
    """In run.json."""

    format: str
    opponent: str
    switches: Switches
    # Only in a battle against a person.
    server: str | None = None
    user: str = ""
    room: str = ""
    # In a batch's plan, which has no room: how each battle is to be found.
    mode: Literal["challenge", "accept", "ladder"] | None = None


class Result(Struct, frozen=True):
    """What came of a choice."""

    failure: str | None = None
    # Up to the next decision.
    events: list[str] = []


class ShowdownLine(Struct, frozen=True):
    """In a line of decisions.jsonl."""

    result: Result


class ShowdownSummary(Struct, frozen=True):
    """In summary.json. That of a battle that crashed may have none of these."""

    score: int | None = None
    turns: int | None = None
    switch_turns: int | None = None
    back_to_back_switches: int | None = None
    faults: list[str] = []
