"""Battle turns and prompts, from made-up observations."""

from dataclasses import replace

import pytest

from tallgrass_harness.games.gold.cartridge.tables import ItemData, ItemUse, MoveData
from tallgrass_harness.games.gold.history.history import Event, History
from tallgrass_harness.games.gold.machine.prompts import PromptKind
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import (
    Battle,
    Cursor,
    Cursors,
    Entry,
    Item,
    Machine,
    Menu,
    Opponent,
    Pocket,
    Pokemon,
    Purpose,
)
from tallgrass_harness.games.gold.situations import (
    battle,
    facts,
    menu_options,
    prompt,
)
from tests.support.scenes import advice_of, field_of, options_of, pokemon, scene_of

# Gold's numbers.
ETHER, PP_UP = 0x3F, 0x3E
PARTY = (pokemon(), pokemon("MOSS", hp=0), pokemon("REED"), pokemon("REED"), Pokemon("EGG"))
WILD = Battle(True, PARTY[0], 0, Opponent("BURR", 17, 50, "asleep"), can_run=True)
BAG = {
    Pocket.ITEMS: (Item(ItemData("MAP")), Item(ItemData("TONIC", in_battle=ItemUse.ON_POKEMON), 2)),
    Pocket.BALLS: (Item(ItemData("NET", in_battle=ItemUse.IN_FIELD), 5),),
}


def turn(scene=None, **changes):
    fight = replace(WILD, **changes)
    return battle.decide(scene_of(Wait.BATTLE, PARTY, BAG, battle=fight, **scene or {}), fight)


def menu_of(*texts, cursor=0, **details):
    entries = tuple(Entry(Cursor(row, 0), text) for row, text in enumerate(texts))
    return Menu(entries, Cursor(cursor, 0), **{"can_go_back": True} | details)


def asked(wait, **shown):
    return prompt.decide(scene_of(wait, PARTY, **shown))


def test_a_turn_offers_all_that_can_be_done_in_the_menus_order():
    assert list(options_of(turn())) == [
        "Use POKE",
        "Use STARE",
        "Switch to REED #1",
        "Switch to REED #2",
        "Use the item TONIC",
        "Throw NET",
        "Run away",
    ]


def test_levels_are_compared_in_words_and_the_opponent_is_only_what_its_box_shows():
    state = turn().facts
    assert state["levels"] == "yours is 12 levels below the opponent"
    assert state["opponent"] == "BURR, level 17, HP bar at 50%, asleep"


def test_what_a_battle_wears_down_comes_after_all_that_it_leaves_alone():
    fresh, worn = turn().facts, turn(ours=pokemon(hp=7, pp=(3, 10))).facts
    assert (fresh["yours"], worn["yours"]) == (
        "FERN, HP 20/20",
        "FERN, HP 7/20; PP left: POKE 3/10",
    )
    assert list(worn)[-3:] == ["yours", "opponent", "levels"]
    assert {**worn, "yours": ""} == {**fresh, "yours": ""}
    assert worn["hurt or tired"] == ["MOSS, fainted"]


def test_a_state_starts_with_what_changes_least():
    advice = advice_of(level=9, trainees=[0])
    outside = list(facts.outside_battle(scene_of(Wait.STEP, PARTY, BAG, advice=advice), {}))
    assert outside[:3] == ["you are playing", "priorities", "party"]
    assert outside[-2:] == ["place", "hurt or tired"]
    inside = list(turn({"advice": advice}).facts)
    assert inside[:4] == ["you are playing", "party", "walkthrough", "training"]


def test_one_far_behind_has_its_moves_described_only_when_it_fights_or_learns():
    party = [pokemon(level=40), weak := pokemon("REED")]
    brief = "REED, level 5, grass, 20 HP"
    full = (
        "REED, level 5, grass, 20 HP, attack 10, special attack 10; "
        "POKE (normal, power 35, 10 PP); STARE (no direct damage, 10 PP)"
    )
    for shown, line in (
        ({}, brief),
        ({"battle": replace(WILD, ours=weak, party_slot=1)}, full),
        ({"pupil": weak}, full),
    ):
        assert prompt.decide(scene_of(Wait.OTHER, party, **shown)).facts["party"][1] == line


def test_an_option_is_described_only_where_the_state_cannot_tell():
    copied = pokemon(moves=[MoveData("FLAME", "FIRE", 40, pp=25), PARTY[0].moves[0].data])
    described = {label: text for label, text in options_of(turn(ours=copied)).items() if text}
    assert described == {
        "Use FLAME": "fire, power 40, 25 PP",
        "Switch to REED #1": "level 5",
        "Switch to REED #2": "level 5",
        "Use the item TONIC": "2 left",
        "Throw NET": "5 left",
    }


def test_with_no_usable_move_there_is_only_struggle():
    labels = list(options_of(turn(ours=pokemon(pp=(0, 5)), disabled_slot=1)))
    assert labels[:2] == ["Struggle", "Switch to REED #1"]


def test_nobody_runs_from_a_trainer_or_leaves_while_trapped():
    assert "Run away" not in options_of(turn(wild=False, can_run=False))
    assert {label.split()[0] for label in options_of(turn(trapped=True, can_run=False))} == {
        "Use",
        "Throw",
    }


def test_a_menus_entries_come_with_their_buttons():
    options = asked(Wait.MENU, menu=menu_of("TEA", "TEA", "", cursor=2)).buttons()
    assert options == {"TEA #1": "↑2 A", "TEA #2": "↑ A", "Entry 3": "A", "Go back": "B"}
    assert list(options_of(asked(Wait.YES_NO, menu=menu_of("OUI", "NON")))) == ["OUI", "NON"]


