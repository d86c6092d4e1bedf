"""Costs on a real server with keys. tests/drills/test_accounts.py adds Prometheus."""

import asyncio
import json
import resource
import time
from contextlib import closing
from dataclasses import replace

import httpx
import psutil
import pytest

from tallgrass import (
    AccessDenied,
    AsyncClient,
    BudgetSpent,
    Client,
    Noul,
    Overloaded,
    Request,
    UnknownModel,
)
from tallgrass.cost.statement import Query
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.server_status import KeyBudget, ServerStatus
from tallgrass.transport import connect
from tallgrass.transport.credentials import Credentials
from tallgrass_server.access.budgets import Budgets
from tallgrass_server.access.keys import Key, KeyFile
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.writer import LedgerWriter
from tests.support.battles import PLAIN
from tests.support.ledgers import START, Clock, column, read
from tests.support.processes import (
    ENVIRONMENT,
    STAND_IN,
    assert_refused,
    invoke,
    needs_triton,
    serving,
    wait_until,
)
from tests.support.runs import read_json, read_lines

pytestmark = needs_triton
# A dollar a second.
PRICE = 3600


@pytest.fixture(scope="module")
def priced(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("priced")
    file = KeyFile(folder)
    keys = {name: file.add(name, None, admin=name == "admin") for name in ("admin", "ada", "bo")}
    cascade = ["--cascade", models["llama"], models["gemma-sliding"]]
    with serving(
        folder, *cascade, "--gpu-hour-price", PRICE, key=keys["admin"], env=STAND_IN
    ) as server:
        server.keys, server.folder = keys, folder
        yield server


def ask(address, key, run, **ids):
    with Client(address, api_key=key, retries=0) as client:
        return client.score(Request(f"state of {run}", {"q": Noul()}, run_id=run, **ids))


def costs(server, who="admin", address=None, **query):
    transport = connect(address or server.address, Credentials(server.keys[who], ""), 60)
    try:
        return transport.costs(Query(**query), 60)
    finally:
        transport.close()


def as_key(server, who):
    return ENVIRONMENT | {"TALLGRASS_API_KEY": server.keys[who], "TALLGRASS_SCORER": server.address}


@pytest.mark.parametrize("face", ["address", "http"])
def test_replies_carry_what_the_ledger_charges_and_a_retry_is_billed_once(priced, face):
    address, run = getattr(priced, face), f"retried ü by {face}"
    replies = [ask(address, priced.keys["ada"], run, batch_id="b", request_id=n) for n in "112"]
    [row] = costs(priced, address=address, by=("batch", "model", "key"), run=run).rows
    assert (row.names, row.requests) == (("b", "cascade", "ada"), 3)
    assert row.billed_tokens == 2 * replies[0].usage.billed_tokens
    assert row.busy_usd == pytest.approx(sum(reply.cost.usd for reply in replies), abs=1e-5)
    for reply in replies:
        assert reply.cost.gpu_seconds == pytest.approx(reply.timing.compute_ms / 1000, abs=1e-4)
    labels = {"run": run, "batch": "b", "key": "ada", "model": "cascade"}
    assert priced.metric("tallgrass_run_billed_tokens_total", **labels) == row.billed_tokens
    with Client(address, api_key=priced.keys["ada"]) as client:
        assert client.info().gpu_hour_price == PRICE


def test_a_request_id_with_another_body_is_billed_and_with_the_same_is_not_on_either_port(priced):
    def send(address, state):
        request = Request(state, {"q": Noul()}, run_id="reused", request_id="1")
        with Client(address, api_key=priced.keys["ada"]) as client:
            return client.score(request).usage.billed_tokens

    sizes = [send(priced.address, "aaaa"), send(priced.address, "bbbb"), send(priced.http, "aaaa")]
    assert len(set(sizes)) == 1
    assert costs(priced, run="reused").total.billed_tokens == 2 * sizes[0]


@pytest.mark.anyio
async def test_a_cancelled_request_is_charged_for_its_time_and_billed_no_tokens(priced):
    async with AsyncClient(priced.address, api_key=priced.keys["ada"], run_id="cut") as client:
        with priced.frozen():
            call = asyncio.ensure_future(client.choose("state", ["a", "b"]))
            await asyncio.to_thread(wait_until, lambda: costs(priced, run="cut").rows)
            call.cancel()
            await asyncio.to_thread(
                wait_until, lambda: costs(priced, run="cut").total.failed_requests
            )
    total = costs(priced, run="cut").total
    assert (total.requests, total.failed_requests, total.billed_tokens) == (0, 1, 0)
    assert total.busy_usd > 0


def test_a_key_sees_its_own_runs_and_an_admin_key_all(priced):
    for who in ("ada", "bo"):
        ask(priced.address, priced.keys[who], f"of {who}", batch_id="shared")
    for address in (priced.address, priced.http):
        for who, runs in {"bo": ["of bo"], "admin": ["of ada", "of bo"]}.items():
            statement = costs(priced, who, address, batch="shared")
            assert sorted(column(statement, "requests")) == runs
            assert statement.total.requests == len(runs)
    assert costs(priced, "bo", run="of ada").rows == []
    headers = {"authorization": f"Bearer {priced.keys['bo']}"}
    scraped = httpx.get(priced.metrics_url, headers=headers, trust_env=False).text
    assert ('run="of bo"' in scraped, '"ada"' in scraped) == (True, False)
    assert "runs of the key bo" in invoke("cost", env=as_key(priced, "bo")).stdout


@pytest.mark.parametrize("face", ["address", "http"])
def test_costs_and_progress_need_a_key(priced, face):
    transport = connect(getattr(priced, face), Credentials("", ""), 60)
    for call, argument in ((transport.costs, Query()), (transport.report, ProgressReport())):
        with pytest.raises(AccessDenied):
            call(argument, 60)
    transport.close()


@pytest.mark.parametrize(
    ("route", "body", "phrase"),
    [
        ("costs?by=run;drop", None, "cannot group by"),
        ("costs?since=soon", None, "takes a number"),
        ("costs?until=nan", None, "between the years"),
        ("costs?limit=-1", None, "number of rows"),
        ("costs?order=1;drop", None, "cannot sort by"),
        ("costs?by=scorer", None, "only a client"),
        ("costs?key=ada", None, "unknown parameter"),
        ("progress", {"outcome": "anything"}, "an outcome is one of"),
        ("progress", {"new_badges": -1}, "a whole number"),
        ("progress", {"run_id": 3}, "a run id"),
        ("progress", [], "a JSON object"),
    ],
)
def test_bad_queries_and_reports(priced, route, body, phrase):
    method, url = "GET" if body is None else "POST", f"{priced.http}/v1/{route}"
    headers = {"authorization": f"Bearer {priced.keys['bo']}"}
    response = httpx.request(method, url, json=body, headers=headers, trust_env=False)
    assert (response.status_code, phrase in response.text) == (422, True)


@pytest.mark.parametrize("face", ["address", "http"])
def test_an_admin_key_downloads_the_ledger_and_no_other_key_does(priced, face, tmp_path):
    ask(priced.address, priced.keys["ada"], run := f"downloaded by {face}")
    flags = ["cost", "--scorer", getattr(priced, face), "--download", copy := tmp_path / "copy"]
    assert_refused(invoke(*flags, env=as_key(priced, "ada")), "takes an admin key")
    transport = connect(getattr(priced, face), Credentials(priced.keys["ada"], ""), 60)
    with closing(transport), pytest.raises(AccessDenied):
        transport.ledger(60)
    for _ in ("a new file", "an earlier copy"):
        assert invoke(*flags, env=as_key(priced, "admin")).returncode == 0
    assert read(copy, run=run).total.busy_usd == costs(priced, run=run).total.busy_usd > 0
    assert list(tmp_path.iterdir()) == [copy]
    copy.write_text("notes")
    for file in (copy, priced.folder / "ledger.sqlite"):
        assert_refused(invoke(*flags[:-1], file, env=as_key(priced, "admin")), "no earlier copy")
    assert copy.read_text() == "notes"


def test_refusals_are_counted_for_their_key(priced):
    priced.keys["hasty"] = key = KeyFile(priced.folder).add("hasty", 0.001)
    for error in (UnknownModel, Overloaded):
        with pytest.raises(error):
            ask(priced.address, key, "hasty", model="none such")
    statement = costs(priced, "hasty")
    assert (statement.rows, statement.total.refused_requests) == ([], 2)


@pytest.mark.parametrize("face", ["address", "http"])
def test_a_status_has_the_budgets_that_the_key_may_see(priced, face):
    priced.keys[face] = KeyFile(priced.folder).add(face, None, budget=7)
    spent = ask(priced.address, priced.keys[face], "status").cost.usd

    def status(who):
        with closing(connect(getattr(priced, face), Credentials(priced.keys[who], ""), 60)) as one:
            return one.status(60)

    own = KeyBudget(face, pytest.approx(spent), 7)
    wait_until(lambda: status(face).budgets == (own,))
    assert own in status("admin").budgets
    assert status("bo") == ServerStatus(gpu_hour_price=PRICE)


def test_a_keys_budget_stops_it_until_it_is_raised(priced):
    where = ["--data-dir", priced.folder]
    key = invoke("keys", "add", "thrifty", "--budget=0.00001", *where).stdout.strip()
    spent = ask(priced.address, key, "thrifty").cost.usd
    for address in (priced.address, priced.http):
        with pytest.raises(BudgetSpent, match="keys set thrifty --budget"):
            ask(address, key, "thrifty")
    assert priced.metric("tallgrass_key_spent_usd", key="thrifty") == pytest.approx(spent)
    assert "a budget of $50.00" in invoke("keys", "set", "thrifty", "--budget=50", *where).stdout
    assert ask(priced.address, key, "thrifty").answers
    assert priced.metric("tallgrass_key_budget_usd", key="thrifty") == 50


def test_a_budget_that_a_server_cannot_enforce_stops_its_start(priced, models, tmp_path):
    def serve(folder, *flags):
        ports = ["--grpc-port=0", "--metrics-port=0", "--data-dir", folder]
        return invoke("serve", "--model", models["llama"], *ports, *flags)

    for folder in (tmp_path, priced.folder):
        KeyFile(folder).add("limited", None, budget=5)
    for price in ([], ["--gpu-hour-price=0"]):
        assert_refused(serve(tmp_path, *price), "key limited cannot be enforced", "no price")
    for ledger in ([], ["--ledger", tmp_path / "own.sqlite"]):
        assert_refused(serve(priced.folder, "--gpu-hour-price=1", *ledger), "another server uses")


@pytest.mark.parametrize(
    ("price", "file", "unclaimed", "phrase"),
    [
        (None, "ledger", None, "no price"),
        (1, "not a folder/ledger", None, "cannot open its ledger"),
        (1, "ledger", "another server uses it", "another server"),
    ],
)
def test_a_key_that_gets_such_a_budget_later_is_refused(tmp_path, price, file, unclaimed, phrase):
    (tmp_path / "not a folder").touch()
    budgets = Budgets(LedgerWriter(Accounts(Clock(), START, price), tmp_path / file), unclaimed)
    key = Key("k", "0" * 64, "", None)
    budgets.check(key)
    with pytest.raises(BudgetSpent, match=f"cannot be enforced.*{phrase}"):
        budgets.check(replace(key, budget=5))


@pytest.mark.parametrize("face", ["address", "http"])
def test_an_age_is_counted_back_by_the_scorers_clock_whatever_the_clients_says(priced, face):
    ask(priced.address, priced.keys["ada"], run := f"just now by {face}")
    ahead = time.time() + 86_400
    assert not costs(priced, address=getattr(priced, face), run=run, since=ahead).rows
    assert costs(priced, address=getattr(priced, face), run=run, since=ahead, since_age=60).rows


def test_a_game_stops_at_its_budget_and_goes_on_with_more(priced, tmp_path):
    options = {"env": as_key(priced, "ada"), "cwd": tmp_path}
    flags = ["--budget=0.00001", "--batch=thrift", "--send-progress", *PLAIN]
    result = invoke("play", "showdown", *flags, **options)
    assert result.returncode == 0, result.stderr
    assert "budget of $0.0000100 is spent" in result.stdout
    assert "of the GPU" in result.stdout
    assert "--budget USD" in result.stderr
    [folder] = (tmp_path / "runs").iterdir()
    budget = read_json(folder / "summary.json")["cost_usd"] * 2
    assert not invoke("resume", "runs", "--budget", budget, "--send-progress", **options).returncode
    summary, lines = read_json(folder / "summary.json"), read_lines(folder / "decisions.jsonl")
    assert summary["cost_usd"] - lines[-1]["cost"]["usd"] < budget <= summary["cost_usd"]
    [run] = json.loads(invoke("cost", "--batch=thrift", "--json", **options).stdout)["runs"]
    assert (run["run"], run["billed_tokens"]) == (folder.name, summary["billed_tokens"])
    assert run["busy_usd"] == pytest.approx(summary["cost_usd"], abs=1e-4)
    labels = {"run": folder.name, "batch": "thrift", "key": "ada"}
    assert priced.metric("tallgrass_run_decisions_total", **labels) == len(lines)
    assert priced.metric("tallgrass_run_outcomes_total", **labels, outcome="limit") == 2


def test_a_budget_on_a_scorer_with_no_price_is_refused_before_a_game_begins(server, tmp_path):
    flags = ["--budget=1", "--scorer", server.address, "--out", tmp_path]
    assert_refused(invoke("play", "showdown", *flags), "--gpu-hour-price")
    assert list(tmp_path.iterdir()) == []


def test_scoring_goes_on_while_the_ledger_cannot_be_written(priced):
    gateway, usual = psutil.Process(priced.process.pid), resource.getrlimit(resource.RLIMIT_FSIZE)
    gateway.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        billed = ask(priced.address, priced.keys["ada"], "no room").usage.billed_tokens
        assert "cannot write its ledger" in costs(priced).warning
        wait_until(lambda: priced.metric("tallgrass_ledger_unwritten_seconds") > 1)
    finally:
        gateway.rlimit(resource.RLIMIT_FSIZE, usual)
    assert costs(priced, run="no room").total.billed_tokens == billed


def test_a_kill_loses_at_most_the_last_second(priced):
    """Last, since it ends the server."""
    billed, file = {}, priced.folder / "ledger.sqlite"
    wanted = time.time() + 1.5
    while time.time() < wanted:
        ask(priced.address, priced.keys["ada"], run := f"kill {len(billed)}", batch_id="kill")
        billed[run] = time.time()
    priced.process.kill()
    killed = time.time()
    priced.process.wait()
    statement = read(file, batch="kill")
    assert statement.until > killed - 1
    assert {run for run, at in billed.items() if at < killed - 1} <= set(column(statement, "first"))
