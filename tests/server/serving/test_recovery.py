"""Deaths and stops under load. tests/drills has whole games through them."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tallgrass import Client, Unavailable
from tallgrass.protocol.address import Address
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.serving.backends import RunningTriton
from tallgrass_server.triton import known_answer
from tallgrass_server.triton.engine import TritonEngine
from tallgrass_server.triton.process import TritonProcess
from tests.support.processes import (
    STAND_IN,
    free_port,
    instant_triton,
    needs_triton,
    running,
    serving,
    wait_until,
)

pytestmark = needs_triton


def ask(address):
    with Client(address, retries=0) as client:
        return client.choose("state", ["a", "b", "c"]).probabilities


def send_ten(server, pool):
    """More than reach Triton at once, on both ports. Returns when all are in the gateway."""
    calls = []
    for address in [server.address, server.http] * 5:
        before = server.metric("tallgrass_queue_tokens")
        calls.append(pool.submit(ask, address))
        wait_until(lambda before=before: server.metric("tallgrass_queue_tokens") > before)
    return calls


def readiness(server):
    with grpc.insecure_channel(server.target, [("grpc.enable_http_proxy", 0)]) as channel:
        status = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
    serves = status == health_pb2.HealthCheckResponse.SERVING
    return {serves, server.is_ready(), bool(server.metric("tallgrass_ready"))}


def test_each_kind_of_death_fails_what_waits_as_retryable_and_is_recovered_from(models, tmp_path):
    slow = STAND_IN | {"STAND_IN_LOAD_SECONDS": "1"}
    with (
        serving(tmp_path, "--model", models["llama"], env=slow) as server,
        ThreadPoolExecutor(10) as pool,
    ):
        expected, seen = ask(server.address), server.family()
        for victim in ["triton_python", "tritonserver"]:
            server.named("tritonserver").suspend()
            calls = send_ten(server, pool)
            server.named(victim).kill()
            assert {type(call.exception()) for call in calls} == {Unavailable}
            wait_until(lambda: readiness(server) == {False})
            if victim == "tritonserver":
                # And once more, while it is loading.
                wait_until(lambda: server.log.read_text().count("Loading") == 3)
                wait_until(lambda: len(server.family()) > 2)
                seen += server.family()
                server.named("tritonserver").kill()
            wait_until(server.is_ready)
            assert readiness(server) == {True}
            assert ask(server.address) == pytest.approx(expected, abs=1e-5)
            seen += server.family()
    assert (server.process.returncode, running(seen)) == (0, [])
    assert "Trying again" in server.log.read_text()
    assert "Traceback" not in server.log.read_text()
    assert list(Path("/dev/shm").glob(f"tallgrass_{server.process.pid}_*")) == []


def test_a_request_waits_out_a_pause_of_the_models_process_and_nothing_restarts(server):
    stub, expected = server.named("triton_python"), ask(server.address)
    with ThreadPoolExecutor(2) as pool:
        stub.suspend()
        calls = [pool.submit(ask, address) for address in (server.address, server.http)]
        time.sleep(2.5)
        stub.resume()
        assert [call.result() for call in calls] == [pytest.approx(expected, abs=1e-5)] * 2
    assert (server.named("triton_python"), server.is_ready()) == (stub, True)


@pytest.mark.anyio
async def test_a_model_that_stays_silent_is_a_fault(tmp_path):
    async with instant_triton(tmp_path) as address:
        backend = RunningTriton(address)
        engines = await backend.start({"instant": None})
        (stub := await engines["instant"].process()).suspend()
        assert await backend.wait_for_fault(0.1) == "instant has stopped answering in Triton"
        stub.resume()
        await backend.stop()


@pytest.mark.anyio
async def test_a_request_that_reaches_a_closed_engine_can_be_retried():
    engine = TritonEngine(Address("127.0.0.1", free_port()), "model")
    await engine.close()
    with pytest.raises(Unavailable, match="closed"):
        await engine.score(known_answer.PROMPTS)


def test_sigterm_answers_all_that_waits_and_takes_no_more(models, tmp_path):
    with (
        serving(tmp_path, "--model", models["llama"], env=STAND_IN) as server,
        ThreadPoolExecutor(10) as pool,
    ):
        with server.frozen():
            calls = send_ten(server, pool)
            server.process.terminate()
            wait_until(lambda: readiness(server) == {False})
            for address in (server.address, server.http):
                with pytest.raises(Unavailable, match="stopping"):
                    ask(address)
        assert [len(call.result()) for call in calls] == [3] * 10
        assert server.process.wait() == 0


# Once the file that it names exists, the engine sticks in its next call, and removes the file.
STICKS = """
import asyncio, pathlib, threading

async def score(self, prompts, cache_salt="", usual=_Instant.score):
    sign = pathlib.Path({file!r})
    if hasattr(self, "stuck") or sign.exists():
        self.stuck = True
        sign.unlink(missing_ok=True)
        await asyncio.to_thread(threading.Event().wait)
    return await usual(self, prompts, cache_salt)

_Instant.score = score
"""


@pytest.mark.anyio
async def test_a_dead_or_stuck_model_in_anothers_triton_is_noticed_and_loaded_again(
    models, tmp_path, monkeypatch
):
    usual = TritonProcess._command
    explicit = ["--model-control-mode=explicit", "--load-model=*"]
    monkeypatch.setattr(TritonProcess, "_command", lambda self: usual(self) + explicit)
    settings, sign = EngineSettings("", "", {"stall_seconds": 4}), tmp_path / "stick"
    async with instant_triton(
        tmp_path, "llama", settings, STICKS.format(file=str(sign))
    ) as address:
        with serving(tmp_path, "--triton", address.target, "--model", models["llama"]) as gateway:
            [triton] = [p for p in psutil.Process().children() if p.name() == "tritonserver"]
            for restarts, fault in enumerate([psutil.Process.kill, lambda _: sign.touch()], 1):
                [stub] = running(triton.children())
                fault(stub)
                with pytest.raises(Unavailable):
                    ask(gateway.address)
                wait_until(lambda n=restarts: gateway.log.read_text().count("Ready at") > n)
                assert len(ask(gateway.address)) == 3
                wait_until(lambda stub=stub: not running([stub]))
    assert "has not advanced for 4 s" in gateway.log.read_text()
