"""One real server with keys, a request log and traces, and what it records of each kind of call."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from urllib.parse import unquote

import grpc
import httpx
import pytest

from tallgrass import Choice, Client, Request, TallgrassError
from tallgrass.protocol import wire
from tallgrass_server.access.keys import KeyFile
from tests.support.otlp import receiving
from tests.support.processes import ENVIRONMENT, STAND_IN, install, serving, wait_until

SECRET = "hush-hush"
PRIVATE = Request(f"{SECRET} state", {SECRET: Choice([f"{SECRET} a", "b"], f"{SECRET}?")})
SCORE = "/tallgrass.v1.ScorerService/ScoreOptions"
METHODS = {"grpc": "ScoreOptions", "http": "POST /v1/systemone"}

both_ports = pytest.mark.parametrize("protocol", METHODS)


@pytest.fixture(scope="module")
def receiver():
    with receiving() as started:
        yield started


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    folder = tmp_path_factory.mktemp("recorded")
    key, file = KeyFile(folder).add("ada", None), folder / "requests.jsonl"
    flags = ["--model=sprout", "--gpu-hour-price=2", f"--request-log={file}"]
    flags += ["--in-process"] if install.obstacle() else []
    otel = {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.grpc, "OTEL_BSP_SCHEDULE_DELAY": "20"}
    with (
        serving(folder, *flags, key=key, env=STAND_IN | otel) as started,
        httpx.Client(base_url=started.http, trust_env=False) as started.web,
    ):
        started.web.headers["authorization"] = f"Bearer {key}"
        started.folder, started.file = folder, file
        started.addresses = {"grpc": started.address, "http": started.http}
        yield started


def ask(server, protocol, request=PRIVATE, **options):
    options = {"api_key": server.key, "retries": 0, "model": "sprout", **options}
    with Client(server.addresses[protocol], **options) as client, suppress(TallgrassError):
        return client.score(request)


def call(server, method, body):
    with grpc.insecure_channel(server.target) as channel, suppress(grpc.RpcError):
        channel.unary_unary(method)(body, metadata=[("authorization", f"Bearer {server.key}")])


@pytest.fixture
def new_lines(server):
    """Gives the lines since the test began, up to a call that marks their end."""

    def since(start):
        server.web.get("/v1/costs")
        wait_until(lambda: b"/v1/costs" in server.file.read_bytes()[start:])
        lines = map(json.loads, server.file.read_bytes()[start:].splitlines())
        return [line for line in lines if line["method"] != "GET /v1/costs"]

    since(server.file.stat().st_size)
    start = server.file.stat().st_size
    return lambda count=1: wait_until(lambda: len(found := since(start)) >= count and found)


def program(server, code, **variables):
    given = {"TALLGRASS_API_KEY": server.key, "GRPC": server.address, "HTTP": server.http}
    code = f"import asyncio, os, sys\nfrom tallgrass import *\n{code}"
    env = ENVIRONMENT | given | variables
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert result.returncode == 0, result.stderr
    return result


def trace_of(receiver, run):
    """A run's one trace, by the spans' names. The gateway's own span is exported last."""

    def gateways():
        spans = [s for s in receiver.spans() if s.attributes.get("tallgrass.run_id") == run]
        return [span for span in spans if span.name == "tallgrass.request"]

    [request] = wait_until(gateways)
    return {
        s.name.removeprefix("tallgrass."): s for s in receiver.spans() if s.trace == request.trace
    }


@both_ports
def test_an_answer_is_logged_with_the_figures_of_its_reply(server, new_lines, protocol):
    reply = ask(server, protocol, run_id="logged", batch_id="batch")
    [line] = new_lines()
    expected = {"protocol": protocol, "method": METHODS[protocol], "code": "OK", "key": "ada"}
    expected |= {"client": "127.0.0.1", "model": "sprout", "run_id": "logged", "batch_id": "batch"}
    expected |= {"questions": 1, "cost_usd": reply.cost.usd, **vars(reply.usage)}
    assert {name: line[name] for name in expected} == expected
    assert line["duration_ms"] > line["compute_ms"] > 0


