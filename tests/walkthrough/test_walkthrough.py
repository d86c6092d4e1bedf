from dataclasses import replace

import pytest

from tallgrass_walkthrough.check import Names, check
from tallgrass_walkthrough.load import load
from tallgrass_walkthrough.progress import Facts, find_step
from tallgrass_walkthrough.schema import BADGES, WalkthroughError
from tests.support.processes import assert_refused, invoke

CHAPTER = """\
format_version = 1
title = "Café"

[[step]]
goal = "Get the key."
place = "SHED"
do = ["Talk to Pat or Talk to Sam"]
done.item = "KEY x2"

[[step]]
goal = "Turn it on."
again = true
done = { event = "it is on", at = "HALL" }

[[step]]
goal = "Win."
level = 20
team = 2
done.badge = "HIVE"
"""
NAMES = Names(
    {"SHED", "HALL"}, {"KEY"}, {"CUT"}, {"FERN"}, lambda place: ["Talk to Pat", "Talk to Sam"]
)
NOTHING = Facts("SHED", [], 0, 0, {}, [], lambda number: False)


@pytest.fixture
def read(tmp_path):
    def read(text=CHAPTER, encoding="utf-8"):
        (tmp_path / "events.toml").write_text('"it is on" = 7\n')
        (tmp_path / "1.toml").write_bytes(text.encode(encoding))
        check(walkthrough := load(tmp_path), NAMES)
        return walkthrough

    return read


def test_pages_turn_on_facts_and_only_a_step_marked_again_comes_back(read):
    def goal(**facts):
        found = find_step(walkthrough, replace(NOTHING, **facts), passed)
        return found and found[1].goal

    walkthrough, passed = read(), []
    assert [goal(), goal(items={"KEY": 1})] == ["Get the key."] * 2
    assert [goal(items={"KEY": 2}), goal()] == ["Turn it on."] * 2
    assert [goal(flag=lambda n: n == 7), goal(place="HALL"), goal()] == [
        "Win.",
        "Win.",
        "Turn it on.",
    ]


def test_what_was_done_early_is_skipped_and_a_chapter_ends_with_its_last_step(read):
    early = replace(NOTHING, items={"KEY": 5}, flag=lambda number: True)
    assert find_step(read(), early, [])[1].goal == "Win."
    assert find_step(read(), replace(NOTHING, badge_bits=0b10), []) is None


@pytest.mark.parametrize(
    ("done", "holds", "fails"),
    [
        ('lacks = "KEY"', {}, {"items": {"KEY": 1}}),
        ('entered = "HALL"', {"entered": ["HALL"]}, {}),
        ("money_under = 5", {"money": 4}, {"money": 5}),
        ('party_has = "FERN"', {"party": [("FERN", [])]}, {}),
        ('party_lacks = "FERN"', {}, {"party": [("FERN", [])]}),
        ('knows = "CUT"', {"party": [("FERN", ["CUT"])]}, {"party": [("FERN", [])]}),
        ('knows = "CUT", pupil = "FERN"', {}, {"party": [("FERN", []), ("REED", ["CUT"])]}),
        ('owns = "FERN"', {"box": ["FERN"]}, {"box": ["REED"]}),
        ('owns = "FERN"', {"party": [("FERN", [])]}, {}),
        ('did = "Talk to Pat"', {"last_option": "Talk to Pat"}, {"last_option": "Talk to Sam"}),
        ('card = "radio"', {"cards": ["map", "radio"]}, {"cards": ["map"]}),
        ('every_event = ["it is on", "beat Will"]', {"flag": bool}, {"flag": lambda n: n == 7}),
    ],
)
def test_each_kind_of_fact(read, done, holds, fails):
    walkthrough = read(CHAPTER.replace('done.badge = "HIVE"', f"done = {{ {done} }}"))
    assert find_step(walkthrough, replace(NOTHING, **holds), []) is None
    assert find_step(walkthrough, replace(NOTHING, **fails), []) is not None


def test_a_step_is_optional_only_where_it_says_so(read):
    steps = read(CHAPTER.replace("again = true", "optional = true")).chapters[0].steps
    assert [step.optional for step in steps] == [False, True, False]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_walkthrough(read, encoding):
    assert read(CHAPTER.replace("\n", "\r\n"), encoding).digest == read().digest
    assert read(CHAPTER.replace("Win", "Lose")).digest != read().digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"SHED"', '"Shed"', "1.toml:6: unknown place 'Shed'; did you mean 'SHED'?"),
        ("KEY x2", "LOCK x2", "1.toml:8: unknown item 'LOCK'"),
        ("Talk to Sam", "Talk to Max", "1.toml:7: unknown option in SHED: 'Talk to Max'"),
        ('"it is on"', '"it is off"', "1.toml:13: unknown event 'it is off'"),
        ("team = 2", 'keep = "FREN"', "1.toml:18: unknown Pokémon 'FREN'"),
        ('done.badge = "HIVE"', 'done.card = "radar"', "1.toml:19: unknown card 'radar'"),
        ("level =", "levle =", "1.toml:17: unknown key 'levle'; did you mean 'level'?"),
        ("done.badge", "done.medal", "1.toml:19: unknown key 'medal'"),
        ("team = 2", 'team = "two"', "1.toml:18: team takes a whole number"),
        ("team = 2", "team = 0", "1.toml:18: team takes a whole number"),
        ('done.badge = "HIVE"', "", "1.toml:15: done is missing"),
        ('goal = "Win."', "goal = Win", "1.toml:16: Invalid value"),
        (
            "format_version = 1",
            "format_version = 3",
            "1.toml:1: this release reads format_version = 1 to 2, and the file has 3",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(read, old, new, message):
    with pytest.raises(WalkthroughError) as raised:
        read(CHAPTER.replace(old, new))
    assert message in str(raised.value)


def test_another_encoding_is_named(read):
    with pytest.raises(WalkthroughError, match=r"1\.toml:2: this is not UTF-8"):
        read(encoding="cp1252")


def test_the_built_in_one_leads_to_each_badge_and_its_copy_is_the_same(tmp_path):
    steps = [step for chapter in load().chapters for step in chapter.steps]
    assert {badge for step in steps for badge in step.done.badge} == set(BADGES)
    assert steps[-1].catch == ("HO-OH",)
    assert invoke("walkthrough", "copy", tmp_path / "mine").returncode == 0
    assert load(tmp_path / "mine").digest == load().digest
    assert_refused(invoke("walkthrough", "copy", tmp_path / "mine"), "is in use")
