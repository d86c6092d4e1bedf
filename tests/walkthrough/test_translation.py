import re

import pytest

from tallgrass_harness.games.gold.advice.load import UNCHANGING
from tallgrass_walkthrough.load import load
from tallgrass_walkthrough.schema import WalkthroughError
from tallgrass_walkthrough.translation.translate import (
    NAME,
    PLACEHOLDER,
    SENTENCES,
    Vocabulary,
    read_table,
    translate,
)

NUMBERS, KOREAN = read_table("numbers"), read_table("korean")
NUMBERED = {name for numbers in NUMBERS.values() for name in numbers}
ENGLISH = {kind: {n: name for name, n in numbers.items()} for kind, numbers in NUMBERS.items()}
HANGUL = {kind: {number: f"이름{number}번" for number in names} for kind, names in ENGLISH.items()}


def sentences():
    records = [record for chapter in load().chapters for record in (chapter, *chapter.steps)]
    values = (getattr(record, key, ()) for record in records for key in SENTENCES)
    return {s for value in values for s in ([value] if isinstance(value, str) else value) if s}


def vocabulary(language="korean", base=HANGUL, **names):
    """Each keyword is an English name, with what the cartridge calls it."""
    own = {
        kind: {n: names.get(ENGLISH[kind][n].replace(" ", "_"), name) for n, name in words.items()}
        for kind, words in base.items()
    }
    return Vocabulary(language, own, UNCHANGING)


@pytest.fixture
def written(tmp_path):
    def written(step):
        chapter = f'format_version = 1\ntitle = "Mine"\n[[step]]\n{step}'
        (tmp_path / "1.toml").write_text(chapter, encoding="utf-8")
        return load(tmp_path)

    return written


def test_every_sentence_has_a_translation_and_every_translation_a_sentence():
    assert sentences() - NUMBERED == set(KOREAN)


def test_a_translation_keeps_its_sentences_names_and_figures():
    def figures(text):
        return sorted(re.findall(r"\d+", text))

    for english, korean in KOREAN.items():
        names = {name for name in NAME.findall(english) if not UNCHANGING.match(name)}
        used = {name for name, _ in PLACEHOLDER.findall(korean)}
        # A word to refuse need not be one of the game's names.
        assert used == names - ({english} - NUMBERED), english
        assert used <= NUMBERED, english
        assert figures(korean) == figures(english), english


def test_every_name_in_the_built_in_walkthrough_has_a_number():
    steps = [step for chapter in translate(load(), vocabulary()).chapters for step in chapter.steps]
    left = {name for step in steps for name in NAME.findall(f"{step.goal} {step.place}")}
    assert {name for name in left if not UNCHANGING.match(name)} == set()


def test_the_english_cartridge_gets_the_walkthrough_as_it_is():
    walkthrough = load()
    assert translate(walkthrough, vocabulary("english", ENGLISH)) is walkthrough


def test_names_go_by_number_and_the_harnesss_own_words_stay(written):
    mine = written("""
        goal = "Talk to the manager in the POWER PLANT."
        note = "Mind the FLYING ones on ROUTE 30, and buy GREAT BALLs."
        place = "ROUTE 30 B1F"
        do = ["BUY", "Teach CUT or Use CUT on the tree", "Deposit EGG", "Buy 구슬"]
        done = { item = ["GREAT BALL x5", "HM01"], event = "got TM02", badge = "HIVE" }
    """)
    names = {
        "CUT": "베기",
        "POWER_PLANT": "발전소",
        "FLYING": "날개",
        "ROUTE_30": "30길",
        "GREAT_BALL": "큰공",
        "BUY": "산다",
    }
    korean = translate(mine, vocabulary(**names))
    [step] = korean.chapters[0].steps
    assert (step.goal, step.place) == ("발전소의 소장에게 말을 건다.", "30길 B1F")
    assert step.note == "Mind the 날개 ones on 30길, and buy 큰공s."
    assert step.do == ("산다", "Teach 베기 or Use CUT on the tree", "Deposit EGG", "Buy 구슬")
    assert step.done.item == ("큰공 x5", "HM01")
    assert (step.done.event, step.done.badge) == (("got TM02",), ("HIVE",))
    assert korean.digest != mine.digest


def test_a_name_with_no_number_is_refused_by_line_only_in_another_language(written):
    mine = written('goal = "Shop."\ndo = "Buy MAX REVIVE"\ndone.ask = true')
    with pytest.raises(WalkthroughError, match=r"1\.toml:5: .* no number for 'MAX REVIVE'"):
        translate(mine, vocabulary())
    assert translate(mine, vocabulary("english", ENGLISH)) is mine


def test_an_english_build_that_renames_a_thing_gets_its_name_unless_it_only_moved(written):
    mine = written('goal = "Teach CUT."\ndone.knows = ["CUT", "FLY"]')
    renamed = translate(mine, vocabulary("english", ENGLISH, CUT="CHOP")).chapters[0].steps[0]
    assert (renamed.goal, renamed.done.knows) == ("Teach CHOP.", ("CHOP", "FLY"))
    assert translate(mine, vocabulary("english", ENGLISH, CUT="FLY", FLY="CUT")) is mine
