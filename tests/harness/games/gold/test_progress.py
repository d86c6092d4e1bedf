"""What counts as progress in the made-up game, and what happens to a game that makes none."""

import pytest

from tallgrass_harness.game import Outcome
from tallgrass_harness.games.gold import game as gold
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.world import MOOR, NET, TOWN, WALKTHROUGH

WAIT = "Wait a moment"


def is_over(player):
    return isinstance(player.game.next(), Outcome)


def test_a_game_without_progress_ends_as_stuck_with_its_goal_and_what_it_repeated(start):
    player, _ = start(settings={"stuck_after": 4})
    for label in ("Talk to the old man", WAIT, "Examine the bookshelf", WAIT, WAIT):
        player.take(label)
    assert player.game.next() == Outcome(
        "stuck",
        "4 decisions without progress on “Buy two nets.”; "
        "it kept choosing Wait a moment (3 times), Examine the bookshelf (once)",
    )


@pytest.mark.parametrize(
    ("label", "is_progress"),
    [("Go east", True), ("Examine the ball", True), ("Read the sign", False)],
)
def test_a_new_place_or_a_thing_found_gives_a_game_more_time(start, label, is_progress):
    cutter = {"party": [Mon(moves=(FieldMove.CUT,))], "badges": set(range(1, 8))}
    player, _ = start(settings={"stuck_after": 2}, place=TOWN, tile=(1, 1), **cutter)
    player.take(WAIT)
    player.take(label)
    assert is_over(player) != is_progress


def test_a_game_that_keeps_gaining_levels_on_one_step_is_never_ended(start):
    player, _ = start(settings={"stuck_after": 3}, place=MOOR, tile=(1, 2), party=[Mon()], harm=0)
    for label in ["Walk in the tall grass", "Use POKE", "Use POKE"] * 5:
        player.take(label)
        assert not is_over(player)


def test_coming_nearer_the_goal_through_known_places_is_progress_only_the_first_time(start):
    player, _ = start(settings={"stuck_after": 2}, place=MOOR, tile=(1, 1))
    player.game._history.visited += ["FERNWICK", "FERNWICK home"]
    for label in (WAIT, "Go west", "Go east"):
        player.take(label)
        assert not is_over(player)
    player.take("Go west")
    assert is_over(player)


def test_going_back_and_forth_between_steps_is_no_progress(start):
    again = WALKTHROUGH.replace('done.party_has = "FERN"', 'again = true\ndone.at = "FERNWICK"')
    player, _ = start(again, {"stuck_after": 4}, balls={NET: 2})
    goals = []
    for label in ["Go to FERNWICK"] * 5:
        goals.append(player.goal)
        player.take(label)
    assert goals[0] == goals[2] != goals[1]
    assert is_over(player)


@pytest.mark.parametrize("is_optional", [True, False])
def test_only_an_optional_step_is_given_up_and_that_is_logged(start, monkeypatch, is_optional):
    monkeypatch.setattr(gold, "_GIVE_UP_AFTER", 4)
    mark = f"optional = {str(is_optional).lower()}\ndone.item"
    player, _ = start(WALKTHROUGH.replace("done.item", mark), party=[Mon()])
    skipped = ["skip-step" in player.take(WAIT)["rules"] for _ in range(8)]
    assert skipped == [False] * 3 + [is_optional] + [False] * 4
    assert player.goal == ("Beat the sailor." if is_optional else "Buy two nets.")
    assert player.game.summary()["rules"].get("skip-step", 0) == is_optional
