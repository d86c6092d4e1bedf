"""The path to an engine in real Triton, with the benchmark's engine that answers at once."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from unittest.mock import patch

import pytest

from tallgrass import InputError, ScorerError
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.triton import streams, tensors
from tallgrass_server.triton.engine import TritonEngine
from tests.support.processes import instant_triton, needs_triton, running, wait_until

pytestmark = [needs_triton, pytest.mark.anyio]

PROMPTS = [Prompt((1, 2, 3), (4, 5))]
# As vLLM's does, this engine reads a file that is not ASCII, and can lose its own process.
DIES = """
from tallgrass import Unavailable

def steps(self):
    if self.calls:
        raise Unavailable(open(__file__).read().splitlines()[-1])
    return 0

_Instant.steps = steps
# the engine’s process died
"""
# It takes a millisecond for each token, and tells how many calls it is in the middle of.
SLOW = """
import asyncio

running = []

async def score(self, prompts, cache_salt=""):
    running.append(None)
    try:
        await asyncio.sleep(prompts[0].token_ids[0] / 1000)
    finally:
        running.pop()
    return Readout([[0.0, 0.0]], len(running), 0, 0)

_Instant.score = score
"""
STARTS_A_PROGRAM = """
import subprocess

async def score(self, prompts, cache_salt=""):
    raise ValueError(subprocess.getoutput("echo [${LD_LIBRARY_PATH-unset}]"))

_Instant.score = score
"""


@asynccontextmanager
async def instant_engine(folder, fault=""):
    async with instant_triton(folder, fault=fault) as address:
        engine = TritonEngine(address, "instant")
        await engine.check()
        yield engine
        await engine.close()


async def test_a_stream_serves_one_request_after_another_until_it_is_idle(tmp_path):
    spy = patch.object(streams, "_Stream", wraps=streams._Stream)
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


async def test_a_heartbeat_tells_that_the_engine_has_died_and_its_process_ends(tmp_path):
    async with instant_engine(tmp_path, DIES) as engine:
        assert await engine.fault(60) is None
        model = await engine.process()
        await engine.score(PROMPTS)
        assert "the engine’s process died" in await engine.fault(60)
        await asyncio.to_thread(wait_until, lambda: not running([model]))


async def test_cancels_stop_the_work_and_leave_triton_able_to_unload_the_model(tmp_path):
    async def give_up(number):
        """Some before the answer, some just as it comes, and some that would never end."""
        call = engine.score([Prompt((10**8 if number % 10 == 0 else number % 3,), (4, 5))])
        with suppress(TimeoutError):
            await asyncio.wait_for(call, number % 7 / 1000)

    async with instant_engine(tmp_path, SLOW) as engine:
        for first in range(0, 2400, 8):
            await asyncio.gather(
                *map(give_up, range(first, first + 8)), engine.fault(first % 5 / 1000)
            )
            await engine.score(PROMPTS)
        while (await engine.score(PROMPTS)).cached_tokens:
            pass
    [log] = tmp_path.rglob("*.log")
    assert "successfully unloaded" in log.read_text()


@pytest.mark.parametrize("usual", [None, "/opt/of-the-user"])
async def test_programs_that_the_model_starts_get_the_users_library_path(
    tmp_path, monkeypatch, usual
):
    monkeypatch.setenv("LD_LIBRARY_PATH", usual or "")
    async with instant_engine(tmp_path, STARTS_A_PROGRAM) as engine:
        with pytest.raises(ScorerError, match=rf"\[{usual or 'unset'}]"):
            await engine.score(PROMPTS)


async def test_a_repository_with_other_tensors_is_refused_with_the_way_to_write_it_again(tmp_path):
    async with AsyncExitStack() as stack:
        with patch.object(tensors, "INPUT", "token_ids"):
            address = await stack.enter_async_context(instant_triton(tmp_path))
        stack.push_async_callback((engine := TritonEngine(address, "instant")).close)
        with pytest.raises(InputError, match="write it again with `tallgrass pull MODEL --triton"):
            await engine.check()
