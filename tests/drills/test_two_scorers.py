"""20 games over two scorers, one of which is killed, and everyone's figures for the other."""

import json
import signal
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tallgrass.runs.reader import find_runs
from tallgrass_server.access.keys import KeyFile
from tests.support import programs
from tests.support.battles import PLAIN
from tests.support.dashboard import cells, dashboard, figure
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    STAND_IN,
    invoke,
    needs_triton,
    serving,
    wait_until,
)

pytestmark = needs_triton


def killed_in_a_game(server, out):
    """Kill the server if a game has just begun on it. It stands still while the logs are read."""
    server.process.send_signal(signal.SIGSTOP)
    logs = (file.read_text() for file in out.glob("*/decisions.jsonl"))
    is_due = any(2 <= log.count("\n") <= 6 and server.address in log for log in logs)
    server.process.send_signal(signal.SIGKILL if is_due else signal.SIGCONT)
    return is_due


@pytest.fixture(scope="module")
def drill(tmp_path_factory, full_size):
    """At full size, sprout plays the battles to their ends."""
    folders = [tmp_path_factory.mktemp(name) for name in ("victim", "survivor")]
    key, out = KeyFile(folders[0]).add("team", None, admin=True), folders[0] / "runs"
    (folders[1] / "keys.json").write_bytes((folders[0] / "keys.json").read_bytes())
    keyed, engine = ENVIRONMENT | {"TALLGRASS_API_KEY": key}, ENVIRONMENT if full_size else STAND_IN
    with ExitStack() as stack:
        victim, survivor = (
            stack.enter_context(
                serving(folder, "--model=sprout", "--gpu-hour-price=2", key=key, env=engine)
            )
            for folder in folders
        )
        target = survivor.metrics_url.split("/")[2]
        query = stack.enter_context(programs.prometheus(folders[1], target, key))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TALLGRASS_API_KEY", key)
            address = stack.enter_context(dashboard([victim.address, survivor.address]))
        flags = [f"--scorer={victim.address}", f"--scorer={survivor.address}"]
        limits = [] if full_size else [*PLAIN, "--max-decisions=12"]
        command = [COMMAND, "play", "showdown", "--games=20", *flags, *limits, f"--out={out}"]
        with programs.started(command, log := folders[0] / "play.log", env=keyed) as games:
            wait_until(lambda: killed_in_a_game(victim, out))
            assert games.wait() == 0, log.read_text()
        cost = invoke("cost", *flags, "--by=run,batch,model,key", "--json", env=keyed)
        yield SimpleNamespace(
            runs=find_runs([out]),
            scorers=(victim.address, survivor.address),
            query=query,
            address=address,
            status=cost.returncode,
            cost=json.loads(cost.stdout),
        )


def by_run(rows, name):
    return {row["run"]: row[name] for row in rows if row[name]}


def test_all_finish_and_some_have_moved(drill, full_size):
    endings = {"won", "lost", "tied"} | (set() if full_size else {"limit"})
    assert [run.outcome in endings for run in drill.runs] == [True] * 20
    ways = Counter(
        tuple(dict.fromkeys(filter(None, (line.answered_by for line in run.decisions()))))
        for run in drill.runs
    )
    print(f"\n{ways[drill.scorers]} games moved; the survivor: {drill.cost['all']}")
    assert drill.scorers in ways
    assert drill.scorers[::-1] not in ways


def test_cost_is_partial_and_has_what_the_logs_say_that_the_survivor_answered(drill):
    assert (drill.status, drill.cost["missing"][0]["scorer"]) == (1, drill.scorers[0])
    logged = Counter()
    for run in drill.runs:
        for line in run.decisions():
            if line.answered_by == drill.scorers[1]:
                logged[run.details.run_id] += line.usage.billed_tokens
    assert by_run(drill.cost["runs"], "billed_tokens") == logged


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        ("billed_tokens_total", "billed_tokens"),
        ("request_duration_seconds_count", "requests"),
        ("decisions_total", "decisions"),
        ("cost_usd_total", "busy_usd"),
    ],
)
def test_prometheus_agrees_with_cost_on_every_run(drill, metric, name):
    def scraped():
        found = drill.query(f"sum by (run) (tallgrass_run_{metric}) > 0")
        return {series["metric"]["run"]: float(series["value"][1]) for series in found}

    expected = pytest.approx(by_run(drill.cost["runs"], name), abs=1e-7)
    wait_until(lambda: scraped() == expected, 30)


@pytest.mark.usefixtures("each_width")
def test_the_dashboard_marks_the_lost_one_and_agrees_with_cost(drill, page):
    page.goto(drill.address)
    expect(page.locator(".gpu h3 b")).to_have_text(["lost", "ready"])
    rows, total = drill.cost["runs"], drill.cost["all"]
    expect(figure(page, "Tokens")).to_have_text(f"{total['billed_tokens']:,}")
    expect(figure(page, "Decisions")).to_have_text(f"{total['decisions']:,}")
    expect(cells(page, "run")).to_have_text([row["run"] for row in rows])
    expect(cells(page, "billed_tokens")).to_have_text([f"{r['billed_tokens']:,}" for r in rows])
    saved = httpx.get(f"{drill.address}api/table.json", trust_env=False).json()["runs"]
    # The idle time, and so all-in costs, grow for as long as the survivor is up.
    for name in ("requests", "busy_usd", "p99_ms", "decisions", "outcome"):
        assert by_run(saved, name) == by_run(rows, name)
