"""Real servers that stop at --stop-when-idle or --max-spend, and run --on-stop."""

import json
import re
import shlex
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import pytest

from tallgrass import Client, Noul, Request, Unavailable
from tallgrass.cost.ledger_file import open_ledger
from tallgrass.transport import connect
from tallgrass.transport.credentials import Credentials
from tallgrass_server.access.keys import KeyFile
from tests.deploy.manifests import parsed
from tests.support.ledgers import life
from tests.support.processes import (
    COMMAND,
    ROOT,
    STAND_IN,
    assert_refused,
    invoke,
    needs_triton,
    serving,
    wait_until,
)
from tests.support.programs import started

CAP = ["--gpu-hour-price=0.01", "--max-spend=5"]
QUESTION = {"state": "s", "questions": {"q": {"type": "noul"}}}
SCRAPER = {"X-Prometheus-Scrape-Timeout-Seconds": "10"}
# Writes down what a command finds. A ledger that is open has a -wal file.
WITNESS = """
import json, os, psutil, sys
ledger = os.environ["TALLGRASS_LEDGER"]
server = next(p for p in psutil.Process().parents() if "serve" in p.cmdline())
names = [child.name() for child in server.children(recursive=True)]
still_there = os.path.exists(ledger + "-wal") or any("triton" in name for name in names)
json.dump([os.environ["TALLGRASS_STOP_REASON"], ledger, still_there], open(sys.argv[1], "w"))
"""


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def on_stop(folder, then=""):
    command = shlex.join([sys.executable, "-c", WITNESS, str(folder / "seen.json")])
    return f"--on-stop={command}{then}"


def assert_ran(folder, reason, ledger="ledger.sqlite"):
    assert json.loads((folder / "seen.json").read_text()) == [reason, str(folder / ledger), False]


def spend_the_cap(folder, name="ledger-2.sqlite"):
    """As another server of that folder."""
    with life(folder / name, 0, 3600, 6):
        pass


@contextmanager
def starting(folder, *flags, **variables):
    """A server that need never be ready."""
    command = [COMMAND, "serve", "--grpc-port=0", "--metrics-port=0", f"--data-dir={folder}"]
    with started([*command, *flags], folder / "log", env=STAND_IN | variables) as process:
        yield process


@needs_triton
def test_a_server_that_is_only_watched_stops_when_idle_and_then_runs_its_command(models, tmp_path):
    keys = KeyFile(tmp_path)
    admin, spent = keys.add("admin", None, admin=True), keys.add("spent", None, budget=0)
    flags = ["--model", models["llama"], "--gpu-hour-price=1", "--stop-when-idle=2s"]
    with (
        serving(tmp_path, *flags, on_stop(tmp_path), key=admin, env=STAND_IN) as server,
        httpx.Client(base_url=server.http, headers=bearer(admin), trust_env=False) as web,
    ):
        statuses = set()

        def has_stopped():
            with suppress(httpx.TransportError, Unavailable):
                for key in ("wrong", spent):
                    reply = web.post("/v1/systemone", json=QUESTION, headers=bearer(key))
                    statuses.add(reply.status_code)
                statuses.add(web.post("/v1/progress", json={"run_id": "run"}).status_code)
                for route in ("health", "v1/models", "v1/costs", "v1/status"):
                    statuses.add(web.get(route).status_code)
                server.samples()
                with Client(server.address, api_key=admin, retries=0) as client:
                    client.info()
            return server.process.poll() is not None

        wait_until(has_stopped)
    assert statuses - {503} == {200, 401, 402}
    assert server.process.returncode == 0
    assert "Stopped because it has had no work for 2.0 s" in server.log.read_text()
    assert_ran(tmp_path, "idle")


