"""20 games on two models, a restart in the middle, and everyone's figures afterwards."""

import json
import math
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from types import SimpleNamespace

import httpx
import pytest

from tallgrass import Client, DeadlineExceeded, Overloaded
from tallgrass_server.access.keys import KeyFile
from tests.support import programs
from tests.support.battles import PLAIN
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    ROOT,
    STAND_IN,
    free_port,
    invoke,
    needs_triton,
    serving,
    wait_until,
    with_defaults,
)
from tests.support.runs import read_json, read_lines

pytestmark = needs_triton
PRICE = 2.5
DASHBOARDS = ROOT / "k8s/monitoring/dashboards"


@pytest.fixture(scope="module")
def drill(tmp_path_factory, models, full_size):
    folder, decisions = tmp_path_factory.mktemp("accounts"), 1000 if full_size else 12
    key = KeyFile(folder).add("team", None, admin=True, budget=100)
    ports = {name: free_port() for name in ("grpc", "http", "metrics")}
    flags = [f"--{name}-port={port}" for name, port in ports.items()]
    flags += [f"--model={models[name]}" for name in ("llama", "gemma-sliding")]
    # Long enough that a process's last moments, which no ledger has, are well under 1%.
    engine = ENVIRONMENT if full_size else STAND_IN | {"STAND_IN_LOAD_SECONDS": "4"}
    found = SimpleNamespace(folder=folder, lives=[], began=time.time())

    @contextmanager
    def life():
        started = time.time()
        with serving(folder, *flags, "--gpu-hour-price", PRICE, key=key, env=engine) as server:
            yield server
        found.lives.append((started, time.time()))
        assert server.process.returncode == 0

    def ten_games(model, scheme, *more):
        command = [COMMAND, "play", "showdown", "--games=10", "--jobs=10", "--wait=300", *more]
        command += [f"--scorer={scheme}://127.0.0.1:{ports[scheme]}", f"--model={model}"]
        command += [f"--max-decisions={decisions}", f"--out={folder / 'runs'}", "--send-progress"]
        environment = ENVIRONMENT | {"TALLGRASS_API_KEY": key}
        return stack.enter_context(programs.started(command, folder / "play.log", env=environment))

    def give_up_on_a_request(server):
        impatient = Client(server.address, api_key=key, run_id="impatient", timeout=0.3, retries=0)
        with impatient, suppress(DeadlineExceeded, Overloaded):
            impatient.choose(f"{time.time()} " * 700, ["a", "b"])

    with ExitStack() as stack:
        found.query = stack.enter_context(
            programs.prometheus(folder, f"127.0.0.1:{ports['metrics']}", key)
        )
        clients = [
            ten_games("llama", "grpc", *PLAIN),
            ten_games("gemma-sliding", "http", *with_defaults(["--votes=2"], *PLAIN)),
        ]
        with life() as server:
            wait_until(lambda: found.query("tallgrass_ready == 1"))
            give_up_on_a_request(server)
            wait_until(lambda: logged(folder) >= (200 if full_size else 80))
        assert logged(folder) < 20 * decisions
        with life() as server:
            assert [client.wait() for client in clients] == [0, 0], (
                folder / "play.log"
            ).read_text()
            give_up_on_a_request(server)
            # No model here can win a battle or a badge.
            web = httpx.Client(headers={"authorization": f"Bearer {key}"}, trust_env=False)
            with web, Client(server.address, api_key=key, run_id="short") as client:
                client.choose("a run of one request", ["a", "b"])
                report = {"run_id": "short", "new_badges": 2, "outcome": "won"}
                web.post(f"{server.http}/v1/progress", json=report).raise_for_status()
                found.exposed = web.get(server.metrics_url).text
            wait_until(lambda: found.query("tallgrass_run_badges_total > 0"))
            found.last_up = time.time()
        ledger = invoke("cost", "--ledger", folder / "ledger.sqlite", "--json")
        found.ledger = json.loads(ledger.stdout)
        yield found


