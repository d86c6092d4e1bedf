"""Sweeps, by the whole command on the simulated clock."""

import asyncio
import json
import signal
from pathlib import Path
from unittest.mock import patch

import pytest

from tallgrass.loadtest.driver import Driver
from tests.support.processes import invoke
from tests.support.virtual_load import after, loadtest, one_at_a_time

SWEEP = ["--sweep", "--duration=8", "--target-ms=600", "--gpu-hour-price=3.6"]


@pytest.fixture
def loads():
    """The load of each step that has begun."""
    seen, run = [], Driver.run

    def noted(driver):
        seen.append(driver._load)
        return run(driver)

    with patch.object(Driver, "run", noted):
        yield seen


def slow_above(games, loads):
    """Carries 20 a second, but takes 2 s in a confirmation with more games than this."""
    usual = one_at_a_time(0.05)
    return lambda request: (
        after(2) if loads[1:] and not loads[-1].rate and loads[-1].clients > games else usual
    )(request)


def confirmations(test):
    return [step for step in test["steps"] if step["role"] == "confirmation"]


def test_it_finds_the_rate_and_the_games_that_a_known_server_carries():
    test = json.loads(loadtest(one_at_a_time(0.05), *SWEEP, "--json").stdout)
    assert 20 / 1.15 <= test["capacity"]["rate"] <= 20
    assert 18 <= test["capacity"]["games"] <= 28
    assert confirmations(test)[-1]["latency_ms"]["p99"] <= 600


def test_a_slow_scorer_with_no_queue_has_no_backlog_at_any_rate():
    flags = ["--sweep", "--clients=1", "--duration=2", "--warm-up=0", "--target-ms=4000", "--json"]
    test = json.loads(loadtest(after(3), *flags).stdout)
    assert {step["passed"] for step in test["steps"]} == {True}
    assert "the limit may be higher" in test["warnings"][-1]


def test_a_backlog_misses_the_target_while_latency_is_still_within_it():
    flags = ["--sweep", "--duration=20", "--target-ms=60000", "--json"]
    test = json.loads(loadtest(one_at_a_time(0.1), *flags).stdout)
    assert {step.get("missed") for step in test["steps"]} == {None, "a backlog grew"}
    assert 9 <= test["capacity"]["rate"] <= 10.1


def test_no_rate_meets_a_target_below_the_scorers_delay():
    result = loadtest(one_at_a_time(0.7), *SWEEP)
    assert (result.returncode, result.stdout.splitlines()[0]) == (1, "No rate met the target")


def test_after_a_failed_confirmation_the_rate_and_cost_are_those_of_the_one_that_passed(loads):
    test = json.loads(loadtest(slow_above(16, loads), *SWEEP, "--json").stdout)
    *failed, passed = confirmations(test)
    games, rate = passed["load"]["clients"], passed["offered_per_s"]
    assert {step["missed"] for step in failed} == {"p99 was 2,000.0 ms"}
    assert test["capacity"] == {"rate": rate, "games": games, "think": 1}
    assert rate == pytest.approx(games / 1.1, rel=0.1)
    assert test["cost"]["usd_per_game"] == pytest.approx(0.025 / rate)
    assert sum("confirmation" in warning for warning in test["warnings"]) == len(failed)


def test_a_capacity_that_no_run_confirmed_is_reported_nowhere(loads, tmp_path):
    result = loadtest(slow_above(0, loads), *SWEEP, "--json")
    test = json.loads(result.stdout)
    assert (result.returncode, "no capacity was confirmed" in result.stderr) == (1, True)
    assert test["capacity"] == {"rate": None, "games": None, "think": 1}
    assert (test["result"], test["cost"]) == (None, None)
    assert [step["passed"] for step in confirmations(test)] == [False] * 4
    loads.clear()
    text = loadtest(slow_above(0, loads), *SWEEP, "--html", page := tmp_path / "a.html").stdout
    for shown in (text, page.read_text("utf-8")):
        assert "No capacity was confirmed" in shown
        assert shown.count("missed: p99 was 2,000.0 ms") == shown.count("games failed") == 4
        assert not [phrase for phrase in ("It carries", "$ a game") if phrase in shown]


def test_a_confirmation_that_ctrl_c_cuts_short_confirms_nothing(loads):
    usual = one_at_a_time(0.05)

    def send(request):
        if loads[1:] and not loads[-1].rate and not stopping:
            loop = asyncio.get_running_loop()
            stopping.append(loop.call_later(6, loop._signal_handlers[signal.SIGINT]._run))
        return usual(request)

    stopping = []
    result = loadtest(send, *SWEEP, "--json")
    test = json.loads(result.stdout)
    assert (result.returncode, test["capacity"]["rate"], test["cost"]) == (130, None, None)
    assert [(step["stopped"], "passed" in step) for step in confirmations(test)] == [(True, False)]


RELEASE = Path(__file__).parents[2] / "released" / "525a027"


@pytest.mark.parametrize(
    ("name", "phrase"), [("loadtest", "40 of 40 answered"), ("sweep", "48.0 requests a second")]
)
def test_a_result_of_release_525a027_opens_whole(name, phrase):
    def holds(new, old):
        if isinstance(old, dict):
            return all(holds(new[key], value) for key, value in old.items())
        return all(map(holds, new, old)) if isinstance(old, list) else new == old

    twice = ["loadtest", *["--compare", RELEASE / f"{name}.json"] * 2, "--max-regression=0"]
    assert (text := invoke(*twice)).returncode == 0
    assert phrase in text.stdout
    stored = json.loads((RELEASE / f"{name}.json").read_text())
    assert holds(json.loads(invoke(*twice, "--json").stdout), stored)


def test_an_unconfirmed_capacity_that_release_525a027_stored_is_not_repeated(tmp_path):
    stored = json.loads((RELEASE / "sweep.json").read_text())
    stored["capacity"]["games"], stored["steps"][-1]["passed"] = None, False
    (file := tmp_path / "sweep.json").write_text(json.dumps(stored))
    result = invoke("loadtest", "--compare", file, "--compare", file)
    assert (result.returncode, "It carries" in result.stdout) == (1, False)
    assert "No capacity was confirmed" in result.stdout
