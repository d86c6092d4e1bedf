"""An engine with no model, and no torch."""

import asyncio
import os
import sys
import time
import types
import zlib

from tallgrass_server.engines.contract import Readout


class StandInEngine:
    """Answers one call at a time by a hash of each prompt, and sleeps longer for a longer one."""

    def __init__(self, folder, **arguments):
        time.sleep(float(os.environ.get("STAND_IN_LOAD_SECONDS", 0)))
        self._turn, self._calls = asyncio.Lock(), 0

    async def score(self, prompts, cache_salt=""):
        queued = time.perf_counter()
        async with self._turn:
            started = time.perf_counter()
            await asyncio.sleep(0.002 + sum((len(p.token_ids) / 15_000) ** 2 for p in prompts))
            self._calls += 1
        hashes = [zlib.crc32(repr(prompt.token_ids).encode()) for prompt in prompts]
        logits = [
            [zlib.crc32(str(token).encode(), start) / 2**30 for token in prompt.candidate_ids]
            for prompt, start in zip(prompts, hashes, strict=True)
        ]
        return Readout(logits, 0, (started - queued) * 1000, (time.perf_counter() - started) * 1000)

    def steps(self):
        return self._calls

    async def close(self):
        pass


def install():
    """From now on this process loads it in place of the ONNX and torch engines."""
    for name in ("onnx", "torch"):
        module = types.ModuleType(f"tallgrass_server.engines.{name}.engine")
        setattr(module, f"{name.title()}Engine", StandInEngine)
        sys.modules[module.__name__] = module
