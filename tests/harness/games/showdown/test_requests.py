"""What the scorer is told, and what it is not."""

import json
import random
import re

import pytest

from tallgrass_harness.game import Outcome
from tallgrass_harness.games.showdown.switches import Switches
from tests.support.battles import RULES, battle, facts, mon, options, play_out, take

OURS = [
    mon("Lanturn", "Thunderbolt", "Scald", "Toxic", "Agility", ability="Volt Absorb"),
    mon("Garchomp", "Earthquake", "Swords Dance", "Dragon Claw", item="Leftovers"),
]
THEIRS = [
    mon("Corviknight", "Brave Bird", "Roost", "Bulk Up", ability="Mirror Armor"),
    mon("Gastrodon", "Recover", "Earthquake", ability="Storm Drain"),
]


def test_the_opponents_hidden_moves_item_ability_and_bench_change_no_request(showdown_factory):
    def requests(hidden_moves, item, ability, bench):
        theirs = [mon("Blissey", "Seismic Toss", *hidden_moves, item=item, ability=ability), *bench]
        game = battle(showdown_factory, OURS, theirs, ["move 1"] * 4)
        labels = ["Use Scald", "Use Agility", "Switch to Garchomp", "Use Swords Dance"]
        seen = []
        for label in labels:
            seen.append(game.next().request())
            take(game, label)
        return [*seen, game.next().request()]

    one = requests(["Toxic", "Soft-Boiled"], "Heavy-Duty Boots", "Natural Cure", THEIRS)
    other_bench = [mon("Gengar", "Shadow Ball"), mon("Ditto", "Transform", ability="Imposter")]
    assert one == requests(["Ice Beam"], "Shed Shell", "Serene Grace", other_bench)
    assert "Seismic Toss" in one[-1].state["opponent"]["moves seen"]
    # What shows does change them, so the comparison can fail.
    assert one != requests(["Toxic", "Soft-Boiled"], "Leftovers", "Natural Cure", THEIRS)


def test_our_channel_holds_the_opponents_hp_only_as_a_percentage(showdown_factory):
    game = showdown_factory.against_bot(RULES, "heuristic", Switches(), 1)
    play_out(game)
    log = game.files()["battle.log"].decode()
    assert set(re.findall(r"\|p2a: [^|]+\|(?:[^|]+\|)?\d+/(\d+)", log)) == {"100"}
    assert "100" not in re.findall(r"\|p1a: [^|]+\|(?:[^|]+\|)?\d+/(\d+)", log)
    assert "|split|" not in log


def test_feedback_recalls_order_effectiveness_hp_and_effects_for_three_turns(showdown_factory):
    game = battle(showdown_factory, OURS, THEIRS, ["move 3", "move 1", "move 2", "switch 2"])
    take(game, "Use Agility", "Use Thunderbolt", "Use Toxic", "Use Thunderbolt")
    turns = facts(game)["last turns"]
    assert list(turns) == ["turn 2", "turn 3", "turn 4"]
    ours, theirs = turns["turn 2"]
    assert re.match(
        r"Your Lanturn went first with Thunderbolt: super effective, their Corviknight 100% to \d",
        ours,
    )
    assert re.match(
        r"Their Corviknight used Brave Bird: not very effective, your Lanturn 100% to \d+%, "
        r"their Corviknight \d+% to \d+% \(Recoil\)",
        theirs,
    )
    assert (
        turns["turn 3"][0] == "Your Lanturn went first with Toxic: no effect on their Corviknight"
    )
    assert turns["turn 4"] == [
        "The opponent sent out Gastrodon",
        "Your Lanturn used Thunderbolt: no effect on their Gastrodon",
    ]


def test_knowledge_gives_match_ups_and_the_simulators_own_descriptions(showdown_factory):
    game = battle(showdown_factory, OURS, THEIRS)
    state = facts(game)
    assert state["opponent"]["takes"].startswith("2x Electric, Fire; 0.5x ")
    assert state["opponent"]["takes"].endswith("0.25x Bug, Grass; 0x Ground, Poison")
    assert state["yours"]["moves"]["Scald"].startswith(
        "Water, special, power 80. 30% chance to burn"
    )
    assert state["yours"]["ability"].startswith("Volt Absorb (This Pokemon heals 1/4")
    assert options(game)["Use Thunderbolt"].startswith("2x; ")
    take(game, "Switch to Garchomp")
    assert "1/16 of its max HP" in facts(game)["yours"]["item"]


