"""Games and load tests over two real scorers."""

import json
from collections import Counter
from functools import partial
from itertools import groupby

import pytest

from tallgrass.runs.reader import find_runs
from tallgrass.runs.records import Settings
from tallgrass_harness.runner import progress_sender
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runner.jobs import new_jobs
from tests.support.battles import PLAIN
from tests.support.crashing import InProcesses
from tests.support.priced import ledger_rows, priced_server
from tests.support.processes import ENVIRONMENT, assert_refused, free_port, invoke
from tests.support.runs import CLIMB, Climb


def scorers_of(run):
    """Who answered, in turn."""
    return [name for name, _ in groupby(filter(None, (n.answered_by for n in run.decisions())))]


def test_twenty_games_finish_though_one_of_two_scorers_is_killed(
    priced, tmp_path, monkeypatch, capsys
):
    # So that no report is in the killed server's memory alone.
    monkeypatch.setattr(progress_sender, "_EVERY_SECONDS", 600)
    with priced_server(tmp_path) as victim:

        class Killing(Climb):
            def act(self, option):
                if self.height > 10:
                    victim.process.kill()
                return super().act(option)

        def game(seed):
            return (Killing if seed == 6 else Climb)(seed, 30)

        names, settings = f"{victim.address},{priced.http}", Settings("sprout", batch_id="kill")
        batch = Batch(6, timeout=60)
        batch.play(new_jobs(CLIMB, [game], range(20), names, settings, tmp_path / "runs"))
    assert [run.outcome for run in batch.runs] == ["finished"] * 20
    ways = {tuple(scorers_of(run)) for run in batch.runs}
    assert {(victim.address, priced.http), (priced.http,)} <= ways
    assert ways <= {(victim.address, priced.http), (priced.http,), (victim.address,)}
    assert capsys.readouterr().err.count(f"Going on without {victim.address}") == 1
    rows = ledger_rows(priced, "kill")
    for run in batch.runs:
        row, answers = rows[run.details.run_id], Counter(n.answered_by for n in run.decisions())
        assert (row.decisions, row.badges) == (run.summary.decisions, run.summary.badges)
        assert row.requests == answers[priced.http]


def test_games_with_a_process_each_are_spread_too(priced, tmp_path):
    names, batch = [priced.address, priced.http], Batch(1, timeout=60)
    plugin, game = InProcesses("climb"), partial(Climb, top=4)
    batch.play(new_jobs(plugin, [game], range(2), ",".join(names), Settings(), tmp_path))
    assert sorted(map(scorers_of, batch.runs)) == [[name] for name in names]


@pytest.mark.usefixtures("shared_simulator")
def test_the_commands_take_several_and_a_resumed_run_keeps_them_all(priced, tmp_path):
    dead = f"grpc://127.0.0.1:{free_port()}"
    names = [dead, priced.address, priced.http]
    flags, runs = [f"--scorer={name}" for name in names], tmp_path / "runs"
    played = invoke(
        "play", "showdown", *flags, *PLAIN, "--games=2", "--max-decisions=2", f"--out={runs}"
    )
    assert (played.returncode, played.stderr.count("Going on without")) == (0, 1), played.stderr

    keyed = ENVIRONMENT | {"TALLGRASS_API_KEY": "tg_any"}
    refused = invoke("resume", runs, "--max-decisions=4", f"--allow={dead}", env=keyed)
    assert_refused(refused, f"add --allow={priced.address} --allow={priced.http}")
    assert not invoke("resume", runs, "--max-decisions=4").returncode
    resumed = find_runs([runs])
    assert {run.last_decision().answered_by for run in resumed} == set(names[1:])
    assert not invoke("replay", resumed[0].path, "--verify").returncode

    variants = ["--b=scorer=random", "--max-decisions=1", f"--out={tmp_path / 'pairs'}"]
    assert not invoke("experiment", runs, *flags[1:], *variants).returncode
    pairs = [(r.details.experiment.variant, scorers_of(r)) for r in find_runs([tmp_path / "pairs"])]
    assert sorted(pairs) == [("a", [priced.address]), ("a", [priced.http]), ("b", []), ("b", [])]


def test_a_load_test_spreads_its_clients_and_warns_of_a_scorer_that_is_down(priced):
    dead = f"grpc://127.0.0.1:{free_port()}"
    env = ENVIRONMENT | {"TALLGRASS_SCORER": f"{priced.address},{priced.http},{dead}"}
    load = ["--model=sprout", "--requests=40", "--warm-up=0", "--state-tokens=20", "--json"]
    test = json.loads(invoke("loadtest", *load, "--gpu-hour-price=2", env=env).stdout)
    assert test["result"]["answered_by"].keys() == {priced.address, priced.http}
    assert (test["result"]["answered"], test["cost"]["gpu_hour_price"]) == (40, 4)
    assert dead in test["warnings"][0]


@pytest.mark.parametrize("command", [("play", "showdown"), ("resume", "runs"), ("loadtest",)])
@pytest.mark.parametrize("other", ["random", "embedded"])
def test_only_servers_can_be_among_several(command, other, tmp_path):
    result = invoke(*command, "--scorer=grpc://127.0.0.1:1", f"--scorer={other}", cwd=tmp_path)
    assert_refused(result, f"'{other}' cannot be one of several scorers")
