"""Battle turns and prompts, from made-up observations."""

from dataclasses import replace

from tallgrass_harness.gold.history import Event, History
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.observation import (
    Battle,
    Cursor,
    Entry,
    Item,
    Menu,
    Opponent,
    Pocket,
    Pokemon,
)
from tallgrass_harness.gold.situations import battle, facts, prompt
from tests.support.scenes import NAMES, observation, options_of, pokemon

PARTY = (pokemon(), pokemon("MOSS", hp=0), pokemon("REED"), pokemon("REED"), Pokemon("EGG"))
WILD = Battle(True, PARTY[0], 0, Opponent("BURR", 17, 50, "asleep"))
BAG = {
    Pocket.ITEMS: (Item("MAP", 1, False), Item("TONIC", 2, True)),
    Pocket.BALLS: (Item("NET", 5, True),),
}


def turn(**changes):
    seen = observation(Wait.BATTLE, PARTY, BAG)
    return battle.decide(seen, replace(WILD, **changes), History())


def menu_of(*texts, cursor=0, **details):
    entries = tuple(Entry(Cursor(row, 0), text) for row, text in enumerate(texts))
    return Menu(entries, Cursor(cursor, 0), **{"can_go_back": True} | details)


def asked(wait, **shown):
    return prompt.decide(observation(wait, PARTY, **shown), History(), NAMES)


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


def test_with_no_usable_move_there_is_only_struggle():
    labels = list(options_of(turn(ours=pokemon(pp=(0, 5)), disabled_slot=1)))
    assert labels[:2] == ["Struggle", "Switch to REED #1"]


def test_nobody_runs_from_a_trainer_or_leaves_while_trapped():
    assert "Run away" not in options_of(turn(wild=False))
    assert {label.split()[0] for label in options_of(turn(trapped=True))} == {"Use", "Throw"}


def test_a_menus_entries_come_with_their_buttons():
    options = options_of(asked(Wait.MENU, menu=menu_of("TEA", "TEA", "", cursor=2)))
    assert options == {"TEA #1": "↑2 A", "TEA #2": "↑ A", "Entry 3": "A", "Go back": "B"}
    assert list(options_of(asked(Wait.YES_NO, menu=menu_of("OUI", "NON")))) == ["OUI", "NON"]


def test_a_list_scrolls_by_pages_and_the_bag_names_its_pocket():
    menu = menu_of("A", "B", "C", cursor=1, more_above=True, more_below=True, pocket=Pocket.ITEMS)
    decision = asked(Wait.LIST, menu=menu)
    options = options_of(decision)
    assert (options["Scroll up"], options["Scroll down"], options["Next pocket"]) == (
        "↑4",
        "↓4",
        "→",
    )
    assert decision.facts["pocket"] == "items"


def test_after_a_faint_only_those_who_can_fight_are_offered_and_there_is_no_way_back():
    fainted = replace(WILD, ours=pokemon(hp=0))
    decision = asked(Wait.PARTY, battle=fainted, menu=menu_of(*"abcdef", sends_out=True))
    assert list(options_of(decision)) == ["REED #1", "REED #2"]


def test_an_unknown_screen_goes_to_the_scorer_with_its_text_and_every_button():
    decision = asked(Wait.OTHER, screen=("Turn the dial",))
    assert (decision.facts["screen"], len(decision.options)) == (["Turn the dial"], 8)


def test_recent_events_keep_their_failures_and_the_end_of_a_long_speech():
    history = History()
    for number in range(5):
        history.add(Event(f"act {number}", "word " * 200 + "Ready?", "it failed"), None)
    recent = facts.recent(history)
    assert [(event["did"], event["failed"]) for event in recent] == [
        (f"act {number}", "it failed") for number in (2, 3, 4)
    ]
    assert all(event["text"].endswith("word Ready?") for event in recent)
    assert len(recent[0]["text"]) < 110 < 390 < len(recent[2]["text"]) < 410
