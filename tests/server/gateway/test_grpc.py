"""The gateway's gRPC face, as a client in another language meets it."""

import math

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tallgrass import Choice, Client, Noul, Request, ScorerError
from tallgrass.v1 import scorer_pb2 as pb
from tallgrass.v1.scorer_pb2_grpc import ScorerServiceStub
from tallgrass_server.gateway.scoring import softmax
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.compiler import Compiler
from tests.support.tiny_models import PlainModel

SERVICE = "tallgrass.v1.ScorerService"
NOUL = {"id": "q", "noul": {}}


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.target, [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


def message(**fields):
    return pb.ScoreOptionsRequest(**{"state": {"text": "s"}, "questions": [NOUL]} | fields)


def choice(*names):
    return [{"id": "q", "choice": {"options": [{"name": str(name)} for name in names]}}]


BAD_REQUESTS = {
    "1 to 255 options, and this has none": message(questions=choice()),
    "duplicate option name 'a'": message(questions=choice("a", "b", "a")),
    "duplicate option name '금": message(questions=choice("금" * 50_000, "금" * 50_000)),
    "1 to 255 options, and this has 256": message(questions=choice(*range(256))),
    "1 to 128 questions, and this has none": message(questions=[]),
    "this has 129": message(questions=[{"id": str(i), "noul": {}} for i in range(129)]),
    "duplicate question id 'q'": message(questions=[NOUL, NOUL]),
    "set one of choice, noul and score": message(questions=[{"id": "q"}]),
    "1 to 10 levels": message(questions=[{"id": "q", "score": {}}]),
    "the state is missing": message(state=None),
    "limit is 16,384; prompts are never truncated": message(state={"text": "x" * 16_384}),
    "nested more than 64": message(state={"json": "[" * 65 + "]" * 65}),
    "more than 64 levels": message(state={"json": "[" * 200_000}),
    "over 262,144 JSON values": message(state={"json": "[" * 500_000}),
    "holds NaN": message(state={"json": '{"hp": NaN}'}),
    "duplicate key 'a'": message(state={"json": '{"a": 1, "a": 2}'}),
    "invalid Unicode": message(state={"json": '"\\udc00"'}),
    "not valid JSON": message(state={"json": "{"}),
    "a string, an object or an array; got 3": message(state={"json": "3"}),
}


@pytest.mark.parametrize(
    ("request_", "code", "phrase"),
    [
        *((bad, StatusCode.INVALID_ARGUMENT, phrase) for phrase, bad in BAD_REQUESTS.items()),
        (message(model="absent"), StatusCode.NOT_FOUND, "hosts llama, gemma-sliding"),
        (message(state={"text": "x" * 2**21}), StatusCode.RESOURCE_EXHAUSTED, "2097152"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_its_status_and_the_server_goes_on(channel, request_, code, phrase):
    stub = ScorerServiceStub(channel)
    with pytest.raises(grpc.RpcError) as caught:
        stub.ScoreOptions(request_, timeout=60)
    assert caught.value.code() is code
    assert phrase in caught.value.details()
    assert 0 < stub.ScoreOptions(message(), timeout=60).answers[0].noul.noul < 1


def test_bytes_that_are_no_request_are_an_invalid_argument(channel):
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary(f"/{SERVICE}/ScoreOptions")(b"\x0a\x02\xff\xfe", timeout=60)
    assert caught.value.code() is StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("service", ["", SERVICE])
def test_health(channel, service):
    request = health_pb2.HealthCheckRequest(service=service)
    status = health_pb2_grpc.HealthStub(channel).Check(request).status
    assert status == health_pb2.HealthCheckResponse.SERVING


def test_reflection_describes_the_service(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert {SERVICE, "grpc.health.v1.Health"} <= set(database.get_services())
    [service] = database.FindFileContainingSymbol(SERVICE).service
    assert [method.name for method in service.method] == [
        "ScoreOptions",
        "GetInfo",
        "GetCosts",
        "GetLedger",
        "GetStatus",
        "ReportProgress",
    ]


def test_info_lists_the_models_with_the_default_first(server):
    with Client(server.address) as client:
        found = [
            (m.name, m.engine, m.max_options, m.max_prompt_tokens) for m in client.info().models
        ]
    assert found == [("llama", "torch", 255, 16_384), ("gemma-sliding", "torch", 255, 16_384)]


@pytest.mark.parametrize("name", ["llama", "gemma-sliding"])
def test_a_name_picks_its_model(server, models, name):
    request = Request({"z": 1, "a": 2}, {"choice": Choice(["x", "y", "z"])})
    prompt = Compiler(models[name], OWN_INSTRUCTION).compile(request).prompts["choice"]
    with Client(server.address, model=name) as client:
        answer = client.choose({"z": 1, "a": 2}, ["x", "y", "z"])
    expected = PlainModel(models[name]).probabilities(prompt)
    assert list(answer.probabilities.values()) == pytest.approx(expected, abs=1e-5)
    assert answer.model == name


def test_metrics_count_requests_tokens_and_time_by_model(server, channel):
    names = ["billed_tokens_total", "prompt_tokens_total", "computed_tokens_total", "answers_total"]
    names += [f"{stage}_duration_seconds_count" for stage in ("request", "queue", "compute")]

    def read():
        return [
            *(server.metric(f"tallgrass_{name}", model="gemma-sliding") for name in names),
            server.metric("tallgrass_requests_total", model="gemma-sliding", code="OK"),
            server.metric("tallgrass_requests_total", model="unknown", code="NOT_FOUND") or 0,
            server.metric("tallgrass_billed_tokens_total", model="llama"),
        ]

    before = read()
    with Client(server.address, model="gemma-sliding") as client:
        usage = client.score(Request("counted", {"a": Noul("a"), "b": Noul("b")})).usage
    with pytest.raises(grpc.RpcError):
        ScorerServiceStub(channel).ScoreOptions(message(model="any name at all"))
    gained = [now - then for now, then in zip(read(), before, strict=True)]
    tokens = [usage.billed_tokens, usage.prompt_tokens, usage.computed_tokens]
    assert gained == [*tokens, 2, 1, 1, 1, 1, 1, 0]
    assert len(set(tokens)) == 3


def test_softmax_applies_the_temperature_and_survives_extremes():
    assert softmax([0, math.log(9)], temperature=2) == pytest.approx([0.25, 0.75])
    assert softmax([1e30, -math.inf, 1e30], temperature=0.3) == [0.5, 0, 0.5]


@pytest.mark.parametrize("logits", [[1, math.nan], [math.inf, 0], [-math.inf, -math.inf]])
def test_logits_that_give_no_distribution_are_an_error(logits):
    with pytest.raises(ScorerError, match="NaN or infinite"):
        softmax(logits, temperature=1)