@needs_triton
def test_at_the_cap_only_what_is_in_the_engine_is_answered_and_the_rest_hear_why(models, tmp_path):
    flags = ["--model", models["llama"], *CAP, on_stop(tmp_path)]
    with (
        serving(tmp_path, *flags, env=STAND_IN) as server,
        Client(server.address, retries=0) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        # A Prometheus that comes no more. Only a stop that is not at the cap waits for it.
        httpx.get(server.metrics_url, headers=SCRAPER, trust_env=False)
        with server.frozen():
            requests = [Request("s", {"q": Noul()}, run_id=f"run {n}") for n in range(8)]
            calls = [pool.submit(client.score, request) for request in requests]
            wait_until(lambda: server.metric("tallgrass_queue_requests") == 5)
            spend_the_cap(tmp_path)
            wait_until(lambda: not server.is_ready())
            late = httpx.post(f"{server.http}/v1/systemone", json=QUESTION, trust_env=False)
        errors = [error for call in calls if (error := call.exception())]
        assert server.process.wait() == 0
    why = "the scorer is stopping because it has spent its --max-spend of $5.00"
    assert [(type(error), why in str(error)) for error in errors] == [(Unavailable, True)] * 5
    assert (late.status_code, why in late.text) == (503, True)
    assert "Waiting for Prometheus" not in server.log.read_text()
    with open_ledger(tmp_path / "ledger.sqlite") as database:
        assert database.execute("SELECT sum(requests) FROM usage").fetchone() == (3,)
    assert_ran(tmp_path, "max-spend")


def test_with_the_cap_spent_it_loads_nothing_and_exits_0_though_its_command_fails(tmp_path):
    spend_the_cap(tmp_path, "ledger.sqlite")
    absent = f"--model={tmp_path / 'absent'}"
    with starting(tmp_path, absent, *CAP, on_stop(tmp_path, "; exit 7")) as process:
        assert process.wait() == 0
    log = (tmp_path / "log").read_text()
    assert "It has cost $6.00 in all" in log
    assert "Error: the --on-stop command ended with status 7" in log
    assert_ran(tmp_path, "max-spend")


@contextmanager
def downloading_for_ever(folder):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        variables = {"HF_ENDPOINT": address, "HF_HOME": str(folder), "HF_HUB_OFFLINE": "0"}
        flags = ["--model=owner/large", *CAP, on_stop(folder)]
        hub.settimeout(120)
        with starting(folder, *flags, no_proxy="*", **variables) as process, hub.accept()[0]:
            yield process


def test_the_cap_ends_a_download_that_never_does(tmp_path):
    with downloading_for_ever(tmp_path) as process:
        spend_the_cap(tmp_path)
        assert process.wait(120) == 0
    assert_ran(tmp_path, "max-spend")


def test_a_signal_ends_that_download_too_and_runs_no_command(tmp_path):
    with downloading_for_ever(tmp_path) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    assert not (tmp_path / "seen.json").exists()


def test_the_cap_ends_an_endless_load_and_a_shutdowns_signal_spares_the_command(models, tmp_path):
    # It goes on only once the server has ended.
    then = f"; kill $PPID; while kill -0 $PPID; do sleep 0.1; done; touch {tmp_path}/finished"
    flags = [f"--model={models['llama']}", "--in-process", *CAP, on_stop(tmp_path, then)]
    with starting(tmp_path, *flags, STAND_IN_LOAD_SECONDS="9999") as process:
        wait_until(lambda: "Loading llama" in (tmp_path / "log").read_text())
        spend_the_cap(tmp_path)
        assert process.wait(120) == 0
    wait_until((tmp_path / "finished").exists)
    assert_ran(tmp_path, "max-spend")


def test_status_tells_the_limits_of_a_named_ledger_and_a_signal_runs_no_command(models, tmp_path):
    spend_the_cap(tmp_path)
    with life(tmp_path / "own.sqlite", 0, 3600, 2):
        pass
    flags = ["--model", models["llama"], "--in-process", "--ledger", tmp_path / "own.sqlite"]
    flags += [*CAP, "--stop-when-idle=1h", on_stop(tmp_path)]
    with serving(tmp_path, *flags, env=STAND_IN) as server, Client(server.address) as client:
        client.score(QUESTION)
        for address in (server.address, server.http):
            with closing(connect(address, Credentials.find(None, None), 60)) as transport:
                status = transport.status(60)
            assert (status.max_spend_usd, round(status.spent_usd, 2)) == (5, 2)
            assert 0 < status.idle_stop_seconds < 3600
    assert server.process.returncode == 0
    assert not (tmp_path / "seen.json").exists()


def test_the_manuals_systemd_unit_is_a_real_command_that_only_a_failure_restarts():
    page = (ROOT / "docs/serving.md").read_text("utf-8").replace("\\\n", "")
    unit = dict(re.findall(r"(?m)^(ExecStart|Restart)=(.*)", page))
    serve = parsed(shlex.split(unit["ExecStart"])[1:])
    assert (unit["Restart"], serve["stop_when_idle"], serve["max_spend"]) == (
        "on-failure",
        1800,
        50,
    )


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--on-stop=true"], "only after --stop-when-idle or --max-spend"),
        (["--on-stop= ", "--stop-when-idle=1h"], "--on-stop is empty"),
        (["--max-spend=5"], "needs a --gpu-hour-price"),
        (["--max-spend=5", "--gpu-hour-price=0"], "needs a --gpu-hour-price"),
        (["--max-spend=nan", "--gpu-hour-price=1"], "--max-spend takes a number of dollars"),
        (["--stop-when-idle=0"], "--stop-when-idle"),
    ],
)
def test_a_limit_that_cannot_work_is_refused_before_a_file_is_made(tmp_path, flags, phrase):
    assert_refused(invoke("serve", "--model=sprout", "--data-dir", tmp_path, *flags), phrase)
    assert list(tmp_path.iterdir()) == []
