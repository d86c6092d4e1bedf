"""Going round in circles in the made-up game, and what the loop rule does about it."""

import pytest

from benchmarks.habits import Habit
from tallgrass_harness.games.gold.loops.repeats import TOLD
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.players.rules import ReferencePlayer
from tallgrass_harness.plugins.registry import Plugins
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.world import CAVE, CHARM, MOOR, NET, TOWN, WISP
from tests.support.runs import play

GOLD = Plugins().installed["gold"]
WAIT, GRASS = "Wait a moment", "Walk in the tall grass"
IN_GRASS = {"place": MOOR, "tile": (1, 2)}
# Each has how the game begins, the way into the loop, and the loop, whose first option is wrong.
LOOPS = {
    "on a map": ({}, [], [WAIT]),
    "talking": ({}, [], ["Talk to the old man"]),
    "across maps": (
        {"place": TOWN, "tile": (7, 1)},
        ["Go east", "Go west"],
        ["Go east to GREY MOOR", "Go west"],
    ),
    "opening a menu": ({"items": {CHARM: 1}}, [], ["Open the bag", "Close it"]),
    "in a shop": ({}, ["Talk to the clerk", "BUY"], ["Buy TONIC", "Go back"]),
    "at a question": ({}, ["Talk to the nurse"], ["NO", "Talk to the nurse"]),
    "in a battle": (IN_GRASS, [GRASS], ["Use STARE"]),
    "with an attack of no effect": (IN_GRASS | {"wild": Mon(WISP)}, [GRASS], ["Use POKE"]),
}


def take(player, labels):
    for label in labels:
        player.take(label)


def standing(player, label):
    if player.game.next().set_aside.get(label) == "loop":
        return "set aside"
    return "told" if label in player.facts.get(TOLD, "") else "free"


@pytest.mark.parametrize(("state", "way_in", "loop"), LOOPS.values(), ids=LOOPS)
def test_a_repeat_is_told_first_and_set_aside_only_if_that_does_not_help(
    start, state, way_in, loop
):
    player, _ = start(party=[Mon()], harm=0, **state)
    take(player, way_in)
    seen = [standing(player, loop[0])]
    while seen[-1] != "set aside" and len(seen) < 8:
        take(player, loop)
        seen.append(standing(player, loop[0]))
    assert list(dict.fromkeys(seen)) == ["free", "told", "set aside"]
    assert seen[:2] == ["free", "free"]
    assert list(player.game.next().set_aside) == loop[:1]


@pytest.mark.parametrize(
    "progress", [["Talk to the old man"], ["Go to FERNWICK", "Go to FERNWICK home"]]
)
def test_after_a_new_step_or_place_nothing_is_a_repeat(start, progress):
    player, _ = start()
    take(player, [WAIT] * 3)
    assert standing(player, WAIT) == "set aside"
    take(player, progress)
    assert standing(player, WAIT) == "free"


def test_a_repeat_in_one_place_is_none_in_another(start):
    player, _ = start()
    take(player, ["Go to FERNWICK", "Go to FERNWICK home", *[WAIT] * 3, "Go to FERNWICK"])
    assert standing(player, WAIT) == "free"
    player.take("Go to FERNWICK home")
    assert standing(player, WAIT) == "set aside"


def test_without_rules_a_repeat_is_neither_told_nor_set_aside(start):
    player, _ = start(settings={"rules": False})
    take(player, [WAIT] * 6)
    assert standing(player, WAIT) == "free"


def test_training_that_is_advised_is_no_loop(start):
    player, state = start(party=[Mon(level=1)], balls={NET: 2}, harm=0, **IN_GRASS)
    for label in [GRASS, "Use POKE", "Use POKE"] * 5:
        assert standing(player, label) == "free"
        player.take(label)
    assert state.party[0].level == 6


def test_with_a_boulder_moved_it_is_another_situation(start):
    party = [Mon(moves=(FieldMove.STRENGTH,))]
    player, _ = start(place=CAVE, tile=(1, 2), party=party, badges=set(range(1, 8)))
    before = player.game.next().situation
    player.take(WAIT)
    assert player.game.next().situation == before
    player.take("Push the boulder at (2, 1) east")
    assert player.game.next().situation != before


@pytest.mark.parametrize(
    ("start_of_label", "is_always"),
    [
        *((start, True) for start in ("Wait", "Talk", "Go ", "Examine", "Use STARE", "Run")),
        *((start, False) for start in ("Go ", "Talk", "Use POKE", "Buy")),
    ],
)
def test_a_player_with_a_steady_habit_still_wins_and_each_override_is_counted(
    new_game, tmp_path, start_of_label, is_always
):
    habit, game = Habit(ReferencePlayer(0), start_of_label, is_always), new_game(until="badges=1")
    _, lines, summary = play(tmp_path, game, habit, plugin=GOLD, max_decisions=600)
    assert summary["outcome"] == "finished"
    overruled = [line for line in lines if line["taken"] != line["answers"]["action"]["choice"]]
    assert overruled == [line for line in lines if line["rule"]]
    assert summary["decisions_by_rule"] == {"loop": len(overruled)}
