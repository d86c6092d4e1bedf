"""Shops, the bag, the party menu, the PC and the radio, in the made-up game."""

import pytest

from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tests.support.gold import Player
from tests.support.made_up_gold import world
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.world import CHARM, POKE, REED, SPARKLE, STARE, TONIC, WISP


def species(pokemon):
    return [one.species for one in pokemon]


def test_a_gift_gets_no_nickname_and_moves_the_walkthrough_on(start):
    player, _ = start()
    result = player.take("Talk to the old man")
    assert result["text"] == "Take this FERN. Name it?"
    assert (result["rules"], result["news"]) == (["intro", "no-nickname"], ["starter"])
    assert (player.party, player.goal) == (["FERN"], "Buy two nets.")


@pytest.mark.parametrize(("answer", "hp"), [("YES", 20), ("NO", 4)])
def test_a_question_goes_to_the_scorer_and_stays_beside_its_answer(start, answer, hp):
    player, state = start(party=[Mon(hp=4)])
    player.take("Talk to the nurse")
    assert (player.facts["the game asks"], "screen" in player.facts) == ("“Have a rest?”", False)
    assert player.game.next().buttons() == {"YES": "A", "NO": "↓ A"}
    player.take(answer)
    assert state.party[0].hp == hp
    assert player.facts["recent"] == [{"asked": "“Have a rest?”", "did": answer}]
    assert player.options["Talk to the nurse"] is None


def test_a_shop_sells_what_can_be_paid_for_in_any_amount_up_to_the_money(start):
    player, state = start(money=400)
    player.take("Talk to the clerk")
    player.take("BUY")
    assert [label for label in player.options if "Buy" in label] == [
        f"Buy {name}" for name in ("TONIC", "NET", "SCOOTER", "POLE")
    ]
    player.take("Buy TONIC")
    assert list(player.options) == [*(f"Take {n}" for n in (1, 2, 3, 5, 10, 13)), "Go back"]
    assert player.take("Take 13")["rules"] == ["confirm"]
    assert (state.items, player.facts["money"]) == ({TONIC: 13}, 10)


def test_goods_below_the_lists_last_row_are_scrolled_to(start):
    player, state = start()
    for label in ("Talk to the clerk", "BUY", "Buy POLE", "Take 1"):
        player.take(label)
    assert state.items == {world.POLE: 1}


def test_an_item_goes_to_the_one_chosen_and_the_menus_are_closed_after_it(start):
    player, state = start(party=[Mon(), Mon(REED, hp=3)], items={CHARM: 1, TONIC: 2})
    player.take("Open the bag")
    assert list(player.options) == ["Give CHARM to hold", "Use the item TONIC", "Close it"]
    player.take("Use the item TONIC")
    assert player.facts["the game asks"] == "who gets the item"
    assert player.options == {"REED": "level 5, HP 3/20", "Go back": None}
    assert player.take("REED")["rules"] == ["close-menu"]
    assert (state.party[1].hp, state.items) == (20, {CHARM: 1, TONIC: 1})
    assert player.game.next().kind == "overworld"


@pytest.mark.parametrize(
    ("answer", "moves"),
    [("Forget STARE", (POKE, SPARKLE, 15)), ("Do not learn SPARKLE", (POKE, STARE, 15))],
)
def test_a_machine_teaches_one_who_can_learn_it_in_place_of_the_move_chosen(start, answer, moves):
    player, state = start(party=[Mon(REED), Mon(moves=(POKE, STARE, 15))], machines={0: 1})
    player.take("Open the bag")
    assert player.options["Teach SPARKLE"] == "TM01, fire, power 90, hits 80%, 10 PP"
    player.take("Teach SPARKLE")
    assert list(player.options) == ["FERN", "Go back"]
    player.take("FERN")
    assert player.facts["the game asks"] == "which move FERN forgets"
    assert list(player.options) == ["Forget POKE", "Forget STARE", "Do not learn SPARKLE"]
    player.take(answer)
    assert (state.party[1].moves, player.game.next().kind) == (moves, "overworld")


