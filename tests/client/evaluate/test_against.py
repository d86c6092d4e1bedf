"""Two deployments side by side: agreement, keys, costs, and the cascade's threshold."""

import asyncio
from types import SimpleNamespace

import pytest

from tallgrass import Reply, Request
from tallgrass.evaluate import cascade
from tallgrass.protocol.info import ModelInfo
from tallgrass.protocol.reply import make_answer
from tallgrass_server.gateway.cascade import Cascade
from tallgrass_server.models.catalogue import CATALOGUE
from tests.support.evaluations import choice, evaluate, first, knowing, mock, peaked, run, write
from tests.support.processes import assert_refused

LINES = [choice(number) for number in range(8)]
UNLABELLED = [line | {"expected": None} for line in LINES]


def priced(model, body):
    seconds = len(body["questions"]) * {"fast": 0.01, "strong": 0.1}[model]
    return {"gpu_seconds": seconds, "usd": seconds / 1000}


def unsure_when_wrong(state, names):
    wrong = next(name for name in names if name != state["right"])
    return (
        peaked(names, wrong, 0.65) if state["n"] % 5 == 0 else peaked(names, state["right"], 0.85)
    )


def advice(folder, lines, *flags, fast=unsure_when_wrong, **options):
    with mock(fast=fast, strong=knowing, cost=priced, **options) as server:
        flags = flags or ["--against-model=strong"]
        status = int("fault" in options)
        return evaluate(folder, lines, server.address, "--no-flips", *flags, status=status)[
            "cascade"
        ]


@pytest.mark.parametrize(("floor", "status"), [(0.25, 0), (0.3, 1)])
def test_agreement_needs_no_expected_answer_and_can_have_a_floor(tmp_path, floor, status):
    with mock(model=first) as one, mock(model=knowing) as other:
        flags = ["--against", other.address, "--min-agreement", floor]
        got = evaluate(tmp_path, UNLABELLED, one.address, *flags, status=status)
    assert got["comparison"]["agreement"] == 0.25
    assert got["comparison"]["largest_difference"] == pytest.approx(0.9 - 0.1 / 3)
    differences = got["comparison"]["largest_differences"]
    assert len(differences) == 6
    assert differences[0]["answers"] == ["option 0", "option 1"]
    assert [got["all"]["flip_rate"], got["against"]["all"]["flip_rate"]] == [1, 0]
    assert got["against"]["name"] == f"model at {other.address}"


def test_a_request_that_both_sides_fail_is_no_agreement(tmp_path):
    with mock(a=first, b=first, fault=lambda b: b and b["state"]["n"] == 0 and 422) as server:
        got = evaluate(tmp_path, UNLABELLED, server.address, "--against-model=b", status=1)
    assert got["comparison"]["agreement"] == 7 / 8


@pytest.mark.parametrize(("own", "sent"), [("", None), ("second", "Bearer second")])
def test_each_key_goes_only_to_its_own_scorer(tmp_path, own, sent):
    keys = {"TALLGRASS_API_KEY": "first", "TALLGRASS_AGAINST_API_KEY": own}
    with mock(model=first) as one, mock(model=first) as other:
        evaluate(tmp_path, LINES[:1], one.address, "--against", other.address, **keys)
        evaluate(tmp_path, LINES[:1], one.address, "--against", f"{one.address}/v1", **keys)
    assert [one.keys, other.keys] == [{"Bearer first"}, {sent}]


def test_a_second_scorer_that_needs_a_key_names_its_variable_before_the_first_is_paid(tmp_path):
    with mock(model=first) as one, mock(model=first, fault=lambda body: 401) as other:
        flags = ["--scorer", one.address, "--against", other.address]
        assert_refused(run(tmp_path, write(tmp_path, LINES), *flags), "$TALLGRASS_AGAINST_API_KEY")
    assert not one.asked


@pytest.mark.parametrize(
    ("cost", "unit"),
    [({"gpu_seconds": 1, "usd": 1}, "usd"), ({"gpu_seconds": 1}, "gpu_seconds"), (None, "seconds")],
)
def test_costs_are_in_the_best_unit_that_both_sides_tell(tmp_path, cost, unit):
    with mock(fast=first, cost=priced) as one, mock(b=first, cost=lambda *_: cost) as other:
        got = evaluate(tmp_path, LINES[:2], one.address, "--against", other.address)
    assert got["cost_unit"] == unit
    assert got["cascade"]["fast_alone"]["cost"] == got["cost"][unit]


def test_a_warm_cache_does_not_make_a_side_look_cheap(tmp_path):
    def cached(model, body):
        is_warm = model == "warm" and body["state"] in [line["state"] for line in LINES]
        return {"gpu_seconds": 0.001 if is_warm else 0.1}

    with mock(warm=first, cold=first, cost=cached) as server:
        got = evaluate(tmp_path, LINES, server.address, "--against-model=cold")
    assert got["cost"]["gpu_seconds"] == got["against"]["cost"]["gpu_seconds"] == pytest.approx(100)


def test_if_a_timed_request_fails_the_costs_come_with_a_warning(tmp_path):
    def marked(body):
        return body and next(iter(body["state"])) != "n" and 422

    with mock(fast=first, strong=first, cost=priced, fault=marked) as server:
        got = evaluate(tmp_path, LINES, server.address, "--against-model=strong")
    assert got["against"]["cost"]["usd"] == pytest.approx(0.1)
    assert "warm cache" in got["warnings"][0]


