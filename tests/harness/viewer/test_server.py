"""The viewer's server, and the commands that start it."""

import shutil
import socket
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx
import pytest

from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.viewer.api import Api
from tallgrass_harness.viewer.server import serving
from tests.support.processes import assert_refused, invoke

# Loading the certificates would take longer than most of these tests.
_PLAIN_HTTP = {"trust_env": False, "verify": False, "timeout": 60}


@pytest.fixture
def viewer(battle):
    def viewer(*scorers):
        address = stack.enter_context(serving(Api(battle.parent, Plugins(), scorers), 0))
        return stack.enter_context(httpx.Client(base_url=address, **_PLAIN_HTTP))

    with ExitStack() as stack:
        yield viewer


@contextmanager
def listening(heard):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers["Authorization"])
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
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


def test_a_wrong_query_gets_a_message(viewer):
    client, wrong = viewer(), [{}, {"n": "0"}, {"n": "-1"}, {"n": "9999"}, {"n": "x"}]
    asked = [*(("decision", query) for query in wrong), ("screen", {"frame": 1}), ("thumbnail", {})]
    for route, query in asked:
        response = client.get(f"/api/{route}", params={"run": "battle", **query})
        assert (response.status_code, list(response.json())) == (400, ["error"]), (route, query)


def test_the_key_goes_only_to_a_scorer_that_the_command_line_names(viewer, monkeypatch):
    monkeypatch.setenv("TALLGRASS_API_KEY", "secret")
    heard = []
    with listening(heard) as address:
        for client in (viewer(), viewer(address), viewer(f"http://127.0.0.1:1,{address}")):
            ask = {"run": "battle", "n": 1, "scorer": address, "model": ""}
            client.post("/api/ask", params=ask, headers={"X-Tallgrass": "1"})
    assert heard == [None, "Bearer secret", "Bearer secret"]


def test_watching_leaves_the_folder_as_it_was(viewer, battle):
    before = {file: file.stat().st_mtime_ns for file in battle.parent.rglob("*")}
    client, query = viewer(), {"run": "battle", "n": 2, "most": 9, "text": "use"}
    for route in ("runs", "run", "decision", "search", "request"):
        client.get(f"/api/{route}", params=query).raise_for_status()
    assert {file: file.stat().st_mtime_ns for file in battle.parent.rglob("*")} == before


@pytest.mark.parametrize("name", ["watch", "replay", "video"])
def test_a_folder_that_is_no_run_is_refused(name, tmp_path):
    assert_refused(invoke(name, tmp_path), "holds no run")


def test_several_runs_for_one_and_a_taken_port_are_refused(battle):
    shutil.copytree(battle, battle.with_name("another"))
    assert_refused(invoke("replay", battle.parent), "holds 2 runs; name one")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_refused(invoke("watch", battle, "--port", taken.getsockname()[1]), "listen")
