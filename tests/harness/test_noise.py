from collections import Counter
from threading import Event

import pytest

from tallgrass import Choice, Request
from tallgrass._stored import StoredRun
from tallgrass_harness.jobs import resumed_job
from tallgrass_harness.noise import slips
from tallgrass_harness.players.random import RandomPlayer
from tests.support.processes import assert_refused, tallgrass
from tests.support.runs import Climb, lasting, play, read_json


def test_each_answer_slips_apart_to_any_option_at_the_given_rate():
    choice = Choice(dict.fromkeys("abcd"))
    request = Request("", {"action": choice, "where": choice})
    drawn = [slips(request, 0.1, 7, number) for number in range(8000)]
    counts = Counter(pair for slipped in drawn for pair in slipped.items())
    assert len(counts) == 8
    assert all(150 < count < 250 for count in counts.values())
    assert 50 < sum(len(slipped) == 2 for slipped in drawn) < 110


def test_the_log_keeps_the_scorers_answer_beside_the_slip(tmp_path):
    folder, lines, _ = play(tmp_path, max_decisions=60, noise=0.5)
    assert read_json(folder / "run.json")["settings"]["noise"] == 0.5
    for line in lines:
        assert line["taken"] == line.get("noise", {}).get(
            "action", line["answers"]["action"]["choice"]
        )
    assert any(line["taken"] != line["answers"]["action"]["choice"] for line in lines)


def test_a_resumed_run_slips_where_an_unbroken_one_does(tmp_path):
    whole, _, _ = play(tmp_path / "whole", max_decisions=60, noise=0.5)
    part, _, _ = play(tmp_path / "part", max_decisions=25, noise=0.5)
    job = resumed_job(StoredRun.read(part), lambda _: Climb(1), None, {"max_decisions": 60})
    with job.open(RandomPlayer(1), stop := Event()) as run:
        run.play(stop, print)
    assert lasting(part) == lasting(whole)


@pytest.mark.parametrize("share", ["10", "-0.1", "nan"])
def test_a_share_outside_0_to_1_is_refused(share):
    assert_refused(tallgrass("play", "gold", "--rom=x", f"--noise={share}"), "from 0 to 1")
