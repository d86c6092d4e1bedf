"""The advice on training and on who leads, in the made-up game."""

import pytest

from tallgrass_harness.games.gold.advice import current
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.world import BEDROOM, MOOR, NET, REED, WALKTHROUGH

ENOUGH = "no more is advised now; this goal is a hard battle"
GRASS = "Walk in the tall grass"


@pytest.fixture
def before_the_sailor(start):
    def before_the_sailor(*party, step="level = 6", **state):
        walkthrough = WALKTHROUGH.replace("level = 6", step)
        return start(walkthrough, party=[*party], balls={NET: 2}, **state)[0]

    return before_the_sailor


def lose(player):
    player.take("Go to FERNWICK")
    player.take("Talk to the sailor")
    while player.game.next().kind != "overworld":
        player.take("Use STARE", *player.options)


def test_the_advice_names_a_place_and_a_level_and_the_goal_is_still_marked(before_the_sailor):
    player = before_the_sailor(Mon(), place=MOOR, tile=(1, 2))
    assert player.trainees == {"FERN": 6}
    assert "GREY MOOR" in str(player.facts["training"])
    assert player.ways_for("the goal") == ["Go west to FERNWICK"]
    player.take("Go west")
    assert player.ways_for("training") == ["Go east to GREY MOOR"]
    assert "Talk to the sailor" in str(player.facts["walkthrough"])


def test_it_says_when_it_is_enough(before_the_sailor):
    player = before_the_sailor(Mon(), place=MOOR, tile=(1, 2))
    for label in (GRASS, "Use POKE", "Use POKE", "Go west"):
        player.take(label)
    assert (player.facts["training"], player.ways_for("training")) == (ENOUGH, [])


def test_a_strong_starter_is_not_held_back_by_a_loss(before_the_sailor):
    player = before_the_sailor(Mon(level=25), harm=20)
    lose(player)
    assert player.facts["training"] == ENOUGH


def test_losses_raise_the_level_a_little_and_then_bring_in_a_second(before_the_sailor):
    player, advised = before_the_sailor(Mon(), Mon(REED, 2), harm=20), []
    for _ in range(6):
        lose(player)
        advised.append(player.trainees)
    assert advised[:3] == [{"FERN": 8}, {"FERN": 10}, {"FERN": 12, "REED": 9}]
    assert advised[3:] == [{"FERN": 13, "REED": 10}] * 3


def test_none_is_advised_where_no_ground_can_be_reached(before_the_sailor):
    assert before_the_sailor(Mon()).trainees
    assert not before_the_sailor(Mon(), place=BEDROOM, tile=(1, 1)).trainees


def test_advice_that_is_not_taken_lapses_until_a_battle_is_lost(before_the_sailor, monkeypatch):
    monkeypatch.setattr(current, "MOST_TRAINING", 2)
    player = before_the_sailor(Mon(), harm=20)
    for _ in range(2):
        assert player.trainees
        player.take("Wait a moment")
    assert player.facts["training"] == ENOUGH
    lose(player)
    assert player.trainees


def test_the_steps_trainee_is_trained_though_another_is_stronger(before_the_sailor):
    player = before_the_sailor(Mon(level=40), Mon(REED), step='level = 9\ntrainee = "REED"')
    assert player.trainees == {"REED": 9}
    assert player.facts["lead"].startswith("put REED first")


def test_a_leader_far_behind_gets_advice_and_an_option_until_it_is_changed(before_the_sailor):
    assert "Put REED first" not in before_the_sailor(Mon(level=25), Mon(REED, 30)).options
    player = before_the_sailor(Mon(), Mon(REED, 30))
    assert ("lead" in player.facts, "Put REED first" in player.options) == (True, True)
    player.take("Put REED first")
    assert "lead" not in player.facts