@pytest.mark.parametrize(
    ("off", "gone"),
    [
        ({"feedback": False}, {"went first"}),
        ({"knowledge": False}, {"chance to burn", "0x Ground", "heals 1/4"}),
        ({"votes": 1}, {"action 2"}),
        ({"facts": False}, {"deals ", "you are ", "Which plan"}),
    ],
)
def test_each_switch_takes_away_its_own_part_and_no_other(showdown_factory, off, gone):
    marks = {"went first", "chance to burn", "0x Ground", "heals 1/4", "action 2", "deals "}
    marks |= {"you are ", "Which plan"}
    requests, _ = play_out(battle(showdown_factory, OURS, THEIRS, **off))
    assert {mark for mark in marks if mark not in "".join(requests)} == gone


def test_the_facts_say_who_is_faster_and_what_a_boost_would_change(showdown_factory):
    game = battle(
        showdown_factory, [mon("Slowbro", "Scald", "Agility", "Trick Room")], THEIRS, ["move 2"] * 3
    )
    assert facts(game)["outlook"]["speed"] == "you are slower (94 to about 153)"
    assert options(game)["Use Agility"].endswith(", faster")
    take(game, "Use Trick Room")
    assert facts(game)["outlook"]["speed"] == "you are faster (94 to about 153)"
    assert options(game)["Use Agility"].endswith(", slower")


def test_a_switch_says_how_hurt_the_one_who_comes_in_is(showdown_factory):
    game = battle(showdown_factory, OURS, THEIRS, ["move 1", "move 3"])
    assert "HP" not in options(game)["Switch to Garchomp"]
    take(game, "Use Scald", "Switch to Garchomp")
    health = facts(game)["your bench"]["Lanturn"]
    assert health != "HP 100%"
    assert health in options(game)["Switch to Lanturn"].split("; ")


def test_the_facts_say_whether_it_heals_faster_than_we_hurt_it(showdown_factory):
    game = battle(showdown_factory, OURS, THEIRS, ["move 2", "move 3"])
    assert facts(game)["outlook"]["its healing"].endswith("(not seen): you hurt it faster")
    take(game, "Switch to Garchomp")
    estimates = facts(game)["outlook"]
    assert estimates["its healing"] == "50% a turn with Roost: it heals faster than you hurt it"
    predicted = re.search(r"after Bulk Up \(not seen\), yours (deals \S+)", estimates["its boost"])[
        1
    ]
    assert predicted not in options(game)["Use Dragon Claw"]
    take(game, "Use Earthquake")
    assert predicted in options(game)["Use Dragon Claw"]


def test_the_facts_name_the_immune_bench_once_it_is_revealed_and_count_the_bait(showdown_factory):
    game = battle(showdown_factory, OURS, THEIRS, ["switch 2", "switch 2", "switch 2"])
    assert "immune" not in json.dumps(options(game))
    take(game, "Use Thunderbolt", "Use Agility")
    assert options(game)["Use Thunderbolt"].endswith("immune on their bench: Gastrodon")
    assert options(game)["Use Scald"].endswith("immune on their bench: Gastrodon")
    take(game, "Use Scald")
    assert facts(game)["outlook"]["switches to one immune to your move"] == 2


def test_a_move_that_is_known_to_fail_says_so(showdown_factory):
    ours = [mon("Mew", "Stealth Rock", "Toxic", "Fake Out", "Thunder Wave")]
    game = battle(showdown_factory, ours, THEIRS, ["move 2", "switch 2"])

    def failing():
        return [label[4:] for label, text in options(game).items() if "would fail" in (text or "")]

    assert failing() == ["Toxic"]
    take(game, "Use Stealth Rock", "Use Fake Out")
    assert failing() == ["Stealth Rock", "Fake Out", "Thunder Wave"]


def test_a_plan_is_kept_for_four_turns_or_until_its_opponent_leaves(showdown_factory):
    game = battle(showdown_factory, OURS, THEIRS, ["move 2"] * 6 + ["switch 2"])
    plans = []
    for name in ["boost", None, None, None, None, "outlast", None, "attack"]:
        decision = game.next()
        plans.append(decision.facts.get("your plan", "").partition(":")[0])
        assert bool(decision.side_questions) == bool(name)
        if name:
            decision.side_questions["plan"].keep(name)
        take(game, "Use Agility")
    assert plans == ["", *["boost"] * 4, "", "outlast", ""]


