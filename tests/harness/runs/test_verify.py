import json
import shutil
from contextlib import nullcontext

import pytest

from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun
from tallgrass_harness.games.showdown.plugin import ShowdownPlugin
from tallgrass_harness.runs.verify import Mismatch
from tallgrass_harness.runs.verify import verify as verify_run
from tests.support.processes import assert_refused, tallgrass
from tests.support.runs import CLIMB, command, play, read_json, read_lines, write_lines


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    out = tmp_path_factory.mktemp("played")
    tallgrass("play", "showdown", "--scorer=reference", "--out", out, check=True)
    return next(out.glob("showdown-*"))


@pytest.fixture
def battle(played, tmp_path):
    return shutil.copytree(played, tmp_path / "battle")


def verify(showdown_factory, folder):
    class OnSharedSimulator(ShowdownPlugin):
        def reopen(self, runs, stop):
            return nullcontext(lambda details: showdown_factory.again(details, ""))

    return verify_run(StoredRun.read(folder), OnSharedSimulator("showdown"))


def other_option(line):
    return next(o for o in line["answers"]["action"]["probabilities"] if o != line["taken"])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda line: line["request"]["state"].update(turn=99), "99 for request > state > turn"),
        (lambda line: line["request"]["questions"].pop("action 2"), "questions > action 2"),
        (lambda line: line.update(taken=other_option(line)), "for taken"),
        (lambda line: line.update(rule="timer"), "for rule"),
        (lambda line: line.update(noise={"action": line["taken"]}), "for noise"),
        (lambda line: line["result"]["events"].append("Won!"), "for result > events"),
        (lambda line: line.update(log_hash="0"), "for log_hash"),
        (lambda line: line.update(n=7), "7 for n"),
        (lambda line: line["answers"]["action"]["probabilities"].popitem(), "other options"),
    ],
)
def test_an_edited_log_fails_at_its_first_wrong_line(showdown_factory, battle, edit, message):
    lines = read_lines(battle / "decisions.jsonl")
    edit(lines[5])
    lines[8]["log_hash"] = "0"
    write_lines(battle / "decisions.jsonl", lines)
    with pytest.raises(Mismatch, match=f"line 6, is wrong.*{message}"):
        verify(showdown_factory, battle)


def test_an_answer_to_a_side_question_is_one_that_the_game_offered(showdown_factory, battle):
    lines = read_lines(battle / "decisions.jsonl")
    lines[0]["answers"]["plan"]["choice"] = "Cheat"
    write_lines(battle / "decisions.jsonl", lines)
    with pytest.raises(Mismatch, match=r"line 1, is wrong.*not offer 'Cheat'"):
        verify(showdown_factory, battle)


def test_a_line_that_lacks_a_field_is_named(showdown_factory, battle):
    lines = read_lines(battle / "decisions.jsonl")
    del lines[5]["answers"]
    write_lines(battle / "decisions.jsonl", lines)
    with pytest.raises(BadRun, match=r"line 6, is damaged.*`answers`"):
        verify(showdown_factory, battle)


def test_a_win_is_not_taken_on_the_summarys_word(showdown_factory, battle):
    lines, summary = read_lines(battle / "decisions.jsonl"), read_json(battle / "summary.json")
    assert f"Verified {len(lines)} decisions" in verify(showdown_factory, battle)
    (battle / "summary.json").write_text(json.dumps(summary | {"outcome": "tied"}))
    with pytest.raises(Mismatch, match=r'summary\.json is wrong: it has "tied"'):
        verify(showdown_factory, battle)
    write_lines(battle / "decisions.jsonl", [*lines, lines[-1] | {"n": len(lines) + 1}])
    with pytest.raises(Mismatch, match="over by then"):
        verify(showdown_factory, battle)


@pytest.mark.parametrize("kind", ["noise", "fixed_noise"])
def test_a_run_with_noise_holds(tmp_path, kind):
    folder, _, _ = play(tmp_path, max_decisions=40, **{kind: 0.5})
    assert "Verified 40 decisions: each state" in verify_run(StoredRun.read(folder), CLIMB)


def test_the_command_says_how_much_it_has_checked(battle, capsys):
    command("replay", battle, "--verify")
    assert "each state" in capsys.readouterr().out
    details, summary = read_json(battle / "run.json"), read_json(battle / "summary.json")
    details["versions"]["poke-env"] = "0.1"
    (battle / "run.json").write_text(json.dumps(details))
    command("replay", battle, "--verify")
    assert "versions: poke-env 0.1" in capsys.readouterr().out
    (battle / "summary.json").write_text(json.dumps(summary | {"outcome": "tied"}))
    assert_refused(tallgrass("replay", battle, "--verify"), "summary.json is wrong", status=1)
