"""Several levels of load, and the gates, by the whole command on the simulated clock."""

import json
import re
from itertools import count

import pytest

from tallgrass import TallgrassError
from tests.support.processes import assert_refused, invoke
from tests.support.virtual_load import after, loadtest, one_at_a_time

SHORT = "--duration=4"


def store(file, send, *flags):
    file.write_text(loadtest(send, SHORT, "--json", *flags).stdout)
    return file


def test_each_level_of_clients_is_a_step_and_the_best_is_the_result():
    flags = ["--clients=8,1", "--clients=2", "--target-ms=250", "--gpu-hour-price=3.6", "--json"]
    test = json.loads(loadtest(after(0.2), SHORT, *flags).stdout)
    assert [step["goodput_per_s"] for step in test["steps"]] == pytest.approx([5, 10, 40])
    costs = [step["cost"]["usd_per_game"] for step in test["steps"]]
    assert costs == pytest.approx([0.005, 0.0025, 0.000625])
    assert (test["result"], test["capacity"]) == (test["steps"][2], None)


def test_levels_of_rate_have_a_table_and_a_chart_of_latency_against_throughput(tmp_path):
    flags = ["--rate=4,8,20", "--target-ms=500", "--html", tmp_path / "a.html"]
    text = loadtest(one_at_a_time(0.1), SHORT, *flags).stdout
    assert "the most goodput is 8.0 a second, at 8/s" in text
    rows = [line.split()[1:4] for line in text.splitlines() if re.match(r" +\d+/s", line)]
    assert rows == [["4.0", "4.0", "4.0"], ["8.0", "8.0", "8.0"], ["20.0", "10.0", "0.0"]]
    assert "At 20/s: Answers fell behind" in text
    chart = (tmp_path / "a.html").read_text("utf-8").split("<figure>")[1]
    assert all(
        words in chart for words in ("Latency by throughput", "p99: 100.0 at 8.0", "at 10.0")
    )


def test_latency_is_held_at_every_level_and_goodput_at_the_best():
    flags = [SHORT, "--clients=1,4", "--max-p99-ms=250", "--min-goodput=15"]
    assert loadtest(after(0.2), *flags).returncode == 0
    result = loadtest(one_at_a_time(0.1), *flags)
    assert result.returncode == 1
    assert result.stderr.endswith(
        "Error: at 4 clients, p99 is 400.0 ms, over 250; goodput is 10.00 a second, under 15\n"
    )


@pytest.mark.parametrize(("delay", "status"), [(0.05, 0), (0.109, 0), (0.112, 1)])
def test_a_result_may_fall_behind_by_the_share_and_no_more(tmp_path, delay, status):
    gate = ["--compare", store(tmp_path / "a.json", after(0.1)), "--max-regression=0.1"]
    live = loadtest(after(delay), "--duration=3", *gate)
    stored = invoke("loadtest", *gate, "--compare", store(tmp_path / "b.json", after(delay)))
    for result in (live, stored):
        assert (result.returncode, "before" in result.stdout) == (status, True)
        for words in ("goodput went from 40.00 to 35.71", "p99 in ms went from 100.0 to 112.0"):
            assert (words in result.stderr) == bool(status)


def test_quick_failures_fall_behind_though_goodput_does_not(tmp_path):
    async def send(request):
        if next(calls) % 2 and request.run_id != "loadtest":
            raise TallgrassError("broken")
        return await after(3)(request)

    calls, before = count(), store(tmp_path / "a.json", after(3))
    result = loadtest(send, "--compare", before, "--max-regression=0.2")
    assert (result.returncode, "goodput went" in result.stderr) == (1, False)
    assert "the share answered went from 100.0%" in result.stderr


def test_levels_are_compared_one_by_one(tmp_path):
    gate = ["--compare", store(tmp_path / "a.json", after(0.1), "--clients=1,4")]
    result = loadtest(one_at_a_time(0.1), SHORT, "--clients=4,1", *gate, "--max-regression=0.1")
    failures = result.stderr.split("Error: ")[1]
    assert "at 4 clients, goodput went from 40.00 to 10.00" in failures
    assert (result.returncode, "1 client" in failures, result.stdout.count("change")) == (
        1,
        False,
        2,
    )


def test_sweeps_are_compared_by_their_capacity(tmp_path):
    gate = ["--compare", store(tmp_path / "a.json", one_at_a_time(0.1), "--sweep")]
    result = loadtest(one_at_a_time(0.2), SHORT, "--sweep", *gate, "--max-regression=0.2")
    assert (result.returncode, result.stderr.count("the capacity in")) == (1, 2)


@pytest.mark.parametrize(
    ("flag", "phrase"),
    [
        ("--clients=5", "different loads (4 clients in a closed loop; then 5 clients"),
        ("--clients=4,5", "different loads"),
        ("--think=1", "different loads"),
        ("--rate=4", "different loads"),
        ("--target-ms=9", "different targets (none; then 9 ms)"),
        ("--options=3", "different requests"),
    ],
)
def test_the_gate_refuses_unlike_tests_before_it_sends_anything(tmp_path, flag, phrase):
    gate = ["--compare", store(tmp_path / "a.json", after(1)), "--max-regression=0.1"]
    assert_refused(loadtest(pytest.fail, flag, *gate), phrase)
    other = ["--compare", store(tmp_path / "b.json", after(1), flag)]
    assert_refused(invoke("loadtest", *gate, *other), phrase)
    assert phrase in invoke("loadtest", *gate[:2], *other).stdout


def test_a_stopped_test_passes_no_gate(tmp_path):
    whole, stopped = store(tmp_path / "a.json", after(1)), tmp_path / "b.json"
    stopped.write_text(json.dumps(json.loads(whole.read_text()) | {"stopped": True}))
    gate = ["loadtest", "--max-regression=0.1"]
    assert_refused(invoke(*gate, "--compare", stopped, "--compare", whole), "stopped early")
    assert invoke(*gate, "--compare", whole, "--compare", stopped).returncode == 1
