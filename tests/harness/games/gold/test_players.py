"""The local players, on requests that the harness makes from made-up scenes."""

import re
import subprocess
import sys
from dataclasses import replace

import pytest

from tallgrass import InputError
from tallgrass_harness.game import Decision, Option
from tallgrass_harness.games.gold.cartridge.tables import ItemData, ItemUse, MoveData
from tallgrass_harness.games.gold.history.history import Event, History
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import (
    Battle,
    Cursor,
    Entry,
    Item,
    Menu,
    Opponent,
    Pocket,
)
from tallgrass_harness.games.gold.situations import battle, facts, guidance, prompt
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.names import looks
from tallgrass_harness.players.rules import MarkersPlayer, ReferencePlayer
from tallgrass_walkthrough.load import load
from tests.support.processes import ROOT
from tests.support.scenes import advice_of, field_of, pokemon, scene_of

FLAME, BUMP = MoveData("FLAME", "FIRE", 40, pp=25), MoveData("BUMP", "NORMAL", 70, pp=20)
GOAL, TRAINING, NURSE = "Go 0", "Go 1", "Go 2"
WAYS = {
    GOAL: "the way to GOAL (for the goal, 2 exits away)",
    TRAINING: "the way to MEADOW (for training, 1 exit away)",
    NURSE: "the way to CLINIC (for a nurse, 3 exits away)",
}


def choice(decision, player=ReferencePlayer):
    return player(0).score(decision.request()).choices["action"].choice


def in_menu(decision, *labels):
    """The options that it takes to open a menu, and then in it."""
    options = [Option(label, None, None) for label in (*labels, "Close it")]
    inside = Decision("overworld", decision.facts | {"open": "a menu"}, "What now?", options)
    return choice(decision), choice(inside)


def crossroads(party, advice, box=(), ways=WAYS, **more):
    options = [Option(label, about, None) for label, about in ways.items()]
    options += [Option(f"Open the {menu}", None, None) for menu in ("bag", "party menu")]
    scene = scene_of(Wait.STEP, party, advice=advice, box=box, field=field_of("@"))
    told = guidance.step(scene, ways) | guidance.storage(scene.seen, advice)
    told |= guidance.training(scene) | guidance.lead(scene)
    return Decision("overworld", facts.outside_battle(scene, told) | more, "What now?", options)


@pytest.mark.parametrize("player", [ReferencePlayer, MarkersPlayer])
@pytest.mark.parametrize("old", [{"Pokégear cards": []}, {"battle": "wild", "bag": []}])
def test_a_request_in_the_first_releases_words_is_refused_and_not_misread(player, old):
    decision = Decision("any", facts.GAME | old, "What now?", [Option("Wait", None, None)])
    with pytest.raises(InputError, match="earlier release"):
        choice(decision, player)


def test_the_players_load_neither_the_emulator_nor_the_walkthrough():
    players = "import sys, tallgrass_harness.players.rules as r; r.ReferencePlayer(0)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{players}; print(*sys.modules)"]
    ).decode()
    assert "tallgrass_harness.games.gold.players.reference.battle" in loaded
    assert not re.search(
        r"pyboy|tallgrass_walkthrough|gold\.(machine|readers|situations|world)", loaded
    )


def test_the_references_code_names_no_place_person_or_step():
    files = (ROOT / "harness/tallgrass_harness/games/gold/players").rglob("*.py")
    code = "\n".join(file.read_text(encoding="utf-8") for file in files)
    assert "Talk to the nurse" in code
    steps = [step for chapter in load().chapters for step in chapter.steps]
    names = {
        word
        for step in steps
        for word in (" ".join(step.place.split()[:2]), step.goal, *step.catch)
    }
    names |= {name for name in looks("people").values() if name[0].isupper()}
    assert [n for n in names if n and re.search(rf"\b{re.escape(n)}\b", code)] == []


