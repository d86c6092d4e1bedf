"""The path to an engine in real Triton, with the benchmark's engine that answers at once."""

import asyncio
from contextlib import asynccontextmanager
from unittest.mock import patch

import pytest
from tritonclient.grpc.aio import InferenceServerClient

from tallgrass import Unavailable
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton import streams
from tallgrass_server.triton.engine import TritonEngine
from tallgrass_server.triton.repository import write_model
from tests.support.processes import ROOT, needs_triton, triton_of

pytestmark = [needs_triton, pytest.mark.anyio]

PROMPTS = [Prompt((1, 2, 3), (4, 5))]
# As vLLM's does, this engine reads a file that is not ASCII, and can lose its own process.
FAULT = """
from tallgrass import Unavailable

async def die(self, prompts):
    raise Unavailable(open(__file__).read().splitlines()[-1])

_Instant.score = die
# the engine’s process died
"""


@asynccontextmanager
async def instant_engine(folder, fault=""):
    entry = write_model(folder / "repository", "instant", EngineSettings("", "", {}))
    source = (ROOT / "benchmarks/instant_model.py").read_text(encoding="utf-8")
    (entry / "1/model.py").write_text(source + fault, encoding="utf-8")
    async with triton_of(entry.parent) as address:
        engine = TritonEngine(address, "instant")
        yield engine
        await engine.close()


async def test_a_stream_serves_one_request_after_another_until_it_is_idle(tmp_path):
    real = InferenceServerClient.stream_infer
    spy = patch.object(InferenceServerClient, "stream_infer", autospec=True, side_effect=real)
    async with instant_engine(tmp_path) as engine:
        with spy as opened:
            expected = (await engine.score(PROMPTS)).logits
            await engine.score(PROMPTS)
            assert opened.call_count == 1
            with patch.object(streams, "_IDLE_SECONDS", 0):
                await asyncio.gather(*(engine.score(PROMPTS) for _ in range(3)))
                assert opened.call_count == 3
                await asyncio.sleep(0.01)
            assert (await engine.score(PROMPTS)).logits == expected
            assert opened.call_count == 4


async def test_heartbeats_fail_once_the_engine_has_died(tmp_path):
    async with instant_engine(tmp_path, FAULT) as engine:
        assert await engine.answers(60)
        with pytest.raises(Unavailable, match="the engine’s process died"):
            await engine.score(PROMPTS)
        assert not await engine.answers(60)


async def test_heartbeats_leave_triton_able_to_unload_the_model(tmp_path):
    async with instant_engine(tmp_path) as engine:
        for _ in range(600):
            assert await engine.answers(60)
    [log] = tmp_path.rglob("*.log")
    assert "successfully unloaded" in log.read_text()
