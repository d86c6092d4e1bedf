"""Streams to a real Triton are used again, and closed when idle."""

import asyncio
import shutil
from unittest.mock import patch

import pytest
from tritonclient.grpc.aio import InferenceServerClient

from tallgrass_server.engines.contract import Prompt
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton import streams
from tallgrass_server.triton.engine import TritonEngine
from tallgrass_server.triton.repository import write_model
from tests.support.processes import ROOT, needs_triton, triton_of

PROMPTS = [Prompt((1, 2, 3), (4, 5))]


@needs_triton
@pytest.mark.anyio
async def test_a_stream_serves_one_request_after_another_until_it_is_idle(tmp_path):
    entry = write_model(tmp_path / "repository", "instant", EngineSettings("", "", {}))
    shutil.copy(ROOT / "benchmarks/instant_model.py", entry / "1/model.py")
    opening = InferenceServerClient.stream_infer
    async with triton_of(entry.parent) as address:
        engine = TritonEngine(address, "instant")
        with patch.object(
            InferenceServerClient, "stream_infer", autospec=True, side_effect=opening
        ) as opened:
            expected = (await engine.score(PROMPTS)).logits
            await engine.score(PROMPTS)
            assert opened.call_count == 1
            with patch.object(streams, "_IDLE_SECONDS", 0):
                await asyncio.gather(*(engine.score(PROMPTS) for _ in range(3)))
                assert opened.call_count == 3
                await asyncio.sleep(0.01)
            assert (await engine.score(PROMPTS)).logits == expected
            assert opened.call_count == 4
        await engine.close()
