"""The clients against other System One servers."""

import asyncio
import json
import subprocess
import sys
import threading

import pytest

import tallgrass
from tallgrass import AsyncClient, Choice, Client, Noul, Request, Score, Usage
from tests.support.battles import play_showdown
from tests.support.processes import free_port
from tests.support.runs import sent_lines
from tests.support.system_one import even_reply, other_server

REQUEST = Request("s", {"c": Choice(["a", "b", "c"]), "n": Noul(), "s": Score(["lo", "hi"])})
MODELS = {"models": [{"name": "jev-9", "description": "d", "release_date": "2026-01-01"}]}
GOOD = {
    "c": {"type": "choice", "probabilities": {"c": 0.33, "b": 0.33, "a": 0.33}},
    "n": {"type": "noul", "noul": 0},
    "s": {"type": "score", "probabilities": {"0": 0.25, "1": 0.75}},
}


@pytest.fixture(params=["Client", "AsyncClient"])
def score(request):
    """Against a server that gives these replies in turn. Its `seen` holds what that got."""

    async def awaited(address, **options):
        async with AsyncClient(address, **options) as client:
            return await client.score(REQUEST)

    def call(*replies, path="", **options):
        script = list(replies)

        def respond(route, headers, body):
            if route.endswith("/v1/models"):
                return 200, MODELS
            call.seen.append((route, headers, body))
            return script.pop(0)

        with other_server(respond) as address:
            if request.param == "AsyncClient":
                return asyncio.run(awaited(address + path, **options))
            with Client(address + path, **options) as client:
                return client.score(REQUEST)

    call.seen = []
    return call


def test_rounded_probabilities_are_made_to_sum_to_1_and_put_in_the_requests_order(score):
    reply = score((200, {"model": "jev-9", "usage": {"input_tokens": 7}, "answers": GOOD}))
    assert reply.choices["c"].probabilities == pytest.approx(dict.fromkeys("abc", 1 / 3), abs=1e-12)
    assert (reply.choices["c"].choice, reply.scores["s"].score) == ("a", 0.75)
    assert (reply.model, reply.usage) == ("jev-9", Usage(7, 0, 0))


@pytest.mark.parametrize(("path", "root"), [("", ""), ("/v1", ""), ("/team/v1/", "/team")])
def test_the_key_the_run_and_the_first_listed_model_are_sent(score, path, root):
    score((200, {"answers": GOOD}), path=path, api_key=" tg_x\n", run_id="é 1")
    [(route, headers, body)] = score.seen
    assert (route, body["model"]) == (f"{root}/v1/systemone", "jev-9")
    assert (headers["Authorization"], headers["Tallgrass-Run-Id"]) == ("Bearer tg_x", "%C3%A9%201")


@pytest.mark.parametrize(
    "change",
    [
        {"n": None},
        {"n": {"type": "noul"}},
        {"n": {"type": "noul", "noul": "0.5"}},
        {"n": {"type": "choice", "noul": 0.5}},
        {"c": {"type": "choice", "choice": "a"}},
        {"c": {"type": "choice", "probabilities": {"a": 0.5, "b": 0.5}}},
        {"c": {"type": "choice", "probabilities": {"a": 0.5, "b": 0.5, "c": None}}},
        {"c": {"type": "choice", "probabilities": {"a": 0.3, "b": 0.3, "c": 0.3}}},
        {"c": {"type": "choice", "probabilities": {"a": 1, "b": 0, "c": float("nan")}}},
        {"extra": GOOD["n"]},
    ],
)
def test_a_missing_or_wrong_answer_is_an_error_and_never_zero(score, change):
    with pytest.raises(tallgrass.BadReply):
        score((200, {"answers": GOOD | change}))


@pytest.mark.parametrize(
    ("status", "body", "error", "phrase"),
    [
        (200, b"<html>", tallgrass.BadReply, "no System One server"),
        (401, {"error": "bad key tg_secret"}, tallgrass.AccessDenied, "wrong or revoked$"),
        (404, {"error": {"message": "no such model"}}, tallgrass.UnknownModel, "no such model"),
        (404, b"Not Found", tallgrass.InputError, "no System One API"),
        (413, b"", tallgrass.InvalidRequest, "status 413"),
        (422, {"detail": [{"loc": [], "msg": "too long"}]}, tallgrass.InvalidRequest, "too long"),
        (500, {"message": "oops\x1b"}, tallgrass.ScorerError, "500: oops $"),
        (302, b"", tallgrass.ScorerError, "status 302"),
    ],
)
def test_other_failures_are_named_and_not_retried(score, status, body, error, phrase):
    with pytest.raises(error, match=phrase) as caught:
        score((status, body), api_key="tg_secret")
    assert (caught.type, len(score.seen)) == (error, 1)


def test_what_can_succeed_later_is_retried(score):
    assert score((529, {}), (503, b""), (429, {}), (200, {"answers": GOOD})).nouls["n"].noul == 0


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2", "Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "2"}, 2),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "inf"}, 0),
    ],
)
def test_the_pause_that_the_server_asks_for_is_read(score, headers, seconds):
    with pytest.raises(tallgrass.Overloaded) as caught:
        score((529, {}, headers), retries=0)
    assert caught.value.retry_after == seconds


def test_an_absent_server_and_a_silent_one():
    with pytest.raises(tallgrass.Unavailable, match="connection refused"):
        Client(f"http://127.0.0.1:{free_port()}", retries=0).info()
    over = threading.Event()
    with other_server(lambda *_: (over.wait(30), (200, MODELS))[1]) as address:
        with Client(address, timeout=0.2) as client, pytest.raises(tallgrass.DeadlineExceeded):
            client.info()
        over.set()


def test_a_list_of_models_in_openais_form_gives_the_default_model():
    def respond(path, headers, body):
        if body:
            return 200, even_reply(body) | {"model": body["model"]}
        return 200, {"object": "list", "data": [{"id": "qwen", "object": "model"}]}

    with other_server(respond) as address, Client(address) as client:
        assert client.choose("state", ["a", "b"]).model == "qwen"


def test_a_game_is_played_against_a_server_that_lists_no_models(tmp_path):
    def respond(path, headers, body):
        return (200, even_reply(body)) if body else (404, b"")

    with other_server(respond) as address:
        printed = play_showdown(tmp_path, "--scorer", address)
    [run] = printed["runs"]
    assert (run["outcome"] in ("won", "lost"), run["billed_tokens"]) == (
        True,
        len(sent_lines(tmp_path)) * 100,
    )
    assert "no model" not in json.dumps(printed["report"])


FORKING = """
import os, sys
from tallgrass import Client

client = Client(sys.argv[1], timeout=20)
ask = lambda state: client.choose(state, ["a", "b"]).probabilities["a"]
expected = {state: ask(state) for state in ("parent", "child")}
child = os.fork()
state = "parent" if child else "child"
same = all(abs(ask(state) - expected[state]) < 1e-4 for _ in range(20))
if not child:
    client.close()
    os._exit(not same)
print(same, os.waitpid(child, 0)[1], ask("parent") > 0)
"""


@pytest.mark.parametrize("face", ["address", "http"])
def test_parent_and_child_can_both_use_a_client_after_a_fork(server, face):
    command = [sys.executable, "-c", FORKING, getattr(server, face)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert result.stdout.split() == ["True", "0", "True"], result.stderr
