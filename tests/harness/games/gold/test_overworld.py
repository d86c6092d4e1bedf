"""Reading maps and getting about on them, in the made-up game."""

import pytest

from tallgrass_harness.games.gold.machine import controls
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tests.support.gold import Player
from tests.support.made_up_gold import world
from tests.support.made_up_gold.ram import EGG, Mon
from tests.support.made_up_gold.world import CAVE, HOME, MOOR, TOWN

ALL_BADGES = set(range(8))
OUTSIDE = {"place": TOWN, "tile": (1, 1)}


def knowing(*moves):
    return {"party": [Mon(moves=moves)], "badges": ALL_BADGES}


def pressed(effect):
    return [button for _, button in effect.logs["buttons.jsonl"]["changes"] if button]


@pytest.mark.parametrize(("seed", "hour"), [(0, 0), (1, 7), (4, 4)])
def test_the_intro_sets_the_hour_by_the_seed_and_speeds_the_text_up(new_game, seed, hour):
    player = Player(new_game(seed=seed))
    assert player.time == f"Sunday {hour}:00"
    assert player.game.console.game.options_pressed == ["LEFT", "DOWN", "LEFT"]
    result = player.take("Wait a moment")
    assert (result["rules"], result["text"]) == (["intro"], "")


def test_the_state_says_what_is_in_memory(start):
    party = [Mon(hp=7, status=0x08, spent=4, item=world.CHARM), Mon(EGG)]
    ram, advice = {"wCurDay": 9, "wPokegearFlags": 0x83}, ("priorities", "walkthrough")
    pockets = {"items": {world.TONIC: 3}, "balls": {world.NET: 1}, "key_items": {world.POLE: 1}}
    player, _ = start(party=party, money=70_000, badges={1, 9}, ram=ram, **pockets)
    assert {name: fact for name, fact in player.facts.items() if name not in advice} == {
        "you are playing": "Pokémon Gold",
        "party": [
            "FERN, level 5, grass, 20 HP, holds CHARM; POKE (normal, power 40)",
            "EGG, not hatched",
        ],
        "time": "Tuesday 0:00",
        "badges": 2,
        "bag": ["TONIC x3", "NET", "POLE"],
        "money": 70_000,
        "place": "FERNWICK home",
        "hurt or tired": ["FERN, HP 7/20, poisoned; PP left: POKE 26/30"],
    }
    assert player.game._driver.observe().cards == ("map", "radio")


@pytest.mark.parametrize(
    ("spent", "worn"), [(0, None), (1, ["FERN, HP 20/20; PP left: POKE 41/42"])]
)
def test_pp_that_were_raised_count_from_their_new_maximum(start, spent, worn):
    assert start(party=[Mon(raised=2, spent=spent)])[0].facts.get("hurt or tired") == worn


def test_a_room_offers_its_exit_people_and_furniture_each_with_its_buttons(start):
    player, _ = start()
    assert list(player.options) == [
        "Go to FERNWICK",
        "Talk to the old man",
        "Talk to the nurse",
        "Talk to the clerk",
        "Examine the bookshelf",
        "Examine the PC",
        "Wait a moment",
    ]
    decision = player.game.next()
    assert decision.buttons()["Go to FERNWICK"] == "↓2"
    player.take("Wait a moment")
    effect = player.game.act(decision.option("Talk to the nurse"))
    assert decision.buttons()["Talk to the nurse"] == "←2 ↓ A"
    assert pressed(effect) == ["LEFT", "DOWN", "A"]


def test_exits_lead_through_a_mat_over_an_edge_and_back_through_a_door(start):
    player, state = start()
    for label, place in [
        ("Go to FERNWICK", TOWN),
        ("Go east to GREY MOOR", MOOR),
        ("Go west to FERNWICK", TOWN),
        ("Go to FERNWICK home", HOME),
    ]:
        assert (player.take(label)["failure"], state.place) == (None, place)


def test_a_sign_is_read_and_a_hidden_item_is_not_offered(start):
    player, state = start(**OUTSIDE)
    assert [label for label in player.options if "sign" in label] == ["Read the sign"]
    assert player.take("Read the sign")["text"] == "East to the moor."
    assert (state.tile, player.options["Read the sign"]) == ((6, 1), "done once")


def test_a_sprite_is_named_by_its_species_or_by_what_the_story_has_made_it(start):
    player, _ = start(place=MOOR, tile=(1, 1), ram={"wVariableSprites": world.GIRL})
    assert {"Examine the MOTH", "Talk to the girl"} <= set(player.options)


