"""Which exits are marked as the way somewhere, in the made-up game."""

import pytest

from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.world import BEDROOM, CAVE_IS_OPEN, MOOR, TOWN, WALKTHROUGH

TO_THE_CAVE = WALKTHROUGH.replace(
    'place = "FERNWICK home"\ndo = ["Talk to the old man"]\ndone.party_has = "FERN"',
    'place = "OWL CAVE area"\ndone.at = "OWL CAVE area"',
)
WEST, EAST = "Go west to FERNWICK", "Go east to GREY MOOR"


def test_the_exit_that_starts_the_way_says_where_to_what_for_and_how_far(start):
    player, _ = start(place=MOOR, tile=(1, 1))
    assert player.options[WEST] == "the way to FERNWICK home (for the goal, 2 exits away)"
    assert list(player.game.next().request().questions) == ["action"]


@pytest.mark.parametrize(("hp", "ways"), [(20, []), (19, [WEST])])
def test_the_way_to_a_nurse_is_marked_only_for_a_party_that_is_worn(start, hp, ways):
    assert start(place=MOOR, tile=(1, 1), party=[Mon(hp=hp)])[0].ways_for("a nurse") == ways


@pytest.mark.parametrize(("flags", "is_open"), [(set(), False), ({CAVE_IS_OPEN}, True)])
def test_a_goal_behind_a_shut_door_is_approached_as_far_as_can_be(start, flags, is_open):
    player, _ = start(TO_THE_CAVE, flags=flags)
    assert "OWL CAVE area (for the goal, 3 exits away)" in player.options["Go to FERNWICK"]
    player.take("Go to FERNWICK")
    assert player.ways_for("the goal") == [EAST]
    player.take(EAST)
    assert player.ways_for("the goal") == ["Go to OWL CAVE area"] * is_open
    assert ("no way leads from here to" in player.facts) != is_open


def test_where_no_way_leads_on_the_state_says_so(start):
    player, _ = start(place=BEDROOM, tile=(1, 1), party=[Mon(hp=3)])
    goal, nurse = player.facts["no way leads from here to"]
    assert ("goal" in goal, "nurse" in nurse) == (True, True)


def test_where_flying_is_shorter_the_way_on_foot_is_marked_too(start, monkeypatch):
    # The made-up world is too small for a flight to save any time.
    monkeypatch.setattr("tallgrass_harness.games.gold.situations.menu_options._FLIGHT", 1)
    flier = {"party": [Mon(moves=(FieldMove.FLY,))], "badges": set(range(1, 8))}
    known = {"flags": {CAVE_IS_OPEN}, "ram": {"wVisitedSpawns": 0b10}}
    player, _ = start(TO_THE_CAVE, place=TOWN, tile=(1, 1), **flier, **known)
    assert player.ways_for("the goal") == [EAST, "Fly to GREY MOOR"]
    assert "without flying" in player.options[EAST]
