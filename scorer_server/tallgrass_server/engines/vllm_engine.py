"""The vLLM engine, for Bobcat on a GPU. Type-checked against vLLM 0.31; never run on a GPU."""

import asyncio
import dataclasses
import os
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vllm.engine.arg_utils import AsyncEngineArgs
from vllm.inputs import tokens_input
from vllm.outputs import RequestOutput
from vllm.sampling_params import SamplingParams
from vllm.v1.engine.async_llm import AsyncLLM
from vllm.v1.engine.exceptions import EngineDeadError

from tallgrass._errors import ScorerError, Unavailable
from tallgrass_server.engines.contract import Prompt, Readout, Tokens
from tallgrass_server.engines.vllm_plan import candidate_batches, warm_length
from tallgrass_server.models.folder import context_length

_MAX_MODEL_LEN = 16_448


class VllmEngine:
    def __init__(self, folder: str, **arguments: Any) -> None:
        os.environ.setdefault("VLLM_USE_FLASHINFER_SAMPLER", "0")
        # A fork would copy the threads and gRPC state of Triton's stub or of the gateway.
        os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
        standard = AsyncEngineArgs(
            model=folder,
            dtype="bfloat16",
            enable_prefix_caching=True,
            max_logprobs=-1,
            logprobs_mode="raw_logits",
            limit_mm_per_prompt={"image": 0, "video": 0},
            max_model_len=min(_MAX_MODEL_LEN, context_length(Path(folder)) or _MAX_MODEL_LEN),
            max_num_seqs=128,
            max_num_batched_tokens=16_384,
        )
        self._llm = AsyncLLM.from_engine_args(dataclasses.replace(standard, **arguments))
        cache = self._llm.vllm_config.cache_config
        self._unit = cache.prefix_match_unit or cache.block_size

    async def score(self, prompts: Sequence[Prompt]) -> Readout:
        started = time.perf_counter()
        outputs: list[RequestOutput] = []
        try:
            # If one task fails or this one is cancelled, the group cancels the rest, and
            # AsyncLLM.generate aborts the request of each.
            async with asyncio.TaskGroup() as group:
                if warm := warm_length(prompts, self._unit):
                    outputs.append(await self._generate(prompts[0].token_ids[:warm], None))
                tasks = [group.create_task(self._read(prompt, outputs)) for prompt in prompts]
        except ExceptionGroup as failures:
            error = failures.exceptions[0]
            kind = Unavailable if isinstance(error, EngineDeadError) else ScorerError
            raise kind(f"vLLM failed: {error.__cause__ or error}") from error
        elapsed_ms = (time.perf_counter() - started) * 1000
        computed = sum(len(o.prompt_token_ids or ()) - (o.num_cached_tokens or 0) for o in outputs)
        cached = max(0, sum(len(prompt.token_ids) for prompt in prompts) - computed)
        first = outputs[0].metrics
        queue_ms = max(0.0, first.scheduled_ts - first.queued_ts) * 1000 if first else 0.0
        return Readout([task.result() for task in tasks], cached, queue_ms, elapsed_ms - queue_ms)

    async def close(self) -> None:
        self._llm.shutdown()

    async def _read(self, prompt: Prompt, outputs: list[RequestOutput]) -> list[float]:
        logits: dict[int, float] = {}
        # One after another, so that each batch after the first finds the prompt in the cache.
        for batch in candidate_batches(prompt.candidate_ids):
            output = await self._generate(prompt.token_ids, batch)
            outputs.append(output)
            positions = output.outputs[0].logprobs
            if not positions:
                raise ScorerError("it returned no logits")
            logits |= {token: positions[0][token].logprob for token in batch}
        return [logits[token] for token in prompt.candidate_ids]

    async def _generate(self, tokens: Tokens, wanted: list[int] | None) -> RequestOutput:
        # vLLM always samples; the one token is thrown away.
        parameters = SamplingParams(
            max_tokens=1,
            temperature=0,
            detokenize=False,
            logprobs=len(wanted) if wanted else None,
            logprob_token_ids=wanted,
        )
        stream = self._llm.generate(tokens_input(list(tokens)), parameters, uuid.uuid4().hex)
        return [output async for output in stream][-1]
