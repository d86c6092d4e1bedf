"""Batches whose games have a process each, as Gold's do."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import psutil
import pytest
from msgspec.structs import replace
from rich.console import Console

from tallgrass import TallgrassError, Unavailable, Usage
from tallgrass.runs.reader import StoredRun, find_runs
from tallgrass.runs.records import Settings
from tallgrass_harness.cli.results import finish
from tallgrass_harness.loop import Standing
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runner.cores import usable_cores
from tallgrass_harness.runner.jobs import new_jobs, resumed_job
from tallgrass_harness.runner.progress import ProgressDisplay
from tests.support.crashing import CRASH_AFTER, Crashing, InProcesses, climb_again
from tests.support.processes import ROOT, free_port, running, wait_until
from tests.support.runs import Climb, ClimbPlugin, lasting, play, read_lines

CLIMB = InProcesses("climb")


def jobs(out, game, games, scorer="random", **settings):
    return new_jobs(CLIMB, [game], range(games), scorer, Settings(**settings), out)


def test_a_crash_costs_only_its_game_which_says_why_and_can_be_resumed(tmp_path, capsys):
    faults = ["segfault", "kill", "exception", "refusal", None]
    batch = Batch(2, timeout=9)
    batch.play(jobs(tmp_path / "runs", partial(Crashing, faults), len(faults)))
    with pytest.raises(TallgrassError):
        finish(batch, True, None)
    printed = capsys.readouterr()
    summaries = json.loads(printed.out)["runs"]
    assert [(run["outcome"], run["reason"]) for run in summaries] == [
        ("interrupted", "crashed: killed by SIGSEGV"),
        ("interrupted", "crashed: killed by SIGKILL, perhaps for want of memory"),
        ("interrupted", "crashed: ZeroDivisionError: division by zero"),
        ("interrupted", "too many options"),
        ("finished", None),
    ]
    assert [run["decisions"] for run in summaries[:4]] == [CRASH_AFTER] * 4
    assert "5 games: 3 crashed, 1 finished, 1 interrupted" in printed.err
    assert "seed 4: 2 badges" in printed.err
    assert "To go on: tallgrass resume" in printed.err
    for run in (batch.runs[0], batch.runs[2]):
        assert "crashing.py" in (run.path / "crash.log").read_text()

    killed = batch.runs[1]
    Batch(None, timeout=9).play(
        [resumed_job(StoredRun.read(killed.path), CLIMB, climb_again, None, {})]
    )
    alone, _, _ = play(tmp_path / "alone", Climb(1, 30))
    assert lasting(killed.path) == lasting(alone)
    assert StoredRun.read(killed.path).outcome == "finished"


def test_a_wrong_address_ends_the_batch_with_its_error_and_no_folder(tmp_path, capsys):
    batch = Batch(1, timeout=0.2)
    batch.play(jobs(tmp_path, Climb, 50, f"grpc://127.0.0.1:{free_port()}"))
    with pytest.raises(Unavailable):
        finish(batch, False, tmp_path)
    assert (len(batch.errors), capsys.readouterr().err) == (1, "")
    assert not list(tmp_path.iterdir())


@contextmanager
def endless(out, faults):
    """Two games at play and one waiting. Gives the batch and its children."""
    command = [sys.executable, "-m", "tests.support.crashing", out, *faults]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, process_group=0) as batch:
        try:
            logs = partial(out.glob, "*/decisions.jsonl")
            wait_until(lambda: sum(f.read_bytes().count(b"\n") >= CRASH_AFTER for f in logs()) == 2)
            children = psutil.Process(batch.pid).children()
            assert len(children) == 2
            yield batch
            batch.communicate()
            wait_until(lambda: not running(children))
        finally:
            batch.kill()


def test_ctrl_c_ends_each_game_with_its_summary_and_a_second_kills_one_that_hangs(tmp_path):
    with endless(tmp_path, ["none", "hang", "none"]) as batch:
        os.killpg(batch.pid, signal.SIGINT)
        wait_until(lambda: list(tmp_path.glob("*/summary.json")))
        os.killpg(batch.pid, signal.SIGINT)
    stopped, hung = sorted(find_runs([tmp_path]), key=lambda run: run.details.seed)
    assert stopped.summary.reason == "stopped by the user"
    assert stopped.summary.decisions == len(read_lines(stopped.path / "decisions.jsonl"))
    assert hung.summary is None


def test_a_ctrl_c_that_a_games_thread_receives_stops_the_batch(tmp_path):
    batch = Batch(1, 1)

    class Interrupted(Climb):
        def act(self, option):
            # Long enough for the main thread to be waiting for the game.
            if not batch.stop.wait(0.1):
                signal.raise_signal(signal.SIGINT)
            batch.stop.wait(10)
            return super().act(option)

    make = [partial(Interrupted, top=5)]
    batch.play(new_jobs(ClimbPlugin("climb"), make, [1], "random", Settings(), tmp_path))
    assert [run.outcome for run in batch.runs] == ["interrupted"]


def test_a_batch_that_is_killed_leaves_no_game_running(tmp_path):
    with endless(tmp_path, ["none", "hang", "none"]) as batch:
        batch.kill()
    assert [run.outcome for run in find_runs([tmp_path])] == ["interrupted"] * 2


def test_a_terminal_gets_a_row_for_each_game_that_fits_and_the_totals(tmp_path):
    screen = io.StringIO()
    console = Console(file=screen, force_terminal=True, width=70, height=6, _environ={})
    folder, _, _ = play(tmp_path, max_decisions=1)
    line = replace(StoredRun.read(folder).last_decision(), usage=Usage(700))
    with (display := ProgressDisplay(9, console)).shown():
        for job in jobs(tmp_path, Climb, 3):
            display.began(job, Standing(0, 0, "home"))
            display.decided(job, line, Standing(1234, 5, "ROUTE 29"))
    shown = " ".join(screen.getvalue().split())
    assert r"seed 1 5 1,234 ROUTE 29, [bold]gym\x07 3 and 1 more" in shown
    assert "━" in shown
    assert "9 games: 3 playing, 6 not begun; 3 decisions, 2,100 tokens" in shown


@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 8), ("250000 100000", 3), (None, 8)])
def test_the_cores_are_those_that_a_container_allows(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert usable_cores(tmp_path / "cpu.max") == cores
