"""The vLLM engine, for Bobcat on a GPU. docs/serving.md says what it has been run on."""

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
from vllm.platforms import current_platform
from vllm.sampling_params import SamplingParams
from vllm.v1.engine.async_llm import AsyncLLM
from vllm.v1.engine.exceptions import EngineDeadError
from vllm.v1.metrics.loggers import StatLoggerBase

from tallgrass.protocol.errors import InputError, ScorerError, Unavailable
from tallgrass_server.engines.contract import Prompt, Readout, Tokens
from tallgrass_server.engines.vllm import plugin
from tallgrass_server.engines.vllm.forks import Forks
from tallgrass_server.engines.vllm.plan import candidate_batches, warm_length
from tallgrass_server.models.folder import context_length

_MAX_MODEL_LEN = 16_448
ENVIRONMENT = {
    "VLLM_USE_FLASHINFER_SAMPLER": "0",
    # A fork would copy the threads and gRPC state of Triton's stub or of the gateway.
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
    # Or in those processes a user's files would stand in for modules.
    "PYTHONSAFEPATH": "1",
    # Or vLLM reports to its makers, and its processes listen for each other on the network.
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    plugin.ENABLED: "1",
}
# There, a GPU's settings would take most of the machine's memory, and a step a minute.
_ON_A_CPU = {"kv_cache_memory_bytes": 2**30, "max_num_batched_tokens": 2_048}


class _StepCounter(StatLoggerBase):
    """Counts vLLM's steps. It reports each to its loggers, even within a long prompt."""

    def __init__(self) -> None:
        self.count = 0

    def record(self, *stats: object, **more_stats: object) -> None:
        self.count += 1

    def log_engine_initialized(self) -> None:
        pass


class VllmEngine:
    """An Engine on vLLM, which batches requests and caches prefixes itself."""

    def __init__(self, folder: str, **arguments: Any) -> None:
        for name, value in ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        settings = _settings(folder, arguments)
        self._steps = steps = _StepCounter()
        try:
            self._llm = AsyncLLM.from_engine_args(settings, stat_loggers=[lambda *_: steps])
        except ValueError as error:
            # On one line, since the cause is never in the first.
            raise InputError(f"vLLM refuses its settings: {' '.join(str(error).split())}") from None
        except RuntimeError as error:
            # Its own process failed, and the error says no more than "see above".
            raise ScorerError("vLLM did not start, and has written why in the log") from error
        cache = self._llm.vllm_config.cache_config
        self._unit = cache.prefix_match_unit or cache.block_size
        self._forks = Forks(self._unit) if cache.mamba_cache_mode == "align" else None

    async def score(self, prompts: Sequence[Prompt], cache_salt: str = "") -> Readout:
        started = time.perf_counter()
        outputs: list[RequestOutput] = []
        try:
            # If one task fails or this one is cancelled, the group cancels the rest, and
            # AsyncLLM.generate aborts the request of each.
            async with asyncio.TaskGroup() as group:
                for tokens in self._heads(prompts, cache_salt):
                    outputs.append(await self._generate(tokens, cache_salt, None))
                tasks = [group.create_task(self._read(p, cache_salt, outputs)) for p in prompts]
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

    def steps(self) -> int:
        if self._llm.errored:
            raise Unavailable("vLLM's engine process has died")
        return self._steps.count

    async def close(self) -> None:
        self._llm.shutdown()

    def _heads(self, prompts: Sequence[Prompt], salt: str) -> list[Tokens]:
        """The prefixes to compute first, each in a request of its own."""
        tokens, warm = prompts[0].token_ids, warm_length(prompts, self._unit)
        fork = self._forks.find(tokens[: warm or None], salt) if self._forks else 0
        return [tokens[:length] for length in (fork, warm) if length]

    async def _read(self, prompt: Prompt, salt: str, outputs: list[RequestOutput]) -> list[float]:
        logits: dict[int, float] = {}
        # One after another, so that each batch after the first finds the prompt in the cache.
        for batch in candidate_batches(prompt.candidate_ids):
            output = await self._generate(prompt.token_ids, salt, batch)
            outputs.append(output)
            positions = output.outputs[0].logprobs
            if not positions:
                raise ScorerError("it returned no logits")
            logits |= {token: positions[0][token].logprob for token in batch}
        return [logits[token] for token in prompt.candidate_ids]

    async def _generate(self, tokens: Tokens, salt: str, wanted: list[int] | None) -> RequestOutput:
        # vLLM always samples; the one token is thrown away.
        parameters = SamplingParams(
            max_tokens=1,
            temperature=0,
            detokenize=False,
            logprobs=len(wanted) if wanted else None,
            logprob_token_ids=wanted,
        )
        prompt = tokens_input(list(tokens), cache_salt=salt or None)
        stream = self._llm.generate(prompt, parameters, uuid.uuid4().hex)
        output = [output async for output in stream][-1]
        if self._forks:
            self._forks.resumed(tokens, output.num_cached_tokens or 0, salt)
        return output


def standard_arguments(folder: Path) -> dict[str, Any]:
    """What vLLM is given, unless the catalogue or the user says otherwise."""
    return {
        "enable_prefix_caching": True,
        # Or a sliding window is kept only at a prompt's end, which no other prompt shares.
        "prefix_cache_retention_interval": None,
        "max_logprobs": -1,
        "logprobs_mode": "raw_logits",
        "limit_mm_per_prompt": {"image": 0, "video": 0},
        "max_model_len": min(_MAX_MODEL_LEN, context_length(folder) or _MAX_MODEL_LEN),
        "max_num_seqs": 128,
        "max_num_batched_tokens": 16_384,
    } | (_ON_A_CPU if current_platform.is_cpu() else {})


def _settings(folder: str, arguments: dict[str, Any]) -> AsyncEngineArgs:
    if unknown := arguments.keys() - {field.name for field in dataclasses.fields(AsyncEngineArgs)}:
        raise InputError(f"vLLM has no engine argument {min(unknown)!r}")
    standard = AsyncEngineArgs(model=folder, **standard_arguments(Path(folder)))
    return dataclasses.replace(standard, **arguments)
