"""Where the walkthrough puts a person who has played in an order of their own."""

from pathlib import Path

import pytest

from tallgrass_harness.games.gold.advice.current import find_advice
from tallgrass_harness.games.gold.advice.from_save import SavedGame, with_steps_owed
from tallgrass_harness.games.gold.cartridge.tables import MoveData
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import Machine, Observation, Pokemon
from tallgrass_harness.games.gold.world.maps import MapId
from tallgrass_walkthrough.schema import BADGES, Chapter, Done, Source, Step, Walkthrough

SOURCE, HM01 = Source(Path(), 1, ()), 50
EVENTS = {"twin 1": 1, "twin 2": 2, "gift": 3, "guard is away": 1700}


def step(goal, more=(), **done):
    return Step(goal, SOURCE, goal, Done(**done), **dict(more))


CHAPTERS = (
    (step("rod", item=("ROD",)), step("gift", event=("gift",)), step("gym 1", badge=BADGES[:1])),
    (
        step("shop", item=("NET x5",), money_under=1),
        step("fish", {"catch": ("CARP",), "do": ("Fish with ROD",)}, owns=("CARP",)),
        step("twin 1", event=("twin 1",)),
        step("twin 2", event=("twin 2",)),
        step("machine", item=("HM01",)),
        step("teach", knows=("CUT",)),
        step("gym 2", badge=BADGES[1:2]),
    ),
    (
        step("port", entered=("PORT",)),
        step("guard", event=("guard is away",)),
        step("gym 3", badge=BADGES[2:3]),
        step("gym 4", badge=BADGES[3:4]),
    ),
)
WALKTHROUGH = Walkthrough(tuple(Chapter(SOURCE, "", steps) for steps in CHAPTERS), EVENTS)


def steps_due(badges, events=(), has_machine=False, can_learn=False, entered=()):
    """In the order in which they come."""
    seen = Observation(
        Wait.STEP,
        MapId(1, 1),
        sum(1 << number - 1 for number in badges),
        money=100,
        bag={},
        party=(Pokemon("FERN", machines=frozenset([HM01] * can_learn)),),
        machines=(Machine(HM01, "HM01", MoveData("CUT", "NORMAL", 50)),) * has_machine,
        flags=sum(1 << EVENTS[event] for event in events).to_bytes(256, "little"),
    )
    history = History(passed=SavedGame(WALKTHROUGH, seen, list(entered), {"CUT": HM01}).passed())
    due = []
    while advice := find_advice(with_steps_owed(WALKTHROUGH), seen, "", history):
        due.append(advice.step.id)
        history.passed.append(advice.step.id)
    return ", ".join(due)


TWINS = ["twin 1", "twin 2"]
CASES = {
    "errands are dropped, and the story is not": (
        {"badges": [1], "events": ["twin 2"], "can_learn": True},
        "twin 1, machine, teach, gym 2, port, guard, gym 3, gym 4",
    ),
    "a catch and its rod stay if nobody can learn the move": (
        {"badges": [1], "events": TWINS},
        "rod, fish, machine, teach, gym 2, port, guard, gym 3, gym 4",
    ),
    "a machine that was left behind is fetched": (
        {"badges": [1, 2], "events": ["twin 1"], "can_learn": True, "entered": ["PORT"]},
        "twin 2, machine, teach, guard, gym 3, gym 4",
    ),
    "a move that nobody can learn bars no way, and a flag that hides someone proves nothing": (
        {"badges": [1, 2], "events": [*TWINS, "guard is away"], "has_machine": True},
        "port, gym 3, gym 4",
    ),
    "a badge that was left out is owed": (
        {"badges": [1, 2, 4], "events": TWINS, "has_machine": True},
        "guard, gym 3",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_steps_that_are_due(case):
    save, due = CASES[case]
    assert steps_due(**save) == due
