"""What games and callers declare as unread, and what a student then reads."""

import json
import re
import shutil

import pytest
from tokenizers import Tokenizer

from tallgrass import Choice, InputError
from tallgrass.protocol.content import compact
from tallgrass.runs.reader import StoredRun
from tallgrass_harness.games.gold.unread import UNREAD_DETAILS as GOLD
from tallgrass_harness.games.showdown.unread import UNREAD_DETAILS as SHOWDOWN
from tallgrass_server.distil.normalizer import SYMBOLS, make_normalizer
from tallgrass_server.distil.unread import unread_rules, wording_of
from tallgrass_server.distil.vocabulary import write_tokenizer
from tallgrass_server.models.catalogue import SPROUT
from tallgrass_server.prompt.pieces import question_pieces
from tests.support.processes import ROOT
from tests.support.runs import play, read_json, read_lines, write_lines

MOVES = "PECK (flying, power 35, 35 PP); HOOT (no direct damage, 40 PP)"
GOLD_STATE = {
    "priorities": "Heal first.",
    "party": [
        f"OWL, level 9, normal/flying, 30 HP, attack 9, special attack 8; {MOVES}",
        "ANT, level 5, bug, 9 HP; BITE (power 60)",
        "FLEA, level 2, bug, 7 HP",
    ],
    "walkthrough": {"note": 'Say "hi]}".', "do": ["Climb"]},
    "battle": "wild",
    "yours": "OWL, HP 12/30; PP left: PECK 34/35, HOOT 2/40",
    "recent": [{"did": "Wait", "text": "Well }"}],
}
SHOWDOWN_STATE = {
    "battle": "Pokémon Showdown, [Gen 8] Random Battle",
    "opponent": {"moves": {"Peck": "{"}},
    "your bench": {"Ho-Oh": "fainted", "Mew": "HP 50%"},
    "outlook": {
        "speed": "you are faster (193 to about 154)",
        "its attacks on you": {"Surf (not seen)": "46-54%", "Peck": "9%", "Jab (priority)": "5-6%"},
    },
    "turn": 3,
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return play(tmp_path_factory.mktemp("template"), max_decisions=1)[0]


@pytest.fixture
def run(template, tmp_path):
    """Makes a run of one decision, from its game's name, its state and its fields of run.json."""

    def make(game, state, **details):
        folder = shutil.copytree(template, tmp_path / str(len(list(tmp_path.iterdir()))))
        details = read_json(folder / "run.json") | {"game": game, **details}
        (folder / "run.json").write_text(json.dumps(details))
        [line] = read_lines(folder / "decisions.jsonl")
        line["request"]["state"] = state
        write_lines(folder / "decisions.jsonl", [line])
        return StoredRun.read(folder)

    return make


def words(state, rules):
    return " ".join(re.findall(r"\w+", make_normalizer(rules).normalize_str(compact(state))))


def test_with_nothing_declared_everything_is_read(run):
    state = GOLD_STATE | SHOWDOWN_STATE
    rules = unread_rules([run("gold", state)])
    assert words(state, rules) == " ".join(re.findall(r"\w+", compact(state)))


@pytest.mark.parametrize("value", ["x", ["x", {"]": '"}'}], {}, -1.5e-7, True, None])
def test_a_named_field_is_left_out_whatever_its_value_and_depth(run, value):
    state = {"a.b": value, "in": {"a.b": value, "axb": 1}, 'x"a.b': 2, "said": '{"a.b":3}'}
    by_game = unread_rules([run("mine", state, unread=["a.b"])])
    by_caller = unread_rules([run("mine", state)], ["a.b"])
    assert words(state, by_game) == words(state, by_caller) == "in axb 1 x a b 2 said a b 3"


def test_a_field_named_as_the_compilers_does_not_take_the_question_with_it(run):
    normalize = make_normalizer(unread_rules([run("mine", {})], ["instructions"])).normalize_str
    assert "Which" in normalize(question_pieces(Choice(["a"], "Which?"), "A")[0])
    assert "rules" not in normalize(compact({"instructions": "rules"}))


def test_gold_and_showdown_skip_their_prose_and_read_the_facts_beside_it_even_when_mixed(run):
    rules = unread_rules(
        [run("gold", GOLD_STATE, **GOLD), run("showdown", SHOWDOWN_STATE, **SHOWDOWN)]
    )
    assert words(GOLD_STATE, rules) == (
        "OWL level 9 ANT level 5 do Climb battle wild yours OWL HP 12 30 HOOT 2 40"
    )
    asking = words(GOLD_STATE | {"the game asks": "“Ready?”"}, rules)
    assert asking.endswith("did Wait text Well the game asks")
    assert words(SHOWDOWN_STATE, rules) == "you are faster 46 Jab priority 5"
    options = {
        "Switch to Mew": "is hit 2x; HP 50%; takes 20-24% from Jab on entry; deals 9% with Peck",
        "Use Peck": "0.5x; deals 30-36%; KO in 3-4",
        "Go to TOWN": "the way to CITY gym (for the goal, 2 exits away); done once",
        "Use PECK": None,
    }
    pieces = map(make_normalizer(rules).normalize_str, question_pieces(Choice(options), "ABCD"))
    assert " ".join(re.findall(r"\w+", "".join(pieces))) == (
        "null A HP 50 20 deals 9 B deals 30 Peck C for the goal 2 Go to TOWN D PECK"
    )


def test_their_declarations_cut_a_state_as_sprouts_tokenizer_does(run, tmp_path):
    def parts(folder):
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        text = tokenizer.normalizer.normalize_str(compact(state))
        return [part for part, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)]

    state = read_json(ROOT / "examples/gold-decision.json")["state"] | {"by": "ROUTE 29 gate"}
    runs = [run("gold", state, **GOLD), run("showdown", SHOWDOWN_STATE, **SHOWDOWN)]
    write_tokenizer([], tmp_path, unread_rules(runs), wording_of(runs))
    assert parts(tmp_path) == parts(SPROUT.folder)


