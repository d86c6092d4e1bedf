"""A batch's budget, and finishing a batch, on a real scorer that has a price."""

import json
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import pytest

from tallgrass.runs.reader import find_runs
from tallgrass.runs.records import BadRun
from tallgrass_harness.cli.options import PlayFlags
from tallgrass_harness.cli.play import play_batch
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runner.jobs import resumed_job
from tallgrass_harness.runs.budget import BatchBudget
from tests.support.battles import PLAIN
from tests.support.crashing import InProcesses, climb_again
from tests.support.priced import ledger_rows
from tests.support.processes import assert_refused, free_port, invoke
from tests.support.runs import CLIMB, Climb, play, read_json, snapshot
from tests.support.system_one import other_server

pytestmark = pytest.mark.usefixtures("shared_simulator")


def succeed(*arguments):
    result = invoke(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def costs(out):
    return [line.cost.usd for run in find_runs([out]) for line in run.decisions() if line.cost]


def assert_stopped_at(cap, out, in_flight):
    spent = sorted(costs(out))
    assert sum(spent[:-in_flight]) < cap <= sum(spent)


def plan(out, *flags):
    """A batch of which no game is begun."""
    succeed("play", "showdown", *PLAIN, "--batch-budget=0", f"--out={out}", *flags)


@pytest.mark.parametrize("plugin", [CLIMB, InProcesses("climb")], ids=["threads", "processes"])
def test_spending_stops_within_the_requests_in_flight(priced, tmp_path, plugin, capsys):
    scorers, cap = [priced.address, priced.http], 0.2
    flags = PlayFlags(
        scorer=scorers, model="sprout", games=9, jobs=2, out=tmp_path, batch_budget=cap
    )
    play_batch(plugin, flags, [partial(Climb, top=10**6)], [{}])
    runs = find_runs([tmp_path])
    assert [run.summary.reason for run in runs] == ["the batch's budget of $0.20 is spent"] * 2
    assert_stopped_at(cap, tmp_path, in_flight=2)
    rows = ledger_rows(priced, runs[0].details.batch).values()
    assert sum(row.requests for row in rows) == len(costs(tmp_path))
    assert "2 games cut off and 7 games not begun" in capsys.readouterr().err


def test_only_a_new_total_lets_a_batch_spend_more(priced, tmp_path):
    flags = [f"--scorer={priced.address}", "--games=3", "--max-decisions=6", f"--out={tmp_path}"]
    stopped = succeed("play", "showdown", *PLAIN, *flags, "--batch-budget=0.00001")
    [run], before = find_runs([tmp_path]), snapshot(tmp_path)
    for path in (tmp_path, run.path):
        assert "--batch-budget USD" in succeed("resume", path).stderr
    assert snapshot(tmp_path) == before

    *again, _ = shlex.split(stopped.stderr.partition("To go on: tallgrass")[2])
    succeed(*again, cap := 1.01 * sum(costs(tmp_path)))
    assert_stopped_at(cap, tmp_path, in_flight=1)
    succeed("resume", run.path, "--batch-budget=100")
    assert [run.summary.decisions for run in find_runs([tmp_path])] == [6]
    succeed("resume", tmp_path)
    ends = sorted((run.details.seed, run.summary.decisions) for run in find_runs([tmp_path]))
    assert ends == [(0, 6), (1, 6), (2, 6)]


def test_an_experiment_has_one_budget_and_leaves_out_the_pairs_that_it_cut(priced, tmp_path):
    succeed("play", "showdown", *PLAIN, "--scorer=random", "--max-decisions=1", f"--out={tmp_path}")
    flags = [f"--scorer={priced.address}", "--b=noise=0.5", "--max-decisions=3", "--jobs=2"]
    stopped = succeed("experiment", tmp_path, *flags, "--batch-budget=1e-5", f"--out={tmp_path}")
    assert "1 of the pairs are left out" in stopped.stdout
    [folder] = tmp_path.glob("experiment-*")
    succeed("resume", folder)
    assert_stopped_at(1e-5, folder, in_flight=2)
    *again, _ = shlex.split(stopped.stderr.partition("To go on: tallgrass")[2])
    succeed(*again, 100)
    assert [run.summary.decisions for run in find_runs([folder])] == [3, 3]


def test_a_folder_of_several_batches_is_finished_whole_or_one_by_one(tmp_path):
    few = ["--scorer=random", "--games=2", "--max-decisions=1"]
    plan(tmp_path, *few, "--batch=a", "--seed=7")
    succeed("ablate", *few[::2], "--games=1", "--batch=b", "--batch-budget=0", f"--out={tmp_path}")
    assert_refused(invoke("resume", tmp_path, "--batch-budget=1"), "is for one batch", "--batch ID")
    assert_refused(invoke("resume", tmp_path, "--batch=c"), "no run there is of the batch 'c'")
    succeed("resume", tmp_path, "--batch=a", "--batch-budget=1")
    assert sorted(run.details.seed for run in find_runs([tmp_path])) == [7, 8]
    succeed("report", tmp_path)

    [file] = tmp_path.glob(".plan-*/plan.json")
    planned = [json.dumps(variant["switches"]) for variant in read_json(file)["variants"]]
    plan(tmp_path, *few, "--batch=c")
    for file in tmp_path.glob(".budget-*/budget.json"):
        file.unlink()
    succeed("resume", tmp_path)
    runs = find_runs([tmp_path])
    assert sorted(run.details.batch for run in runs) == [*"aa", *"b" * len(planned), *"cc"]
    played = [json.dumps(r.details.json["switches"]) for r in runs if r.details.batch == "b"]
    assert sorted(played) == sorted(set(planned))


def test_the_games_of_a_copied_folder_do_not_count_as_the_originals(tmp_path):
    plan(tmp_path / "one", "--scorer=random", "--games=2", "--max-decisions=1")
    shutil.rmtree(next(tmp_path.glob("one/.budget-*")))
    succeed("resume", shutil.copytree(tmp_path / "one", tmp_path / "two"))
    succeed("resume", tmp_path)
    assert [len(find_runs([tmp_path / name])) for name in ("one", "two")] == [2, 2]


def test_the_plan_stays_when_the_user_will_not_wait_for_a_game_that_hangs(tmp_path, monkeypatch):
    hangs, over, pools = Event(), Event(), []

    class Hanging(Climb):
        def act(self, option):
            hangs.set()
            over.wait()
            return super().act(option)

    def press_ctrl_c(*_):
        hangs.wait()
        raise KeyboardInterrupt

    monkeypatch.setattr("tallgrass_harness.runner.batch._wait_for", press_ctrl_c)
    # A third Ctrl-C ends the wait for its thread.
    monkeypatch.setattr(ThreadPoolExecutor, "__exit__", lambda pool, *_: pools.append(pool))
    try:
        with pytest.raises(KeyboardInterrupt):
            play_batch(CLIMB, PlayFlags(scorer=["random"], games=3, out=tmp_path), [Hanging], [{}])
    finally:
        over.set()
        pools[0].shutdown()
    assert len(list(tmp_path.glob(".plan-*/plan.json"))) == 1


def test_the_way_on_names_a_capped_batchs_folder_and_not_each_run(priced, tmp_path):
    flags = [f"--scorer={priced.address}", "--games=2", "--budget=1e-9", "--batch-budget=100"]
    stopped = succeed("play", "showdown", *PLAIN, *flags, f"--out={tmp_path}")
    assert shlex.split(stopped.stderr.partition("tallgrass resume")[2])[0] == str(tmp_path)


def test_the_way_on_from_a_stopped_resume_has_the_runs_that_it_never_reached(tmp_path, monkeypatch):
    flags = ["--scorer=random", "--games=3", "--max-decisions=1", f"--out={tmp_path}"]
    succeed("play", "showdown", *PLAIN, *flags)
    for summary in tmp_path.glob("*/summary.json"):
        summary.unlink()
    play_one = Batch._play
    monkeypatch.setattr(Batch, "_play", lambda batch, *a: (play_one(batch, *a), batch.stop.set()))
    stopped = invoke("resume", tmp_path)
    assert shlex.split(stopped.stderr.partition("tallgrass resume")[2])[:1] == [str(tmp_path)]


def test_a_command_that_begins_no_game_leaves_no_plan_and_changes_none(tmp_path):
    out, dead = tmp_path / "new/runs", f"--scorer=grpc://127.0.0.1:{free_port()}"
    flags = ["--games=2", "--batch-budget=1", "--timeout=0.1", f"--out={out}"]
    assert_refused(invoke("play", "showdown", dead, *flags), "no scorer at", status=1)
    with other_server(lambda *call: (404, b"")) as unpriced:
        refused = invoke("play", "showdown", f"--scorer={unpriced}", *flags)
    assert_refused(refused, "--batch-budget needs a scorer that gives costs")
    assert_refused(invoke("play", "showdown", "--scorer=http://me:secret@localhost", *flags))
    assert not list(tmp_path.iterdir())
    plan(out, "--scorer=random")
    assert invoke("resume", out, dead, *flags[1:3]).returncode == 1
    assert [read_json(file)["scorer"] for file in out.glob("*/plan.json")] == ["random"]


@pytest.mark.parametrize(
    ("name", "old", "new", "phrase"),
    [
        ("plan.json", '"seeds": 1', '"seeds": 1000000000', "plan.json is damaged"),
        ("plan.json", '"showdown"', '"chess"', "no game 'chess' is installed"),
        ("plan.json", '"random"', '"embedded"', "--allow=./theirs"),
        ("plan.json", '"format_version": 1', '"format_version": 2', "upgrade Tallgrass"),
        ("budget.json", "0.0", '"none"', "budget.json is damaged"),
    ],
)
def test_a_plan_or_budget_that_cannot_be_used_is_refused(tmp_path, name, old, new, phrase):
    plan(tmp_path, "--scorer=random", "--model=./theirs")
    [file] = tmp_path.glob(f"*/{name}")
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    before = snapshot(tmp_path)
    assert_refused(invoke("resume", tmp_path, "--batch-budget=1"), phrase)
    assert snapshot(tmp_path) == before


def test_one_process_at_a_time_spends_a_budget(tmp_path):
    folder, _, _ = play(tmp_path, max_decisions=1, batch_id="b")
    held = BatchBudget.open(tmp_path, "b", 1)
    held.save()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tallgrass_harness.plugins.registry.Plugins.of", lambda *run: CLIMB)
        assert_refused(invoke("resume", folder), "'b' is being played by another process")
    held.close()


def test_a_run_that_another_process_has_finished_meanwhile_is_left_alone(tmp_path):
    play(tmp_path, Climb(1, 9), max_decisions=1)
    [found], first, second = find_runs([tmp_path]), Batch(1, 9), Batch(1, 9)
    first.play([resumed_job(found, CLIMB, climb_again, None, {})])
    before = snapshot(tmp_path)
    second.play([resumed_job(found, CLIMB, climb_again, None, {})])
    assert ([type(error) for error in second.errors], snapshot(tmp_path)) == ([BadRun], before)