def logged(folder):
    return sum(file.read_bytes().count(b"\n") for file in folder.glob("runs/*/decisions.jsonl"))


def counted(drill, metric):
    """By run, from every sample: what increase() adds up, before it extrapolates."""
    totals = Counter()
    for series in drill.query(f"{metric}[1h]"):
        for before, after in pairwise(float(value) for _, value in series["values"]):
            totals[series["metric"].get("run")] += after - before if after >= before else after
    return totals


def test_busy_plus_idle_is_the_time_up_at_its_price(drill):
    (first, stopped), (restarted, last) = drill.lives
    up, ledger = stopped - first + last - restarted, drill.ledger
    charged = sum(run["busy_usd"] for run in ledger["runs"]) + ledger["idle_usd"]
    print(f"\nup {up:.2f} s; the ledger is off by {charged / (up * PRICE / 3600) - 1:.3%}")
    assert charged == pytest.approx(up * PRICE / 3600, rel=0.01)
    assert ledger["downtime_seconds"] == pytest.approx(restarted - stopped, abs=up / 100)
    assert 0 < ledger["busy_usd"] < ledger["total_usd"]


def test_the_logs_the_ledger_and_prometheus_agree_on_every_run(drill):
    ledger = {run["run"]: run for run in drill.ledger["runs"]}
    logs = {
        folder.name: sum(
            d["usage"]["billed_tokens"] for d in read_lines(folder / "decisions.jsonl")
        )
        for folder in (drill.folder / "runs").iterdir()
    }
    assert len(logs) == 20
    assert {run: ledger[run]["billed_tokens"] for run in logs} == logs
    billed = Counter({run: row["billed_tokens"] for run, row in ledger.items()})
    assert counted(drill, "tallgrass_run_billed_tokens_total") == billed
    busy = {run: row["busy_usd"] for run, row in ledger.items() if row["busy_usd"]}
    assert +counted(drill, "tallgrass_run_cost_usd_total") == pytest.approx(busy, abs=1e-7)
    told = {
        run: read_json(drill.folder / "runs" / run / "summary.json")["cost_usd"] for run in logs
    }
    worst = max(abs(told[run] / busy[run] - 1) for run in logs)
    print(f"\n{logged(drill.folder)} decisions; replies' costs are off by at most {worst:.1%}")


def test_increase_has_the_tokens_of_a_run_of_one_request(drill):
    [tokens] = [run["billed_tokens"] for run in drill.ledger["runs"] if run["run"] == "short"]
    [found] = drill.query('increase(tallgrass_run_billed_tokens_total{run="short"}[1h])')
    # It also extends the series by up to half a scrape.
    assert tokens <= float(found["value"][1]) <= tokens * 1.6


def test_the_names_pass_promtool(drill):
    assert "tallgrass_run_outcomes_total{" in drill.exposed
    programs.run("promtool", "check", "metrics", input=drill.exposed)


def test_every_metric_is_in_the_docs(drill):
    page = (ROOT / "docs/monitoring.md").read_text(encoding="utf-8")
    names = [line.split()[2] for line in drill.exposed.splitlines() if line.startswith("# TYPE")]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("name", ["cost", "scorer"])
def test_every_dashboard_query_returns_data(drill, name):
    dashboard = read_json(DASHBOARDS / f"{name}.json")
    values = {f"${v['name']}": v["query"] for v in dashboard["templating"]["list"]}
    values |= {"$__rate_interval": "1m", "$__range": "3h"}
    empty = []
    for panel in dashboard["panels"]:
        for target in panel.get("targets", []):
            expression = target["expr"]
            for variable, value in values.items():
                expression = expression.replace(variable, value)
            start = drill.last_up if target["instant"] else drill.began
            found = drill.query(expression, start=start, end=drill.last_up, step=1)
            if not any(math.isfinite(float(v)) for series in found for _, v in series["values"]):
                empty.append(expression)
    exporters = [f"DCGM_FI_DEV_{field}" for field in ("GPU_UTIL", "FB_USED", "POWER_USAGE")]
    assert empty == (exporters if name == "scorer" else [])