def test_a_thing_that_does_not_answer_is_a_failure_that_the_next_request_states(start):
    player, _ = start()
    assert player.take("Examine the bookshelf")["failure"] == "nothing happened"
    assert player.facts["recent"] == [
        {"did": "Examine the bookshelf", "failed": "nothing happened"}
    ]
    assert player.options["Examine the bookshelf"] == "last time: nothing happened"


def test_a_scene_interrupts_a_walk_and_one_that_keeps_coming_is_said_to_turn_one_back(start):
    def guard(game):
        yield from game.say("Not so fast.")
        game.state.tile = (2, 2)

    player, _ = start(scenes={(HOME, (2, 3)): guard})
    for about in (None, "last time: turned back", "last 2 tries: turned back"):
        result = player.take("Go to FERNWICK")
        assert (result["failure"], result["text"]) == ("interrupted on the way", "Not so fast.")
        assert player.options["Go to FERNWICK"] == about
    assert player.facts["recent"][0].keys() == {"did", "but", "text"}
    assert player.game.next().set_aside == {"Go to FERNWICK": "loop"}


def test_a_tree_is_cut_on_the_way_to_what_lies_behind_it(start):
    assert "Examine the ball" not in start(**OUTSIDE)[0].options
    player, state = start(**OUTSIDE, **knowing(FieldMove.CUT))
    assert player.game.next().buttons()["Examine the ball"].endswith(", with CUT")
    assert player.take("Examine the ball")["text"] == "Use CUT? You found a CHARM."
    assert state.items == {world.CHARM: 1}
    assert "Examine the ball" not in player.options


def test_surfing_needs_its_badge_and_then_leads_onto_the_water(start):
    assert "Use SURF" not in start(**OUTSIDE, party=[Mon(moves=(FieldMove.SURF,))])[0].options
    player, state = start(**OUTSIDE, **knowing(FieldMove.SURF))
    assert (player.take("Use SURF")["failure"], state.tile) == (None, (1, 4))
    assert player.take("Surf about")["failure"] is None


def test_a_boulder_is_pushed_into_a_hole_with_strength_used_once(start):
    player, state = start(place=CAVE, tile=(1, 2), **knowing(FieldMove.STRENGTH))
    result = player.take("Push the boulder into the hole at (4, 1)")
    assert (result["failure"], result["text"]) == (None, "Use STRENGTH? It fell in.")
    assert state.tile == (2, 1)
    assert not any("boulder" in label for label in player.options)


def test_only_visited_places_can_be_flown_to(start):
    player, state = start(**OUTSIDE, **knowing(FieldMove.FLY), ram={"wVisitedSpawns": 0b10})
    player.take("Open the party menu")
    assert list(player.options) == ["Fly to GREY MOOR", "Close it"]
    assert player.take("Fly to GREY MOOR")["place"] == "GREY MOOR"
    assert state.tile == (0, 1)


def test_flash_is_offered_only_in_the_dark(start):
    cave = {"place": CAVE, "tile": (1, 2), **knowing(FieldMove.FLASH)}
    assert "Open the party menu" not in start(**cave)[0].options
    player, _ = start(**cave, ram={"wTimeOfDayPalset": 0xFF})
    assert player.take("Use FLASH")["text"] == "FERN used FLASH."


def naming(game):
    while (yield from game.button("NamingScreenJoypadLoop")) != "START":
        pass
    yield from game.button("NamingScreenJoypadLoop")


def weekday(game):
    game.console.execute("SetDayOfWeek.loop")
    while (yield from game.button("JoyTextDelay")) == "UP":
        game.console.execute("SetDayOfWeek.loop")
        game.ram["wTempDayOfWeek"] += 1
    if (yield from game.ask("Are you sure?")):
        game.ram["wCurDay"] = game.ram["wTempDayOfWeek"]


def credits(game):
    yield from game.button("Credits_HandleAButton")
    yield from game.menu(["GO ON"])


@pytest.mark.parametrize(
    ("screen", "rule", "day"),
    [(naming, "default-name", "Sun"), (weekday, "weekday", "Mon"), (credits, "credits", "Sun")],
)
def test_a_screen_with_nothing_to_choose_is_passed_by_a_logged_rule(start, screen, rule, day):
    player, _ = start(scenes={(HOME, (2, 3)): screen})
    assert player.take("Go to FERNWICK")["rules"] == ["intro", rule]
    assert player.game.next().kind == "overworld"
    assert player.time.startswith(day)


def test_a_game_that_stops_asking_for_input_ends_as_stuck(start, monkeypatch):
    monkeypatch.setattr(controls, "TIMEOUT_FRAMES", 200)
    player, _ = start(scenes={(HOME, (2, 3)): lambda game: game.pause(10_000)})
    player.take("Go to FERNWICK")
    outcome = player.game.next()
    assert (outcome.name, outcome.reason) == ("stuck", "the game asked for no input in 200 frames")
