"""The six games in which Bobcat's published harness got stuck, and other dead ends.

Each is set up from a save, by changing the game's memory, and then played out by the reference.
"""

import pytest

from tests.support.gold import needs_cartridge
from tests.support.tampering import Tamperer

pytestmark = [needs_cartridge, pytest.mark.timeout(1800)]


def lose_to(player, leader):
    player.follow_until(f"Talk to {leader}")
    losses = player.game.summary()["battles_lost"]
    while player.game.summary()["battles_lost"] == losses:
        if player.game.next().kind == "overworld":
            Tamperer(player).exhaust()
            player.take(f"Talk to {leader}")
        else:
            player.take("Struggle", "NO", *player.options)
    player.finish()


def levels(player):
    return sorted((int(one.split()[-1]) for one in player.game.summary()["party"]), reverse=True)


def test_losing_to_blue_again_and_again_leads_to_training_more_of_the_team(at):
    player = at("Beat Blue")
    lose_to(player, "Blue")
    assert len(after_one := player.trainees) <= 2
    lose_to(player, "Blue")
    lose_to(player, "Blue")
    assert player.trainees.keys() > after_one.keys()
    assert player.ways_for("the goal")
    before, taken = levels(player), player.play_out()
    assert player.game.badges() == 16
    assert sum(levels(player)[1:]) >= sum(before[1:]) + 3
    assert not [label for label in taken if label.startswith(("Read", "Examine", "Wait"))]


def test_inside_the_league_no_training_is_advised_and_after_a_loss_the_way_leads_back(at):
    player = at("Beat Lance")
    lose_to(player, "Lance")
    assert not player.facts["place"].endswith("'s room")
    assert player.ways_for("the goal")
    rooms = set()
    for _ in range(3000):
        if (place := player.facts["place"]).endswith("'s room"):
            rooms.add(place)
            assert not player.trainees, place
        if "Talk to Lance" in player.options:
            break
        player.follow()
    assert len(rooms) == 5


@pytest.mark.parametrize("is_broke", [False, True])
def test_losing_to_clair_with_one_strong_pokemon_leads_to_training_a_second(at, is_broke):
    player = at("Beat Clair")
    player.follow_until("Talk to Clair")
    (game := Tamperer(player)).replace("GYARADOS", by="MAREEP")
    if is_broke:
        game.rob()
    lose_to(player, "Clair")
    assert (second := levels(player)[1]) < 20
    assert min(player.trainees.values()) == second + 8
    player.play_out()
    assert "DRAGON FANG" in player.goal
    assert levels(player)[1] > second


def test_boulders_that_were_pushed_before_are_pushed_again_after_leaving_their_floor(at):
    player = at("Push all four boulders")
    for _ in range(5):
        player.follow_until("Push the boulder at")
        player.do("Push the boulder at", "Go to ICE PATH 1F", "Go to ICE PATH B1F")
    assert not [label for label in player.game.next().set_aside if " into the hole" in label]
    player.heard = ""
    player.do("Push the boulder #3 into")
    assert "STRENGTH" in player.heard
    player.play_out()
    player.follow_until("Go to BLACKTHORN CITY gym")
    assert player.facts["place"] == "BLACKTHORN CITY"


def test_waterfall_is_taught_to_a_gyarados_with_four_moves(at):
    player = at("Teach WATERFALL")
    Tamperer(player).replace("POLIW", by="BELLSPROUT")
    player.take("Teach WATERFALL")
    assert player.take("GYARADOS")["rules"] == ["confirm"]
    assert player.facts["the game asks"] == "which move GYARADOS forgets"
    assert player.follow()["rules"] == ["close-menu"]
    gyarados = player.facts["party"][player.party.index("GYARADOS")]
    assert "WATERFALL" in gyarados
    assert "boulders" in player.goal


def test_without_a_bicycle_the_way_is_marked_round_cycling_road(at):
    player = at("Beat Janine")
    (game := Tamperer(player)).take_away("BICYCLE")
    game.forget_move("FLY")
    taken = player.play_out()
    assert player.game.badges() == 13
    assert "ROUTE 16 gate" in player.places
    assert "ROUTE 17" not in player.places
    assert 2 <= len([label for label in taken if label.startswith("Go to ROUTE 16 (exit")]) <= 5


def test_cycling_road_is_ridden_down_and_up(at):
    player = at("Beat Janine")
    Tamperer(player).forget_move("FLY")
    player.follow_until("Go to ROUTE 17 gate")
    assert player.facts["place"] == "ROUTE 17"
    assert player.do("Go north to ROUTE 16")["place"] == "ROUTE 16"
    player.play_out()
    assert player.game.badges() == 13


def test_once_the_ship_has_docked_nobody_is_sent_to_look_for_anyone(at):
    player = at("the sailor on guard")
    Tamperer(player).set_event("the ship has docked")
    assert "has docked" in player.goal
    player.play_out()
    assert player.facts["place"] == "VERMILION CITY port"


def test_the_ship_never_carries_the_player_back_to_a_port_that_it_does_not_leave(at):
    player = at("the VERMILION CITY mart")
    assert player.time.startswith("Monday")
    player.do("Talk to the sailor #2", "Talk to the gangway sailor")
    assert player.facts["place"] == "VERMILION CITY port"


def test_who_was_left_in_the_pc_by_mistake_is_fetched_even_into_a_full_party(at):
    player = at("Beat Lt. Surge")
    player.do("Go to VERMILION CITY", "Go to VERMILION CITY Pokémon Center")
    player.do("Deposit BELLSPROUT", "Withdraw EGG", "Go to VERMILION CITY")
    assert [line.partition(",")[0] for line in player.facts["the PC"]] == ["BELLSPROUT", "EGG"]
    player.play_out()
    assert ("BELLSPROUT" in player.party, "EGG" in player.party) == (True, False)


def test_one_that_holds_mail_is_deposited_once_its_mail_is_taken(at):
    player = at("Beat Lt. Surge")
    player.do("Go to VERMILION CITY", "Go to VERMILION CITY Pokémon Center")
    Tamperer(player).give_mail(player.party.index("BELLSPROUT"))
    assert "Deposit BELLSPROUT" not in player.options
    assert player.take("Take the mail from BELLSPROUT")["failure"] is None
    assert player.take("Deposit BELLSPROUT")["failure"] is None
    assert "BELLSPROUT" not in player.party


def test_a_game_that_needs_ho_oh_ends_when_it_has_gone(at):
    player = at("Catch HO-OH")
    while "HO-OH" not in player.facts.get("opponent", ""):
        player.follow()
    player.take("Run away")
    assert "does not come again" in player.game.next().reason