def test_markers_follows_the_walkthroughs_mark_whatever_the_partys_state():
    decision = crossroads([pokemon(hp=1)], advice_of(50, [0], place="GOAL"))
    assert choice(decision, MarkersPlayer) == GOAL


def test_the_reference_heals_then_trains_then_goes_on():
    for hp, trainees, way in ((5, [0], NURSE), (20, [0], TRAINING), (20, [], GOAL)):
        assert choice(crossroads([pokemon(hp=hp)], advice_of(9, trainees, place="GOAL"))) == way


def test_its_later_wishes_are_ranked_for_when_a_rule_sets_the_first_aside():
    request = crossroads([pokemon(hp=5)], advice_of(9, [0], place="GOAL")).request()
    shares = ReferencePlayer(0).score(request).choices["action"].probabilities
    assert sorted(shares, key=shares.get, reverse=True)[:3] == [NURSE, TRAINING, GOAL]


@pytest.mark.parametrize("hp", range(1, 21))
def test_in_training_it_never_walks_into_battles_only_to_run_from_them(hp):
    ours, advice = pokemon(hp=hp), advice_of(9, [0], place="GOAL")
    outdoors = crossroads([ours], advice, place="MEADOW")
    outdoors.options[1] = Option("Walk in the tall grass", None, None)
    fight = Battle(True, ours, 0, Opponent("PIDGEY", 6), can_run=True)
    turn = battle.decide(scene_of(Wait.BATTLE, [ours], battle=fight, advice=advice), fight)
    assert choice(outdoors) == NURSE or choice(turn) == "Use POKE"


@pytest.mark.parametrize(("level", "exits", "way"), [(5, 2, NURSE), (5, 9, GOAL), (0, 2, GOAL)])
def test_a_scratch_is_healed_only_before_a_hard_battle_with_a_nurse_near(level, exits, way):
    ways = WAYS | {NURSE: WAYS[NURSE].replace("3", str(exits))}
    assert choice(crossroads([pokemon(hp=15)], advice_of(level, place="GOAL"), ways=ways)) == way


def test_it_puts_who_is_to_train_first_and_then_trains():
    strong, weak = pokemon(level=60), pokemon("REED", level=12)
    ways = WAYS | {"Put REED first": None}
    assert choice(crossroads([strong, weak], advice_of(20, [1]), ways=ways)) == "Put REED first"
    assert choice(crossroads([weak, strong], advice_of(20, [0]))) == TRAINING


def test_it_opens_the_bag_for_first_aid_and_to_make_room():
    hurt = crossroads([pokemon(hp=2)], advice_of(place="GOAL"), bag=["SUPER POTION x2"])
    assert choice(hurt) == NURSE
    far_from_a_nurse = replace(hurt, options=[o for o in hurt.options if o.label != NURSE])
    potion = "Use the item SUPER POTION"
    assert in_menu(far_from_a_nurse, "Teach CLIMB", potion) == ("Open the bag", potion)
    full = crossroads([pokemon()], advice_of(place="GOAL"), **{"the bag is full": True})
    assert in_menu(full, "Toss REVIVE", "Toss PEBBLE") == ("Open the bag", "Toss PEBBLE")
    assert in_menu(crossroads([pokemon()], advice_of(place="GOAL")), potion) == (GOAL, "Close it")


def test_one_that_holds_mail_and_is_to_make_room_has_its_mail_taken():
    advice, box = replace(advice_of(place="GOAL"), keep=(("REED",),)), [pokemon("REED")]
    carrier = pokemon("MOSS", level=2, holds_mail=True)
    decision, mail = crossroads([*[pokemon()] * 5, carrier], advice, box), "Take the mail from MOSS"
    assert re.match("MOSS, .* once its mail is taken", decision.facts["the PC"][1])
    assert in_menu(decision, mail) == ("Open the party menu", mail)