@both_ports
def test_each_refusal_is_logged_with_its_cause(server, new_lines, protocol):
    spent = KeyFile(server.folder).add(f"spent-{protocol}", None, budget=0)
    ask(server, protocol, api_key="wrong")
    ask(server, protocol, model="absent")
    ask(server, protocol, api_key=spent)
    assert {(line["code"], line["error"], line.get("key")) for line in new_lines(3)} == {
        ("UNAUTHENTICATED", "AccessDenied", None),
        ("NOT_FOUND", "UnknownModel", "ada"),
        ("FAILED_PRECONDITION", "BudgetSpent", f"spent-{protocol}"),
    }


def test_calls_that_never_reach_a_model_are_logged_but_health_checks_are_not(server, new_lines):
    assert server.is_ready()
    call(server, "/grpc.health.v1.Health/Check", b"")
    call(server, SCORE, b"\xff")
    call(server, SCORE, bytes(3 * 2**20))
    call(server, "/no.Such/Method", b"")
    server.web.post("/v1/systemone", content=b"{")
    server.web.get("/nowhere")
    server.web.get("/v1/models")
    assert sorted((line["protocol"], line["method"], line["code"]) for line in new_lines(6)) == [
        ("grpc", "ScoreOptions", "CANCELLED"),
        ("grpc", "ScoreOptions", "INVALID_ARGUMENT"),
        ("grpc", "unknown", "UNIMPLEMENTED"),
        ("http", "GET /v1/models", "OK"),
        ("http", "POST /v1/systemone", "INVALID_ARGUMENT"),
        ("http", "unknown", "UNIMPLEMENTED"),
    ]


@pytest.mark.skipif(bool(install.obstacle()), reason="needs Triton")
@both_ports
def test_a_request_that_is_given_up_is_logged_and_traced(server, receiver, new_lines, protocol):
    with server.frozen():
        ask(server, protocol, run_id=f"given up {protocol}", timeout=0.5)
        [line] = new_lines()
    assert line["code"] == "CANCELLED"
    assert trace_of(receiver, line["run_id"])["request"].failed


def test_an_id_stays_text_and_one_that_is_not_valid_is_left_out(server, new_lines):
    odd = '","key":"eve"} 포켓몬 \\n'
    ask(server, "http", run_id=odd)
    for run_id in ("two\nlines\x1b[2J", "long" * 100):
        message = wire.encode_request(PRIVATE)
        message.run_id = run_id
        call(server, SCORE, message.SerializeToString())
    assert [(line.get("run_id"), line["key"]) for line in new_lines(3)] == [
        (odd, "ada"),
        (None, "ada"),
        (None, "ada"),
    ]
    assert server.file.read_bytes().isascii()


def test_neither_the_log_nor_a_trace_holds_a_requests_text_or_a_key(server, receiver, new_lines):
    code = f"""
for address in os.environ["GRPC"], os.environ["HTTP"]:
    for options in {{}}, {{"model": "{SECRET}"}}, {{"api_key": "{SECRET}"}}:
        try:
            Client(address, **options).choose("{SECRET}", ["{SECRET}", "b"], "{SECRET}")
        except TallgrassError as error:
            print(error)
"""
    assert SECRET in program(server, code, OTEL_EXPORTER_OTLP_ENDPOINT=receiver.grpc).stdout
    wrong = {"state": SECRET, "questions": {SECRET: {"type": SECRET}}}
    assert SECRET in server.web.post(f"/v1/systemone?key={server.key}", json=wrong).text
    server.web.get(f"/{SECRET}", headers={"baggage": f"a={SECRET}", "user-agent": SECRET})
    call(server, f"/{SECRET}/{SECRET}", b"")
    ask(server, "grpc", run_id="last")
    assert {"OK", "NOT_FOUND", "INVALID_ARGUMENT"} <= {line["code"] for line in new_lines(10)}
    trace_of(receiver, "last")
    failed = {
        s.attributes["error.type"]
        for s in receiver.spans()
        if s.service.endswith("client") and s.failed
    }
    assert failed == {"UnknownModel", "AccessDenied"}
    for written in (server.file.read_bytes(), receiver.all_bytes()):
        assert SECRET.encode() not in written
        assert server.key.encode() not in written


