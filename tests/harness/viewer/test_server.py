import socket
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx
import pytest

from tallgrass_harness.viewer.api import Api
from tallgrass_harness.viewer.reel import Reel
from tallgrass_harness.viewer.server import serving
from tests.support.processes import assert_refused, tallgrass
from tests.support.runs import read_lines, write_lines


@pytest.fixture
def viewer(battle):
    def viewer(*scorers):
        address = stack.enter_context(serving(Api(battle.parent, None, scorers), 0))
        return stack.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=60))

    with ExitStack() as stack:
        yield viewer


@contextmanager
def listening(heard):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers["Authorization"])
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_other_sites_and_other_files_are_out_of_reach(viewer):
    client, ask = viewer(), {"run": "battle", "n": 1, "scorer": "random", "model": ""}
    assert client.get("/", headers={"Host": "localhost:9"}).status_code == 200
    assert client.get("/", headers={"Host": "localhost.example"}).status_code == 403
    assert client.post("/api/ask", params=ask, headers={"X-Tallgrass": "1"}).status_code == 200
    assert client.post("/api/ask", params=ask).status_code == 404
    assert client.get("/api/ask", params=ask).status_code == 404
    assert client.get("/%2e%2e/api.py").status_code == 404
    assert "no run" in client.get("/api/run", params={"run": "../runs/battle"}).json()["error"]


@pytest.mark.parametrize("query", [{}, {"n": "0"}, {"n": "-1"}, {"n": "9999"}, {"n": "x"}])
def test_a_wrong_query_gets_a_message(viewer, query):
    response = viewer().get("/api/decision", params={"run": "battle", **query})
    assert (response.status_code, list(response.json())) == (400, ["error"])


def test_the_key_goes_only_to_a_scorer_that_the_command_line_names(viewer, monkeypatch):
    monkeypatch.setenv("TALLGRASS_API_KEY", "secret")
    heard = []
    with listening(heard) as address:
        for client in (viewer(), viewer(address)):
            ask = {"run": "battle", "n": 1, "scorer": address, "model": ""}
            client.post("/api/ask", params=ask, headers={"X-Tallgrass": "1"})
    assert heard == [None, "Bearer secret"]


def test_watching_leaves_the_folder_as_it_was(viewer, battle):
    before = {file: file.stat().st_mtime_ns for file in battle.parent.rglob("*")}
    client, query = viewer(), {"run": "battle", "n": 2, "most": 9, "text": "use"}
    for route in ("runs", "run", "decision", "search", "request"):
        client.get(f"/api/{route}", params=query).raise_for_status()
    assert {file: file.stat().st_mtime_ns for file in battle.parent.rglob("*")} == before


def test_the_index_starts_again_when_a_resume_has_taken_another_way(battle):
    lines, reel = read_lines(battle / "decisions.jsonl"), Reel(battle)
    edition, lines[-1]["taken"] = reel.edition, "Something else"
    reel.refresh()
    assert reel.edition == edition
    write_lines(battle / "decisions.jsonl", [*lines, lines[0]])
    reel.refresh()
    assert (reel.edition, reel.rows[-2].taken) == (edition + 1, "Something else")


def test_totals_add_up_to_the_decision(viewer, battle):
    lines = read_lines(battle / "decisions.jsonl")
    paid = {"usage": {"billed_tokens": 1000}, "cost": {"usd": 0.25}}
    write_lines(
        battle / "decisions.jsonl", [x | paid | {"latency_ms": 100 * x["n"]} for x in lines]
    )
    totals = viewer().get("/api/decision", params={"run": "battle", "n": 3}).json()["totals"]
    assert list(totals.values()) == ["3,000", "300 ms", "200 ms", "$0.75"]


@pytest.mark.parametrize("command", ["watch", "replay", "video"])
def test_a_folder_that_is_no_run_is_refused(command, tmp_path):
    assert_refused(tallgrass(command, tmp_path), "holds no run")


def test_several_runs_for_one_and_a_taken_port_are_refused(played):
    assert_refused(tallgrass("replay", played[0].parent), "holds 3 runs; name one")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_refused(tallgrass("watch", played[0], "--port", taken.getsockname()[1]), "listen")