@pytest.mark.parametrize(
    ("expected", "measure"), [({}, "accuracy"), ({"expected": {}}, "agreement")]
)
def test_the_threshold_to_use_is_the_cheapest_that_loses_nothing(tmp_path, expected, measure):
    got = advice(tmp_path, [choice(n) | expected for n in range(200)])
    steps = {step["threshold"]: step for step in got["thresholds"]}
    assert [(steps[t]["to_strong"], steps[t]["value"]) for t in (0.6, 0.7, 0.9)] == [
        (0, 0.8),
        (0.2, 1),
        (1, 1),
    ]
    assert [steps[t]["cost"] for t in (0.6, 0.7, 0.9)] == pytest.approx([0.01, 0.03, 0.11], 0.01)
    assert got["measure"] == measure
    assert got["serve_flags"] == "--cascade fast strong --cascade-threshold 0.8"


def test_few_questions_advise_no_threshold_however_good_it_looks(tmp_path):
    with mock(fast=unsure_when_wrong, strong=knowing, cost=priced) as server:
        flags = ["--scorer", server.address, "--against-model=strong"]
        text = run(tmp_path, write(tmp_path, LINES), *flags).stdout
    assert "tallgrass serve --model strong" in text
    assert "A threshold of 0.8 looks good" in text
    assert "takes 189 requests" in text


def test_of_two_models_that_only_guess_neither_is_called_enough(tmp_path):
    with mock(fast=first, strong=first, cost=priced) as server:
        flags = ["--scorer", server.address, "--against-model=strong", "--max-loss=0.4"]
        text = run(tmp_path, write(tmp_path, LINES), *flags).stdout
    assert "neither is advised" in text
    assert "is enough" not in text


def test_a_fast_model_that_is_as_good_is_enough_whichever_is_named_first(tmp_path):
    flags = ["--model=strong", "--against-model=fast", "--max-loss=0.4"]
    assert advice(tmp_path, LINES, *flags, fast=knowing)["serve_flags"] == "--model fast"


def test_what_the_fast_model_refuses_goes_to_the_strong_one(tmp_path):
    def too_long(body):
        return body and body.get("model") != "strong" and body["state"]["n"] == 0 and 422

    got = advice(tmp_path, LINES, fast=knowing, fault=too_long)
    assert [got["fast_alone"]["value"], got["thresholds"][0]["value"]] == [7 / 8, 1]


def test_a_failure_of_the_strong_model_is_no_gain_for_the_fast_one(tmp_path):
    def broken(body):
        return body and body.get("model") == "strong" and body["state"]["n"] == 0 and 500

    assert advice(tmp_path, LINES, fast=knowing, fault=broken)["fast_alone"]["loss"] == 0


def served(answers):
    """Stands in for a model under the server's own cascade."""

    async def read(request, names, **_):
        asked = {name: request.questions[name] for name in names}
        made = {
            name: make_answer(one, answers(request.state, list(one.options)), answers.__name__)
            for name, one in asked.items()
        }
        return Reply("", made)

    async def compile(request, context):
        prompts = {
            name: SimpleNamespace(candidate_ids=one.options, token_ids=[])
            for name, one in request.questions.items()
        }
        return SimpleNamespace(prompts=prompts, billed_tokens=0), 0

    return SimpleNamespace(
        info=ModelInfo("", "", "", "", 255, 100),
        read=read,
        compile=compile,
        score=lambda request, context: read(request, request.questions),
    )


def test_each_threshold_moves_the_questions_that_the_servers_cascade_moves(tmp_path):
    def fast(state, names):
        return knowing(state, names)

    lines = [choice(0, size, sure=sure) for size in (4, 64, 65) for sure in (0.5, 0.79, 0.8, 1)]
    requests = [Request.from_json({k: one[k] for k in ("state", "questions")}) for one in lines]
    for step in advice(tmp_path, lines, fast=fast)["thresholds"]:
        real = Cascade(served(fast), served(knowing), step["threshold"], None)
        models = [asyncio.run(real.score(one)).answers["q"].model for one in requests]
        assert step["to_strong"] == models.count("knowing") / len(lines)


def test_a_prompt_that_is_too_long_for_flash_goes_to_the_strong_model(tmp_path, monkeypatch):
    assert {c.name: c.cascade_tokens for c in CATALOGUE if c.cascade_tokens} == cascade.FAST_TOKENS
    monkeypatch.setitem(cascade.FAST_TOKENS, "fast", 9)
    assert advice(tmp_path, LINES)["thresholds"][0]["to_strong"] == 1


def test_nothing_is_advised_if_neither_side_beats_guessing(tmp_path):
    lines = [choice(number) for number in range(8)]
    with mock(small=first, large=first) as server:
        flags = ["--against-model", "large"]
        advice = evaluate(tmp_path, lines, server.address, *flags)["cascade"]
        text = run(tmp_path, write(tmp_path, lines), "--scorer", server.address, *flags).stdout
    assert [advice[key] for key in ("use", "threshold", "serve_flags", "promising")] == [None] * 4
    assert "neither is advised" in text
    assert "strong alone" in text
    assert "(use)" not in text
