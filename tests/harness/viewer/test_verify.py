import json
from contextlib import closing

import pytest

from tallgrass._stored import StoredRun
from tallgrass_harness.verify import Mismatch, take_again
from tests.support.processes import assert_refused, tallgrass
from tests.support.runs import Climb, play, read_json, read_lines, write_lines


def verify(arena, folder):
    run = StoredRun.read(folder)
    with closing(arena.again(run.details, "")) as game:
        return take_again(run, game, with_states=True)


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
        (lambda line: line.pop("answers"), "a field is missing"),
    ],
)
def test_an_edited_log_fails_at_its_first_wrong_line(arena, battle, edit, message):
    lines = read_lines(battle / "decisions.jsonl")
    edit(lines[5])
    lines[8]["log_hash"] = "0"
    write_lines(battle / "decisions.jsonl", lines)
    with pytest.raises(Mismatch, match=f"line 6, is wrong.*{message}"):
        verify(arena, battle)


def test_a_win_is_not_taken_on_the_summarys_word(arena, battle):
    lines, summary = read_lines(battle / "decisions.jsonl"), read_json(battle / "summary.json")
    assert verify(arena, battle) == len(lines)
    (battle / "summary.json").write_text(json.dumps(summary | {"outcome": "tied"}))
    with pytest.raises(Mismatch, match=r'summary\.json is wrong: it has "tied"'):
        verify(arena, battle)
    write_lines(battle / "decisions.jsonl", [*lines, lines[-1] | {"n": len(lines) + 1}])
    with pytest.raises(Mismatch, match="over by then"):
        verify(arena, battle)


def test_a_run_with_noise_holds(tmp_path):
    folder, _, _ = play(tmp_path, max_decisions=40, noise=0.5)
    assert take_again(StoredRun.read(folder), Climb(1), with_states=True) == 40


def test_the_command_says_how_much_it_has_checked(battle):
    assert "each state" in tallgrass("replay", battle, "--verify", check=True).stdout
    details, summary = read_json(battle / "run.json"), read_json(battle / "summary.json")
    details["versions"]["poke-env"] = "0.1"
    (battle / "run.json").write_text(json.dumps(details))
    assert "versions: poke-env 0.1" in tallgrass("replay", battle, "--verify", check=True).stdout
    (battle / "summary.json").write_text(json.dumps(summary | {"outcome": "tied"}))
    assert_refused(tallgrass("replay", battle, "--verify"), "summary.json is wrong", status=1)