def test_a_list_scrolls_by_pages_and_the_bag_names_its_pocket():
    menu = menu_of("A", "B", "C", cursor=1, more_above=True, more_below=True, pocket=Pocket.ITEMS)
    decision = asked(Wait.LIST, menu=menu)
    options = decision.buttons()
    assert (options["Scroll up"], options["Scroll down"], options["Next pocket"]) == (
        "↑4",
        "↓4",
        "→",
    )
    assert decision.facts["pocket"] == "items"


def test_after_a_faint_only_those_who_can_fight_are_offered_and_there_is_no_way_back():
    fainted = replace(WILD, ours=pokemon(hp=0))
    decision = asked(Wait.PARTY, battle=fainted, menu=menu_of(*"abcdef", purpose=Purpose.SEND_OUT))
    assert list(options_of(decision)) == ["REED #1", "REED #2"]


def test_an_unknown_screen_goes_to_the_scorer_with_its_text_and_every_button():
    decision = asked(Wait.OTHER, screen=("Turn the dial",))
    assert (decision.facts["screen"], len(decision.options)) == (["Turn the dial"], 8)


def test_the_last_event_keeps_its_failure_and_the_end_of_a_long_speech():
    history = History(recent=[Event(did="act", failed="it failed", text="word " * 200 + "Ready?")])
    scene = scene_of(Wait.OTHER, history=history)
    assert facts.recent(scene)["recent"] == [
        {"did": "act", "failed": "it failed", "text": "… " + "word " * 38 + "Ready?"}
    ]
    assert prompt.decide(scene).facts["recent"][0]["text"] == "… " + "word " * 78 + "Ready?"


@pytest.mark.parametrize("question", ["Will you come?", "Is MR. OWL in?"])
def test_a_question_is_the_last_sentence_that_was_said(question):
    history = History(recent=[Event(did="Talk", failed=None, text=f"Hello! It rains. {question}")])
    decision = asked(Wait.YES_NO, menu=menu_of("YES", "NO"), history=history)
    assert decision.facts["the game asks"] == f"“{question}”"


def test_a_turns_buttons_start_from_where_the_game_left_its_cursors():
    cursors = Cursors(party=3, move=1, pocket=Pocket.KEY_ITEMS, in_pockets=(0, 0, 0, 0))
    buttons = turn({"cursors": cursors}).buttons()
    pressed = [buttons[label] for label in ("Use POKE", "Switch to REED #1", "Throw NET")]
    assert pressed == ["A ↑ A", "→ A ↑ A A", "↓ A →3 A A"]


def test_a_move_that_had_no_effect_says_so_against_that_opponent_only():
    for name, is_marked in (("BURR", True), ("OTHER", False)):
        options = options_of(turn({"history": History(no_effect={name: ["POKE"]})}))
        assert options["Use POKE"] == ("did not affect one before" if is_marked else None)


def test_a_shop_lists_what_can_be_paid_for_and_then_amounts_up_to_the_most():
    goods = (ItemData("TEA", 100), ItemData("GOLD", 101))
    decision = asked(Wait.LIST, menu=menu_of("TEA"), goods=goods, prompt_kind=PromptKind.SHOP)
    assert options_of(decision) == {"Buy TEA": "100 each", "Go back": None}
    amounts = asked(Wait.AMOUNT, most=12).buttons()
    assert (list(amounts)[-3:], amounts["Take 12"]) == (["Take 10", "Take 12", "Go back"], "→ ↑ A")


def test_learning_a_fifth_move_is_one_decision_and_a_hidden_machines_move_cannot_go():
    cut, new = (
        MoveData("SNIP", "NORMAL", 50, pp=30, number=15),
        MoveData("CLIMB", "WATER", 80, pp=15),
    )
    pupil = pokemon(moves=[cut, *(known.data for known in pokemon().moves)])
    decision = asked(Wait.MENU, menu=menu_of("a", "b", "c"), pupil=pupil, move=new)
    assert list(options_of(decision)) == ["Forget POKE", "Forget STARE", "Do not learn CLIMB"]
    assert decision.facts["new move"] == "CLIMB (water, power 80, 15 PP)"


def test_only_those_who_can_learn_a_machine_and_do_not_know_it_are_offered():
    move, able = MoveData("CLIMB", "WATER", 80, pp=15), frozenset([56])
    party = [pokemon("A"), pokemon("B", machines=able), pokemon("C", machines=able, moves=[move])]
    shown = {
        "machines": (Machine(56, "HM07", move),),
        "menu": menu_of(*"abc", purpose=Purpose.TEACH),
    }
    decision = prompt.decide(scene_of(Wait.PARTY, party, move=move, **shown))
    assert list(options_of(decision)) == ["B", "Go back"]


def test_things_can_be_tossed_once_the_bag_is_full():
    for count, tosses in ((19, 0), (20, 20)):
        bag = {Pocket.ITEMS: tuple(Item(ItemData(f"THING {n}")) for n in range(count))}
        seen = scene_of(Wait.STEP, PARTY, bag).seen
        assert len(list(menu_options.from_the_bag(seen, field_of("@"), []))) == tosses


def test_outside_battle_a_strong_one_has_only_its_attacks_named():
    first = asked(Wait.OTHER).facts["party"][0]
    assert first == "FERN, level 5, grass, 20 HP; POKE (normal, power 35)"


@pytest.mark.parametrize(("item", "moves"), [(ETHER, ["STARE"]), (PP_UP, ["POKE", "STARE"])])
def test_an_item_that_restores_pp_is_offered_only_for_a_move_that_has_lost_some(item, moves):
    shown = {"patient": pokemon(pp=(10, 4)), "history": History(item=item)}
    options = options_of(asked(Wait.MOVES, menu=menu_of(*"abcd"), **shown))
    assert (list(options), options["STARE"]) == ([*moves, "Go back"], "PP 4/10")
