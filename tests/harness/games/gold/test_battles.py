"""Reading battles and taking turns in them, in the made-up game."""

import pytest

from tests.support.made_up_gold import world
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.world import MOTH, NET, REED, TONIC, WISP


@pytest.fixture
def in_battle(start):
    def in_battle(*party, **more):
        player, state = start(place=world.MOOR, tile=(1, 2), party=[*party] or [Mon()], **more)
        assert player.take("Walk in the tall grass")["failure"] is None
        return player, state

    return in_battle


def test_a_turn_shows_the_opponents_bar_and_never_its_hp(in_battle):
    player, _ = in_battle(Mon(), Mon(REED), wild=Mon(MOTH, 3, hp=7, status=0x40), balls={NET: 1})
    assert player.facts["battle"] == "against a wild Pokémon"
    assert player.facts["opponent"] == "MOTH, level 3, HP bar at 33%, paralyzed"
    assert player.game.next().buttons() == {
        "Use POKE": "A A",
        "Use STARE": "A ↓ A",
        "Switch to REED": "→ A ↓ A A",
        "Throw NET": "↓ A → A A",
        "Run away": "↓ → A",
    }


def test_the_move_chosen_is_used_and_text_that_never_waits_is_kept(in_battle):
    player, _ = in_battle()
    assert player.take("Use STARE")["text"] == "FERN tries STARE!"
    assert "HP bar at 100%" in player.facts["opponent"]
    player.take("Use POKE")
    assert "HP bar at 50%" in player.facts["opponent"]
    assert player.facts["yours"] == "FERN, HP 14/20; PP left: POKE 29/30"


@pytest.mark.parametrize(
    ("ram", "labels"),
    [
        ({"wPlayerDisableCount": 0x13}, ["Use STARE", "Switch to REED", "Run away"]),
        ({"wPlayerWrapCount": 2}, ["Use POKE", "Use STARE"]),
        ({"wBattleType": 7}, ["Use POKE", "Use STARE", "Switch to REED"]),
    ],
)
def test_what_the_game_forbids_is_not_offered(in_battle, ram, labels):
    assert list(in_battle(Mon(), Mon(REED), ram=ram)[0].options) == labels


def test_switching_healing_and_running_do_what_they_say(in_battle):
    player, state = in_battle(Mon(hp=5), Mon(REED), items={TONIC: 1})
    player.take("Switch to REED")
    assert player.facts["yours"] == "REED, HP 17/20"
    player.take("Use the item TONIC")
    player.take("FERN")
    assert (state.party[0].hp, state.items) == (20, {})
    assert player.take("Run away")["text"] == "You slip away."
    assert player.game.next().kind == "overworld"


def test_a_catch_is_news(in_battle):
    player, _ = in_battle(balls={NET: 1})
    assert player.take("Throw NET")["news"] == ["caught MOTH"]
    assert player.party == ["FERN", "MOTH"]


def test_a_move_that_had_no_effect_is_remembered(in_battle):
    player, _ = in_battle(wild=Mon(WISP))
    player.take("Use POKE")
    assert player.options["Use POKE"] == "did not affect one before"
    assert player.options["Use STARE"] is None


def test_after_a_faint_the_next_is_chosen_and_a_loss_is_news(in_battle):
    player, _ = in_battle(Mon(), Mon(REED, 7), harm=20, balls={NET: 2})
    player.take("Use STARE")
    assert (player.facts["the game asks"], list(player.options)) == ("who fights next", ["REED"])
    player.take("REED")
    result = player.take("Use STARE")
    assert (result["news"], result["place"]) == (["lost"], "FERNWICK home")
    assert player.game.summary()["battles_lost"] == 1


def test_the_one_that_fights_has_its_stats_and_what_each_move_does(in_battle):
    assert in_battle()[0].facts["party"] == [
        "FERN, level 5, grass, 20 HP, attack 10, special attack 15; "
        "POKE (normal, power 40, 30 PP); STARE (no direct damage, lowers their defense, 20 PP)"
    ]


def test_a_trainers_next_pokemon_is_only_a_name_until_it_comes_out(start):
    player, _ = start(place=world.TOWN, tile=(6, 5), party=[Mon()], balls={NET: 1})
    player.take("Talk to the sailor")
    assert "a ball is useless" in player.facts["battle"]
    assert list(player.options) == ["Use POKE", "Use STARE"]
    player.take("Use POKE")
    player.take("Use POKE")
    assert player.facts["opponent"] == "REED, comes next"
    player.take("NO")
    assert player.facts["opponent"] == "REED, level 6, HP bar at 100%"
    player.take("Use POKE")
    assert player.take("Use POKE")["news"] == ["won", "badge 1"]
