"""An embedded scorer that is started before its command has checked all of its input."""

import time
from contextlib import closing

import psutil
import pytest

from tallgrass import Client, InputError
from tallgrass.scorers.embedded import EmbeddedScorer
from tests.support.processes import running, wait_until


def started(models):
    before = psutil.Process().children()
    scorer = EmbeddedScorer(models, early=True)
    [process] = set(psutil.Process().children()) - set(before)
    return scorer, process


def has_come_to_rest(process):
    before = process.cpu_times()
    time.sleep(0.3)
    is_asleep = process.status() == psutil.STATUS_SLEEPING
    return is_asleep and process.num_threads() > 1 and process.cpu_times() == before


def test_it_loads_at_once_and_speaks_only_when_it_is_asked_for(capfd):
    scorer, process = started([""])
    with closing(scorer):
        wait_until(lambda: "tritonserver" in [child.name() for child in process.children()])
        assert capfd.readouterr().err == ""
        with scorer.serving() as address, Client(address) as client:
            assert [model.name for model in client.info().models] == ["sprout"]
            family = [process, *process.children(recursive=True)]
    assert (capfd.readouterr().err, running(family)) == ("Loading sprout on Triton\n", [])


def test_one_that_is_never_asked_for_downloads_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    scorer, process = started([""])
    with closing(scorer):
        wait_until(lambda: has_come_to_rest(process))
    assert (list(tmp_path.iterdir()), capfd.readouterr().err, running([process])) == ([], "", [])


def test_the_cause_of_a_failed_start_is_passed_on(capfd):
    with (
        pytest.raises(InputError, match="the cause is above"),
        EmbeddedScorer(["sprout@1"], early=True).serving(),
    ):
        pass
    assert "has no other revision" in capfd.readouterr().err
