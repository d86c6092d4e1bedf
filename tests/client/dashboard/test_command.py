"""`tallgrass dashboard`, and how it reads its scorers."""

import signal
import socket
import subprocess
from concurrent.futures import wait
from threading import Event
from types import SimpleNamespace

import httpx
import pytest

from tallgrass.cost.ledger_query import read_statement
from tallgrass.cost.wire import query_from_parameters, statement_to_json
from tallgrass.dashboard import cache
from tallgrass_server.access.keys import KeyFile
from tests.support.dashboard import dashboard
from tests.support.ledgers import games
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    STAND_IN,
    assert_refused,
    invoke,
    serving,
    wait_until,
)
from tests.support.system_one import other_server


@pytest.fixture
def web():
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield client


def test_it_serves_on_loopback_to_no_other_site_until_ctrl_c(tmp_path, web):
    command = [COMMAND, "dashboard", "--port=0", "--ledger", games(tmp_path / "ledger")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert "gold-a" in web.get(f"{address}api/table").json()["html"]
            assert web.get(f"{address}api/table", headers={"host": "site.test"}).status_code == 403
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_bad_input_is_refused_before_a_page_is_served(tmp_path):
    assert_refused(invoke("dashboard", "--ledger", __file__), "no Tallgrass ledger")
    assert_refused(invoke("dashboard", "--scorer", "embedded"), "keeps no ledger")
    KeyFile(tmp_path).add("ada", None)
    with serving(tmp_path, "--model=sprout", "--in-process", env=STAND_IN) as server:
        assert_refused(invoke("dashboard", "--scorer", server.address), "needs an API key")


@pytest.mark.parametrize(
    ("view", "phrase"),
    [
        ("table=users", "no table is named"),
        ("sort=colour", "cannot sort by"),
        ("rows=0", "from 1 to 1000"),
        ("since=1h&until=2h", "must end after it starts"),
    ],
)
def test_a_wrong_address_gets_its_reason(tmp_path, web, view, phrase):
    with dashboard(ledgers=[games(tmp_path / "ledger")]) as address:
        assert phrase in web.get(f"{address}api/table?{view}").json()["error"]


def test_a_silent_scorer_and_a_ledger_that_vanishes_hold_up_no_other(tmp_path, web):
    files = [games(tmp_path / name) for name in ("kept", "gone")]
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        dashboard([f"http://127.0.0.1:{silent.getsockname()[1]}"], files) as address,
    ):
        files[1].unlink()
        found = web.get(f"{address}api/table.json").json()
    assert (found["count"], len(found["missing"])) == (5, 2)


def test_a_slow_reading_is_shared_rests_by_its_length_and_is_renewed_behind_the_page(monkeypatch):
    clock, calls, may_end = SimpleNamespace(now=0.0), [], Event()
    monkeypatch.setattr(cache, "time", SimpleNamespace(monotonic=lambda: clock.now))
    readings = cache.Cache(rest=9)

    def read():
        calls.append(clock.now)
        may_end.wait()
        return len(calls)

    first = readings.entry("key", read).latest()
    assert readings.entry("key", read).latest() is first
    clock.now = 2
    may_end.set()
    wait([first])
    may_end.clear()
    clock.now = 19
    assert (readings.entry("key", read).latest().result(), calls) == (1, [0])
    clock.now = 20
    assert readings.entry("key", read).latest().result() == 1
    may_end.set()
    assert (readings.entry("key", read).latest().result(), calls) == (2, [0, 20])

    may_end.clear()
    clock.now = 21
    readings.entry("key", read)
    clock.now = 26
    may_end.set()
    wait_until(lambda: readings.entry("key", read).latest().result() == 3)
    clock.now = 27
    wait_until(lambda: readings.entry("key", read).latest().result() == 4)


@pytest.mark.parametrize("status", [404, 429], ids=["older", "over its rate"])
def test_a_scorer_that_gives_its_costs_but_no_status_is_not_lost(tmp_path, web, status):
    file = games(tmp_path / "ledger")

    def respond(path, headers, body):
        if not path.startswith("/v1/costs"):
            return status, {}, {"retry-after": "60"}
        query = query_from_parameters(httpx.URL(path).params)
        return 200, statement_to_json(read_statement(file, query))

    with other_server(respond) as scorer, dashboard([scorer]) as address:
        wait_until(lambda: "no status" in web.get(f"{address}api/glance").json()["html"])
        assert not web.get(f"{address}api/table.json").json()["partial"]
