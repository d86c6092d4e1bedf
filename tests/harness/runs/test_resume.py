import json
import shutil
import signal
import subprocess

import pytest

from tallgrass import InputError
from tallgrass.runs.reader import find_runs
from tallgrass_harness.runs.writer import RunWriter
from tests.support.battles import play_showdown
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    assert_refused,
    invoke,
    tallgrass,
    wait_until,
)
from tests.support.runs import command, lasting, read_json, same_game, snapshot


@pytest.fixture
def resume(capsys):
    def resume(*arguments):
        command("resume", "--json", *arguments)
        return json.loads(capsys.readouterr().out)["runs"]

    return resume


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    runs = play_showdown(out, "--scorer=random", "--games=8", "--jobs=4")["runs"]
    return [out / run["run_id"] for run in runs]


@pytest.fixture
def killed(whole, tmp_path):
    """As a kill in the middle of the eleventh line leaves it."""
    folder = shutil.copytree(whole[0], tmp_path / "moved")
    lines = (folder / "decisions.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "decisions.jsonl").write_bytes(b"".join(lines[:10]) + lines[10][:99])
    for name in ("summary.json", "battle.log", "replay.html"):
        (folder / name).unlink()
    return folder


def test_a_killed_run_ends_as_one_left_alone(resume, whole, killed):
    [summary] = resume(killed)
    assert same_game(killed, whole[0])
    assert (killed / "battle.log").read_bytes() == (whole[0] / "battle.log").read_bytes()
    assert (summary["run_id"], summary["resumes"]) == (whole[0].name, 1)
    assert read_json(killed / "run.json")["resumes"][0]["after"] == 10


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_batch_that_is_stopped_is_finished_by_its_folder(resume, whole, tmp_path, ending):
    play = [COMMAND, "play", "showdown", "--scorer=random", "--games=8", "--jobs=2", "--batch=b"]
    with subprocess.Popen([*play, f"--out={tmp_path}"], env=ENVIRONMENT) as game:
        wait_until(lambda: any(f.stat().st_size for f in tmp_path.glob("*/*.jsonl")))
        game.send_signal(signal.SIGSTOP)
        assert len(list(tmp_path.glob("*/run.json"))) < 8
        assert_refused(invoke("resume", tmp_path), "'b' is being played by another process")
        game.send_signal(ending)
        game.send_signal(signal.SIGCONT)
    runs = resume(tmp_path, "--jobs=3")
    assert sorted(run["seed"] for run in runs) == list(range(8))
    assert all(same_game(tmp_path / run["run_id"], whole[run["seed"]]) for run in runs)
    assert {run.details.batch for run in find_runs([tmp_path])} == {"b"}
    before = snapshot(tmp_path)
    assert (len(resume(tmp_path)), snapshot(tmp_path)) == (8, before)
    assert not list(tmp_path.glob(".*"))


def test_a_limit_holds_until_it_is_reached_and_is_then_lifted_for_a_named_run(
    resume, whole, tmp_path, capsys
):
    [run] = play_showdown(tmp_path, "--scorer=random", "--max-decisions=4")["runs"]
    folder = tmp_path / run["run_id"]
    assert resume(tmp_path) == [run]
    assert resume(folder, "--max-decisions=9")[0]["decisions"] == 9
    (folder / "summary.json").unlink()
    assert resume(folder)[0]["decisions"] == 9
    assert resume(folder)[0]["resumes"] == 3
    assert same_game(folder, whole[0])
    before = snapshot(folder)
    command("resume", folder)
    assert "Nothing to resume" in capsys.readouterr().err
    assert snapshot(folder) == before


def test_only_the_limit_that_was_reached_is_lifted(resume, tmp_path):
    [run] = play_showdown(tmp_path, "--scorer=random", "--max-decisions=2", "--budget=1")["runs"]
    folder = tmp_path / run["run_id"]
    assert resume(folder, "--budget=0")[0]["decisions"] == 2
    assert "budget of $0.00 is spent" in resume(folder)[0]["reason"]
    assert resume(folder)[0]["outcome"] == "lost"


def test_another_scorer_can_take_over_and_the_report_says_so(resume, killed, server, capsys):
    resume(killed, "--scorer", server.address, "--model=gemma-sliding", "--max-decisions=11")
    assert [line["model"] for line in lasting(killed)] == ["random"] * 10 + ["gemma-sliding"]
    command("report", killed)
    printed = capsys.readouterr().out
    assert "random (no model), then gemma-sliding against" in printed
    assert "1 resumed" in printed


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), "utf-8")


@pytest.mark.parametrize(
    ("name", "old", "new", "phrase"),
    [
        ("run.json", '"seed": 0', '"seed": 1', "does not replay: at decision 1"),
        ("run.json", '"heuristic"', '"max-power"', "log_hash comes out as"),
        ("run.json", '"format_version": 1', '"format_version": 2', "upgrade Tallgrass"),
        ("run.json", '"switches"', '"witches"', "missing required field `switches`"),
        ("run.json", '"showdown"', '"chess"', "no game 'chess' is installed"),
        ("run.json", "{", "", "damaged"),
        ("decisions.jsonl", '{"n":3', '"n":3', "line 3, is damaged"),
    ],
)
def test_a_run_that_cannot_be_resumed_is_refused_and_left_as_it_was(killed, name, old, new, phrase):
    edit(killed / name, old, new)
    (killed / ".lock").unlink()
    before = snapshot(killed)
    with pytest.raises(InputError, match=phrase) as refusal:
        command("resume", killed)
    assert str(refusal.value).count("damaged") <= 1
    assert snapshot(killed) == before


def test_a_run_that_is_being_played_is_refused(killed):
    held = RunWriter(killed, "held")
    assert_refused(tallgrass("resume", killed), "being played by another process")
    held.close()


def test_what_is_no_run_is_named(tmp_path):
    (tmp_path / "file").touch()
    for name, phrase in ((".", "holds no run"), ("file", "is a file"), ("gone", "does not exist")):
        with pytest.raises(InputError, match=phrase):
            command("resume", tmp_path / name)