def test_a_trace_runs_from_the_client_to_the_engine_on_both_ports(server, receiver, new_lines):
    code = """
Client(os.environ["GRPC"], run_id="traced grpc").choose("", ["a", "b"])
client = AsyncClient(os.environ["HTTP"], run_id="traced http", model="sprout")
asyncio.run(client.choose("", ["a", "b"]))
"""
    otel = {"OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf", "OTEL_SERVICE_NAME": "my-game"}
    assert program(server, code, OTEL_EXPORTER_OTLP_ENDPOINT=receiver.http, **otel).stderr == ""
    for line in new_lines(2):
        spans = trace_of(receiver, f"traced {line['protocol']}")
        names = {span.id: name for name, span in spans.items()}
        assert {name: names.get(span.parent) for name, span in spans.items()} == {
            "score": None,
            "request": "score",
            "queue": "request",
            "compile": "request",
            "engine": "request",
            "engine.queue": "engine",
            "engine.compute": "engine",
        }
        order = [spans[name] for name in ("queue", "compile", "engine.queue", "engine.compute")]
        times = [time for span in order for time in (span.start, span.end)]
        times = [spans["request"].start, *times, spans["engine"].end, spans["request"].end]
        assert times == sorted(times)
        assert (order[-1].end - order[-1].start) / 1e6 == pytest.approx(
            line["compute_ms"], abs=0.01
        )
        assert (spans["score"].service, spans["engine"].service) == ("my-game", "tallgrass-scorer")
        assert spans["score"].attributes["tallgrass.scorer"] == server.addresses[line["protocol"]]
        assert spans["score"].trace == line["trace_id"]


def test_a_clients_span_joins_the_programs_own_provider(server, receiver):
    code = f"""
client = Client(os.environ["GRPC"], run_id="joined")
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider, export
trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(OTLPSpanExporter("{receiver.grpc}")))
with trace.get_tracer("mine").start_as_current_span("turn"):
    client.choose("", ["a", "b"])
"""
    program(server, code)
    spans = trace_of(receiver, "joined")
    assert (spans["score"].parent, spans["request"].parent) == (spans["turn"].id, spans["score"].id)


def test_a_request_that_its_caller_does_not_sample_is_logged_with_no_trace(server, new_lines):
    for flags in ("00", "01"):
        parent = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-{flags}", "tracestate": SECRET}
        server.web.post("/v1/systemone", json=PRIVATE.to_json(), headers=parent)
    assert [line.get("trace_id") for line in new_lines(2)] == [None, "ab" * 16]
    assert SECRET not in server.log.read_text()


def test_with_tracing_off_neither_client_nor_server_imports_opentelemetry(server):
    code = """
import tallgrass.cli.main, tallgrass_server.serving.startup as startup
with startup.open_recorder(None) as recorder:
    Client(os.environ["GRPC"]).choose("", ["a", "b"])
print(recorder, [name for name in sys.modules if name.startswith("opentelemetry")])
"""
    assert program(server, code).stdout == "None []\n"


@pytest.mark.parametrize(
    ("headers", "logged"),
    [
        ({}, None),
        ({"Tallgrass-Request-Id": "%ED%8F%AC a", "x-request-id": "other"}, "포 a"),
        ({"x-request-id": "Root=1-abc", "authorization": "Bearer wrong"}, "Root=1-abc"),
        ({"Tallgrass-Request-Id": "a%0D%0ASet-Cookie: b", "x-request-id": "x" * 129}, None),
    ],
)
def test_a_replys_id_finds_its_line_in_the_log(server, new_lines, headers, logged):
    body = PRIVATE.to_json() | {"model": "sprout"}
    sent = server.web.post("/v1/systemone", json=body, headers=headers).headers
    [line] = new_lines()
    assert unquote(sent["x-typesafe-request-id"]) == unquote(sent["x-request-id"])
    assert unquote(sent["x-request-id"]) == line["request_id"]
    assert re.fullmatch(logged or "[0-9a-f]{24}", line["request_id"])
