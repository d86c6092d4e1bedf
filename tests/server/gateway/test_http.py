"""The gateway's System One face, as the official client and others meet it."""

import gzip
import json

import httpx
import pytest
import typesafe_sdk as sdk

from tallgrass import Choice, Client, Noul, Request, Score

GOOD = {"state": "s", "questions": {"q": {"type": "noul"}}}


@pytest.fixture
def web(server):
    with httpx.Client(base_url=server.http, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("compression", [False, "zstd"])
def test_the_official_client_gets_the_answers_that_grpc_gives(server, compression):
    state = {"z": "é" * 600, "a": [1, None]}
    questions = {
        "team": sdk.Choice(instructions="Who?", criteria={"b": "billing", "a": None}),
        "late": sdk.Noul(instructions="Late?", criteria={"true": "yes"}),
        "mood": sdk.Score(instructions="Mood?", criteria=["calm", {"level": "mad"}]),
    }
    with sdk.TypeSafeClient(base_url=server.http, api_key="any", compression=compression) as client:
        assert [model.name for model in client.models.list().models] == ["llama", "gemma-sliding"]
        theirs = client.system_one(state=state, questions=questions)
        with pytest.raises(sdk.TypeSafeNotFoundError, match="hosts llama"):
            client.system_one(state=state, questions=questions, model="absent")
        with pytest.raises(sdk.TypeSafeUnprocessableEntityError, match="never truncated"):
            client.system_one(state="x" * 16_384, questions=questions)
    same = {
        "team": Choice({"b": "billing", "a": None}, "Who?"),
        "late": Noul("Late?", true="yes"),
        "mood": Score(["calm", {"level": "mad"}], "Mood?"),
    }
    with Client(server.address) as client:
        ours = client.score(Request(state, same))
    assert (theirs.model, theirs.usage.input_tokens) == ("llama", ours.usage.billed_tokens)
    near = {"abs": 1e-5}
    assert theirs.choices["team"].probabilities == pytest.approx(
        ours.choices["team"].probabilities, **near
    )
    assert theirs.nouls["late"].noul == pytest.approx(ours.nouls["late"].noul, **near)
    assert theirs.scores["mood"].score == pytest.approx(ours.scores["mood"].score, **near)
    assert theirs.scores["mood"].legend == {0: "calm", 1: {"level": "mad"}}


@pytest.mark.parametrize(
    ("body", "headers", "status", "phrase"),
    [
        (json.dumps(GOOD | {"temperature": 0}), {}, 422, "unknown field 'temperature'"),
        ('{"state": "a", "state": "b"}', {}, 422, "duplicate key"),
        (json.dumps(GOOD | {"state": [float("nan")]}), {}, 422, "NaN"),
        (json.dumps(GOOD | {"state": "\udc00"}), {}, 422, "invalid Unicode"),
        (json.dumps(GOOD | {"model": ["llama"]}), {}, 422, "the model must be a string"),
        (json.dumps(GOOD | {"model": "\udc00"}), {}, 404, "unknown model"),
        (b'{"state": "\xff"}', {}, 422, "not UTF-8"),
        ("", {}, 422, "not valid JSON"),
        ("[" * 100_000, {}, 422, "nested more than 64"),
        (json.dumps(GOOD), {"Tallgrass-Run-Id": "r" * 129}, 422, "a run id is up to 128"),
        (" " * (2**21 + 1), {}, 413, "2 MiB"),
        (gzip.compress(b" " * 2**24), {"content-encoding": "gzip"}, 413, "2 MiB"),
    ],
    ids=lambda value: "" if not isinstance(value, str) or len(value) > 30 else value,
)
def test_bad_input_gets_its_status_and_the_server_goes_on(web, body, headers, status, phrase):
    response = web.post("/v1/systemone", content=body, headers=headers)
    assert (response.status_code, phrase in response.json()["error"]["message"]) == (status, True)
    assert web.post("/v1/systemone", json=GOOD).json()["usage"]["output_tokens"] == 0


def test_health_and_routes_that_are_not_there(web):
    assert (web.get("/health").json(), web.get("/v1/nothing").status_code) == (
        {"status": "ok"},
        404,
    )
    assert web.get("/v1/systemone").status_code == 405


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "attacker.example:7071"},
        {"host": "127.0.0.1.attacker.example"},
        {"origin": "https://attacker.example"},
        {"origin": "http://localhost:3000"},
        {"origin": "null"},
        {"host": "attacker.example", "origin": "http://attacker.example"},
    ],
    ids=str,
)
def test_no_web_page_can_use_a_scorer_that_has_no_keys(server, web, headers):
    responses = [web.post("/v1/systemone", json=GOOD, headers=headers)]
    responses += [web.post("/v1/progress", json={}, headers=headers)]
    responses += [web.get(url, headers=headers) for url in ("/v1/costs", server.metrics_url)]
    assert [response.status_code for response in responses] == [403] * 4


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "[::1]:7071", "127.0.0.2"])
def test_any_name_of_loopback_will_do_as_through_a_tunnel(web, host):
    assert web.post("/v1/systemone", json=GOOD, headers={"host": host}).status_code == 200


def test_the_rest_of_a_refused_compressed_body_is_not_unpacked(web):
    body, headers = gzip.compress(b" " * 2**26, 1), {"content-encoding": "gzip"}
    for route, status in (("systemone", 413), ("nothing", 404)):
        response = web.post(f"/v1/{route}", content=body, headers=headers)
        assert (response.status_code, response.headers["connection"]) == (status, "close")


def test_both_ports_count_in_the_same_metrics(server, web):
    def answered():
        return server.metric("tallgrass_requests_total", model="llama", code="OK")

    before = answered()
    for run in range(50):
        web.post("/v1/systemone", json=GOOD, headers={"Tallgrass-Run-Id": f"run {run}"})
    assert answered() - before == 50


def test_the_official_client_gets_an_id_with_each_reply_and_error(server):
    ask = {"state": "s", "questions": {"q": sdk.Noul(instructions="So?")}}
    with sdk.TypeSafeClient(base_url=server.http, api_key="any") as client:
        ids = [client.system_one(**ask).request_id, client.models.list().request_id]
        with pytest.raises(sdk.TypeSafeNotFoundError) as caught:
            client.system_one(**ask, model="absent")
    assert len({*ids, caught.value.request_id} - {None, ""}) == 3


def test_every_error_has_an_id_and_a_detail_beside_its_error(web):
    responses = {
        403: web.get("/v1/models", headers={"origin": "null"}),
        404: web.get("/v1/nothing"),
        405: web.get("/v1/systemone"),
        413: web.post("/v1/systemone", content=" " * (2**21 + 1)),
        422: web.post("/v1/systemone", json=GOOD | {"images": []}),
    }
    for status, response in responses.items():
        body, headers = response.json(), response.headers
        detail = body["detail"][0]["msg"] if status == 422 else body["detail"]
        assert (response.status_code, detail) == (status, body["error"]["message"])
        assert headers["x-typesafe-request-id"]
    assert responses[405].headers["allow"] == "POST"
    assert web.post("/v1/systemone", json=GOOD | {"images": None}).status_code == 200