@pytest.mark.parametrize(
    ("user", "move", "target"),
    [
        (mon("Garchomp"), "Earthquake", mon("Blissey")),
        (mon("Azumarill", ability="Huge Power", item="Choice Band"), "Liquidation", mon("Lugia")),
        (mon("Lapras"), "Freeze-Dry", mon("Suicune")),
        (mon("Corviknight"), "Body Press", mon("Registeel")),
        (mon("Alakazam", item="Life Orb"), "Psyshock", mon("Cresselia")),
        (mon("Umbreon"), "Foul Play", mon("Groudon")),
        (mon("Sylveon", ability="Pixilate"), "Hyper Voice", mon("Umbreon")),
        (mon("Pelipper", ability="Drizzle"), "Weather Ball", mon("Cresselia")),
        (mon("Blissey"), "Seismic Toss", mon("Mew")),
        (mon("Raichu"), "Grass Knot", mon("Snorlax", ability="Thick Fat")),
        (mon("Scizor", ability="Technician"), "Bullet Punch", mon("Mew")),
        (mon("Charizard", item="Charcoal"), "Fire Pledge", mon("Snorlax", ability="Thick Fat")),
        (mon("Cloyster", ability="Skill Link"), "Icicle Spear", mon("Registeel")),
        (mon("Torkoal"), "Eruption", mon("Cresselia")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_simulators_damage_is_in_the_stated_range_which_is_narrow(
    showdown_factory, user, move, target
):
    dealt = []
    for seed in range(6):
        idle = target | {"moves": ["Splash"]}
        idle["ability"] = "Multiscale" if target["name"] == "Lugia" else target["ability"]
        game = battle(showdown_factory, [user | {"moves": [move]}], [idle], seed=seed)
        stated = re.search(r"deals (\d+)(?:-(\d+))?%", options(game)[f"Use {move}"])
        event = next(e for e in take(game, f"Use {move}")["events"] if move in e)
        if "critical" not in event:
            dealt.append(100 - int(re.search(r"their \S+ 100% to (\d+)%", event)[1]))
    low, high = int(stated[1]), int(stated[2] or stated[1])
    # The bar is rounded up, and so is each hit.
    assert low - 2 <= min(dealt) <= max(dealt) <= high + 1
    assert high <= low * 1.2 + 1


def test_in_random_battles_most_damage_is_in_the_stated_range(showdown_factory):
    """The rest meets an item that had not been seen, or a boost made earlier in the turn."""
    inside = []
    for seed in range(25):
        game, source = (
            showdown_factory.against_bot(RULES, "max-power", Switches(), seed),
            random.Random(seed),
        )
        while not isinstance(decision := game.next(), Outcome):
            attacks = [o for o in decision.options if "KO in" in (o.description or "")]
            option = source.choice(attacks or decision.options)
            events = game.act(option).result["events"]
            stated = re.search(r"deals (\d+)-(\d+)%", option.description or "")
            pattern = (
                rf"Your .* {option.label[4:]}: (?:[a-z ]+effective, )?their [^,]+ (\d+)% to (\d+)%"
            )
            hit = next(filter(None, (re.match(pattern, event) for event in events)), None)
            if attacks and stated and hit and hit[2] != "0" and "critical" not in str(events):
                inside.append(int(stated[1]) - 2 <= int(hit[1]) - int(hit[2]) <= int(stated[2]) + 2)
    assert len(inside) > 100
    assert sum(inside) / len(inside) > 0.85


def test_dynamax_is_offered_only_when_it_is_on(showdown_factory):
    assert not [
        label for label in options(battle(showdown_factory, OURS, THEIRS)) if "Dynamax" in label
    ]
    game = battle(showdown_factory, OURS, THEIRS, ["move 2"], rules="gen8randombattle")
    assert options(game)["Dynamax, then use Toxic"] == "as Max Guard"
    plain, maxed = (options(game)[f"{verb} Scald"] for verb in ("Use", "Dynamax, then use"))
    assert maxed.startswith("as Max Geyser; ")
    ratio = int(re.search(r"-(\d+)%", maxed)[1]) / int(re.search(r"-(\d+)%", plain)[1])
    assert ratio == pytest.approx(130 / 80, abs=0.07)
    assert "Max Geyser" in str(take(game, "Dynamax, then use Scald")["events"])
    assert facts(game)["yours now"].endswith("Dynamax")
    assert options(game)["Use Thunderbolt"].startswith("as Max Lightning")
    assert not [label for label in options(game) if "Dynamax" in label]


@pytest.mark.parametrize(
    ("rules", "ours", "label", "shows"),
    [
        (
            "gen7randombattle",
            {"item": "Charizardite X"},
            "Mega Evolve, then use Ember",
            "Mega Evolved",
        ),
        ("gen7randombattle", {"item": "Firium Z"}, "Use Z-Power on Ember", "Inferno Overdrive"),
        ("gen9randombattle", {"teraType": "Grass"}, "Terastallize, then use Ember", "Tera Grass"),
    ],
)
def test_each_generations_special_move_is_an_option(showdown_factory, rules, ours, label, shows):
    game = battle(
        showdown_factory,
        [mon("Charizard", "Ember") | ours],
        [mon("Blissey", "Splash")],
        rules=rules,
    )
    assert shows in str(take(game, label)["events"])
    assert list(options(game)) == ["Use Ember"]