def test_a_bicycle_and_a_rod_are_offered_only_where_they_work(start):
    key_items = {world.SCOOTER: 1, world.POLE: 1}
    assert "Open the bag" not in start(key_items=key_items)[0].options
    player, _ = start(place=world.TOWN, tile=(1, 1), key_items=key_items)
    assert player.take("Fish with POLE")["text"] == "A bite!"
    player.take("Get on the SCOOTER")
    player.take("Open the bag")
    assert "Get off the SCOOTER" in player.options


def test_one_with_field_moves_is_put_first_by_the_right_row_of_its_menu(start):
    player, state = start(party=[Mon(), Mon(WISP), Mon(REED, moves=(POKE, FieldMove.CUT))])
    assert player.take("Put REED first")["failure"] is None
    assert species(state.party) == [REED, WISP, world.FERN]
    assert player.party == ["REED", "WISP", "FERN"]


def test_the_pc_takes_and_gives_back_the_one_named(start):
    player, state = start(party=[Mon(), Mon(REED)], box=[Mon(world.MOTH, 9)])
    assert player.take("Deposit REED")["failure"] is None
    assert "Deposit FERN" not in player.options
    assert (player.options["Withdraw MOTH"], player.options["Withdraw REED"]) == (
        "level 9",
        "level 5",
    )
    player.take("Withdraw REED")
    assert (species(state.party), species(state.box)) == ([world.FERN, REED], [world.MOTH])


def test_one_that_holds_mail_can_be_deposited_once_it_is_taken(start):
    player, state = start(party=[Mon(), Mon(REED, moves=(FieldMove.CUT,), item=world.LETTER)])
    assert "Deposit REED" not in player.options
    player.take("Open the party menu")
    assert [label for label in player.options if "mail" in label] == ["Take the mail from REED"]
    assert player.take("Take the mail from REED")["failure"] is None
    player.take("Deposit REED")
    assert [(one.species, one.item) for one in state.box] == [(REED, 0)]


def test_mail_that_finds_no_room_is_a_failure_and_the_menus_are_still_left(start):
    player, _ = start(party=[Mon(item=world.LETTER)], mailbox_room=0)
    assert "mailbox is full" in player.take("Take the mail from FERN")["failure"]
    assert player.game.next().kind == "overworld"


def test_a_transfer_that_the_pc_refuses_is_a_failure_and_the_pc_is_still_left(start):
    player, _ = start(party=[Mon(), Mon(WISP)])
    assert player.take("Deposit WISP")["failure"] == "the PC did not allow it"
    assert player.game.next().kind == "overworld"


def test_the_radio_is_tuned_up_and_down(start):
    player, _ = start(ram={"wPokegearFlags": 0x82})
    for frequency, knob in (("13.5", 52), ("4.5", 16)):
        player.take(f"Tune the radio to {frequency}")
        assert player.game.console.ram["wRadioTuningKnob"] == knob


@pytest.mark.parametrize(("answer", "name"), [("Let it evolve", "REED"), ("Stop it", "FERN")])
def test_an_evolution_is_the_scorers_to_stop(start, answer, name):
    def evolution(game):
        for _ in range(30):
            game.console.execute("EvolutionAnimation.WaitFrames_CheckPressedB")
            yield
            if game.console.pressed == "B":
                return
        game.state.party[0].species = REED

    player, _ = start(party=[Mon()], scenes={(world.HOME, (2, 3)): evolution})
    player.take("Go to FERNWICK")
    player.take(answer)
    assert player.party == [name]


def test_a_step_that_no_fact_can_end_is_the_scorers_to_call_done(new_game):
    walkthrough = world.WALKTHROUGH.replace('done.party_has = "FERN"', "done.ask = true")
    player = Player(new_game(walkthrough=walkthrough))
    for answer, goal in (("Not yet", "Get a partner"), ("It is done", "Buy two nets")):
        player.take("Talk to the old man")
        assert player.game.next().question == "Is the walkthrough's goal reached?"
        player.take(answer)
        assert player.goal.startswith(goal)