def test_one_games_rule_takes_nothing_from_another_games_states(run, capsys):
    theirs = {"note": "prose", "log": "prose", "hp": "5 of 9"}
    mine = {"note": "the code", "size": "3 of 4"}
    unread = ["note", "log", {"text": r" of \d+"}, {"symbols": True}]
    runs = [run("theirs", theirs, unread=unread), run("mine", mine)]
    rules = unread_rules(runs)
    assert words(mine, rules) == "note the code size 3 of 4"
    assert (words(theirs, rules), SYMBOLS in rules) == ("note prose hp 5 of 9", False)
    assert 'in theirs, since another game reads it: "note", {"text"' in capsys.readouterr().err
    assert words(theirs, unread_rules(runs[:1])) == "hp 5"


def test_a_games_runs_must_agree_and_one_that_declares_nothing_goes_with_the_rest(run):
    state = {"a": 1, "b": 2, "c": 3}
    silent, both, one = (
        run("g", state, **x) for x in ({}, {"unread": ["a", "b"]}, {"unread": ["b"]})
    )
    assert words(state, unread_rules([silent, both])) == "c 3"
    assert words(state, unread_rules([silent, both, one])) == "a 1 c 3"


@pytest.mark.parametrize(
    ("unread", "phrase"),
    [
        ("note", "Expected `array"),
        ([3], r"\$.unread\[0\]"),
        ([{"feild": "a"}], "unknown field `feild`"),
        ([""], "must be a field's name"),
        ([{"field": "a", "text": "b"}], "must be a field's name"),
        (["a\0"], "printable"),
        (["a" * 300], "over 250 characters"),
        ([str(n) for n in range(200)], "length <= 128"),
        (["meaning"], "picks an option"),
        ([{"text": "."}], "picks an option"),
        ([{"text": "(?:a+)+b"}], r"cannot go on with '\+b'"),
        ([{"text": r"a(\1)"}], "cannot go on"),
        ([{"text": "a{99999}"}], "cannot go on"),
        ([{"text": "ab)(?:c"}], "cannot go on"),
        ([{"text": "(?<=a*)bc"}], "cannot go on"),
        ([{"text": "ab(?:c"}], "is wrong"),
        ([{"text": "a[z-a]"}], "is wrong"),
        ([{"text": "~*"}], "needs a character"),
        ([{"field": "a", "followed_by": "(?:.*)*"}], "cannot go on"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_file(run, unread, phrase):
    with pytest.raises(InputError, match=rf"run\.json is damaged.*{phrase}"):
        unread_rules([run("theirs", {}, unread=unread)])


def test_many_games_cannot_add_up_to_more_work_than_one(run):
    runs = [run(game, {}, unread=[{"text": f"{game}~{'(?=.*)' * 30}"}]) for game in "ab"]
    with pytest.raises(InputError, match=r"60 of \* and \+.*--read-all"):
        unread_rules(runs)


@pytest.mark.parametrize("pattern", ["aa" + "a*" * 30 + "!", "aa" + "(?:a|a)" * 33 + "!"])
def test_a_pattern_that_would_backtrack_for_ever_does_not(run, pattern):
    rules = unread_rules([run("theirs", {}, unread=[{"text": pattern}])])
    assert words(["a" * 2000 + " !"], rules) == "a" * 2000
