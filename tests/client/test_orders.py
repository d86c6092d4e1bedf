import asyncio
import json
import math
from collections import Counter

import pytest

from tallgrass import AsyncClient, Choice, Client, Cost, InputError, Noul, Request, Score
from tallgrass.protocol.content import compact
from tallgrass.protocol.info import LIMITS
from tallgrass.scorers.orders import Reordered, orders_of
from tests.support.processes import ROOT, invoke
from tests.support.system_one import other_server


@pytest.fixture
def biased():
    """A model that gives 0.5 to the first option, and 0.5 to the one named b."""

    def respond(path, headers, body):
        if body is None:
            return 200, {"models": [{"name": "m"}]}
        bodies.append(body)
        answers = {name: answer(one) for name, one in body["questions"].items()}
        spent = {"usage": {"input_tokens": 10}, "cost": {"gpu_seconds": 1, "usd": 0.25}}
        return 200, {"model": "m", "answers": answers, **spent}

    def answer(question):
        if question["type"] == "noul":
            return {"type": "noul", "noul": 0.3}
        shares = {o: (n == 0) / 2 + (o == "b") / 2 for n, o in enumerate(question["criteria"])}
        return {"type": "choice", "probabilities": shares}

    bodies = []
    with other_server(respond) as address:
        yield address, bodies


@pytest.mark.parametrize("size", [1, 2, 3, 4, 7, 255])
@pytest.mark.parametrize("count", [1, 2, 3, 5, 24, 128])
def test_orders_are_distinct_start_with_the_given_one_and_share_the_places_evenly(size, count):
    options = list(range(size))
    orders = orders_of(options, count)
    assert orders[0] == options
    assert len(set(map(tuple, orders))) == len(orders) == min(count, math.factorial(size))
    assert all(sorted(order) == options for order in orders)
    for place in zip(*orders, strict=True):
        times = Counter(place)
        assert max(times.values()) - min(times[option] for option in options) <= 1


def test_only_choices_are_asked_again_under_ids_that_the_user_has_not_taken():
    questions = {"q": Choice(list("ab")), "q #2": Noul(), "s": Score(list("xy"))}
    [asked] = Reordered(Request("s", questions), 4).requests
    assert asked.questions == questions | {"q #3": Choice(list("ba"))}


def test_orders_that_would_pass_the_size_limit_go_in_several_requests():
    request = Request("s", {"q": Choice(dict.fromkeys("abcd", "x" * 200_000))}, request_id="r")
    requests = Reordered(request, 4).requests
    assert [one.request_id for one in requests] == ["r", "r-2"]
    assert all(len(compact(one.to_json())) < LIMITS.max_request_bytes for one in requests)


def test_the_client_gives_the_mean_in_the_given_order_and_sends_the_state_once(biased):
    address, bodies = biased
    with Client(address, orders=4) as client:
        reply = client.score(Request("s", {"n": Noul(), "q": Choice(list("dcba"))}))
        assert len(bodies) == 1
        assert client.choose("s", list("dcba"), orders=1).choice == "d"
    assert (list(reply.answers), reply.nouls["n"].noul) == (["n", "q"], 0.3)
    mean = list(reply.choices["q"].probabilities.items())
    assert mean == [("d", 0.125), ("c", 0.125), ("b", 0.625), ("a", 0.125)]


def test_over_128_questions_go_in_several_requests_whose_usage_and_cost_are_summed(biased):
    address, bodies = biased
    request = Request("s", {str(number): Choice(list("ab")) for number in range(100)})

    async def ask():
        async with AsyncClient(address) as client:
            return await client.score(request, orders=2)

    reply = asyncio.run(ask())
    assert [len(body["questions"]) for body in bodies] == [128, 72]
    assert (reply.usage.billed_tokens, reply.cost) == (20, Cost(2, 0.5))
    assert [one.probabilities for one in reply.choices.values()] == [{"a": 0.25, "b": 0.75}] * 100


@pytest.mark.parametrize("orders", [0, 129, 1.5, True, "2"])
def test_a_wrong_number_of_orders_is_refused(orders):
    with pytest.raises(InputError, match="orders must be"):
        Client(orders=orders)
    with Client() as client, pytest.raises(InputError, match="orders must be"):
        client.choose("s", ["a"], orders=orders)


def test_the_command_averages_one_request(biased):
    request = json.dumps(Request("s", {"q": Choice(list("ab"))}).to_json())
    result = invoke("score", "-", "--scorer", biased[0], "--orders=2", "--json", input=request)
    assert json.loads(result.stdout)["answers"]["q"]["probabilities"] == {"a": 0.25, "b": 0.75}


def test_a_rule_player_answers_every_order_alike():
    command = ["score", ROOT / "examples/gold-decision.json", "--scorer=reference", "--json"]
    once, often = (
        json.loads(invoke(*command, f"--orders={n}").stdout)["answers"]["action"] for n in (1, 3)
    )
    assert often["probabilities"] == pytest.approx(once["probabilities"])
