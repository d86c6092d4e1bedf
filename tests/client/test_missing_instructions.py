"""Questions with no instructions, against servers that require some."""

import asyncio
from contextlib import contextmanager

import pytest

from tallgrass import AsyncClient, Choice, Client, InvalidRequest, Request
from tallgrass.transport.instructions import NEUTRAL
from tests.support.processes import invoke
from tests.support.system_one import even_reply, other_server

REQUEST = Request("s", {"bare": Choice(["a", "b"]), "own": Choice(["a", "b"], "Mine?")}, model="m")
BY_MESSAGE = 400, {"error": {"message": 'questions.bare: "instructions" must be provided'}}
BY_PLACE = 422, {"detail": [{"loc": ["body", "bare", "instructions"], "msg": "Field required"}]}


@contextmanager
def refusing(refused, refusal=BY_MESSAGE):
    sent = []

    def respond(path, headers, body):
        if body is None:
            return 200, {"models": [{"name": "m"}]}
        sent.append([question.get("instructions") for question in body["questions"].values()])
        return refusal if set(sent[-1]) & set(refused) else (200, even_reply(body))

    with other_server(respond) as address:
        yield address, sent


def score_twice(address):
    with Client(address) as client:
        return [client.score(REQUEST) for _ in range(2)]


def score_twice_async(address):
    async def score():
        async with AsyncClient(address) as client:
            return [await client.score(REQUEST) for _ in range(2)]

    return asyncio.run(score())


@pytest.mark.parametrize("score", [score_twice, score_twice_async])
@pytest.mark.parametrize(
    ("refused", "refusal", "tried"),
    [
        ([], None, [None, None]),
        ([None], BY_MESSAGE, [None, "", ""]),
        ([None, ""], BY_PLACE, [None, "", NEUTRAL, NEUTRAL]),
    ],
)
def test_a_server_gets_the_least_that_it_takes(caplog, score, refused, refusal, tried):
    with refusing(refused, refusal) as (address, sent):
        assert score(address)[1].choices["bare"].choice == "a"
    assert sent == [[stand_in, "Mine?"] for stand_in in tried]
    assert caplog.text.count(NEUTRAL) == (NEUTRAL in tried)


@pytest.mark.parametrize(
    "body",
    [
        {"detail": "too long"},
        {"error": {"code": "INVALID_ARGUMENT", "message": "question 'instructions' is too long"}},
    ],
)
def test_a_refusal_for_another_cause_is_not_tried_again(body):
    too_long = 422, body
    with refusing([None], too_long) as (address, sent), pytest.raises(InvalidRequest, match="long"):
        score_twice(address)
    assert len(sent) == 1


def test_doctor_and_loadtest_bring_their_own_instructions():
    with refusing([None, "", NEUTRAL]) as (address, _):
        assert "ok   scorer" in invoke("doctor", "--scorer", address).stdout
        assert invoke("loadtest", "--scorer", address, "--requests=2").returncode == 0