def test_it_fetches_who_belongs_in_the_party_and_leaves_a_stray_to_make_room():
    advice = replace(advice_of(place="GOAL"), keep=(("FERN",), ("REED", "RUSH")))
    carrier = pokemon("REED", level=4, moves=[replace(BUMP, number=FieldMove.CUT)])
    party, box = [pokemon(), pokemon("RUSH", level=9)], [pokemon("MOSS"), carrier]
    assert len(crossroads(party, advice, box).facts["the PC"]) == 1
    decision = crossroads([*party, *[pokemon("BURR", level=10)] * 4], advice, box)
    assert decision.facts["the PC"] == [
        "REED, level 4, is in it and belongs in the party",
        "RUSH, level 9, can be left in it to make room",
    ]
    assert choice(decision) == NURSE
    for label in ("Deposit RUSH", "Withdraw REED"):
        decision.options.append(Option(label, None, None))
        assert choice(decision) == label
    assert "the PC" not in crossroads([pokemon(), carrier], advice, party[1:]).facts


@pytest.mark.parametrize(
    ("foe", "move"), [("ODDISH", "FLAME"), ("GASTLY", "FLAME"), ("KRABBY", "BUMP")]
)
def test_it_knows_the_opponents_type_from_its_name(foe, move):
    fight = Battle(False, ours := pokemon(moves=[FLAME, BUMP]), 0, Opponent(foe, 5))
    assert (
        choice(battle.decide(scene_of(Wait.BATTLE, [ours], battle=fight), fight)) == f"Use {move}"
    )


@pytest.mark.parametrize(("level", "least", "most"), [(2, 0.3, 0.4), (60, 0, 0.05)])
def test_an_attack_that_would_do_as_well_gets_a_share_and_a_weak_one_next_to_none(
    level, least, most
):
    ours = pokemon(level=50, moves=[replace(BUMP, name="TAP", power=30), BUMP])
    fight = Battle(False, ours := replace(ours, attack=100), 0, Opponent("RATTATA", level))
    request = battle.decide(scene_of(Wait.BATTLE, [ours], battle=fight), fight).request()
    assert (
        least
        < min(ReferencePlayer(0).score(request).choices["action"].probabilities.values())
        < most
    )


def test_it_throws_a_ball_only_at_what_the_walkthrough_wants():
    fight = Battle(True, ours := pokemon(level=30), 0, Opponent("KRABBY", 3), can_run=True)
    bag = {Pocket.BALLS: (Item(ItemData("GREAT BALL", in_battle=ItemUse.IN_FIELD)),)}
    for wanted, label in (("KRABBY", "Throw GREAT BALL"), ("ODDISH", "Run away")):
        scene = scene_of(Wait.BATTLE, [ours], bag, battle=fight, advice=advice_of(catch=(wanted,)))
        assert choice(battle.decide(scene, fight)) == label


def menu_of(*texts):
    return Menu(tuple(Entry(Cursor(row, 0), text) for row, text in enumerate(texts)), Cursor(0, 0))


def test_it_gives_up_a_good_move_for_a_poor_one_only_where_the_walkthrough_says_to_teach_it():
    pupil = pokemon(moves=[FLAME, BUMP])
    shown = {
        "menu": menu_of("a", "b"),
        "pupil": pupil,
        "move": replace(BUMP, name="CLIMB", power=5),
        "history": History(last_option="Teach CLIMB"),
    }
    for do, label in (((), "Do not learn CLIMB"), (("Teach CLIMB",), "Forget FLAME")):
        assert (
            choice(prompt.decide(scene_of(Wait.MENU, [pupil], advice=advice_of(do=do), **shown)))
            == label
        )


def test_it_says_yes_unless_the_walkthrough_refuses_the_topic():
    for said, label in (("Shall I heal them?", "YES"), ("Want a SECRET?", "NO")):
        history = History(recent=[Event(did="Talk", failed=None, text=said)])
        scene = scene_of(
            Wait.YES_NO, menu=menu_of("YES", "NO"), advice=advice_of(), history=history
        )
        assert choice(prompt.decide(scene)) == label
