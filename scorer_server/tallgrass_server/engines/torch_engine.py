"""The torch engine: any transformers causal language model, on a CPU or a CUDA device."""

import asyncio
import inspect
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

import torch
import transformers

from tallgrass._errors import InputError, ScorerError
from tallgrass_server.engines.contract import Prompt, Readout, Tokens, shared_length
from tallgrass_server.engines.past import Past
from tallgrass_server.engines.prefix_cache import PrefixCache

# Prompts run in chunks. That bounds attention's memory, and how long a cancelled request runs on.
CHUNK_TOKENS = 512


class _CandidateHead(torch.nn.Module):
    """Stands in for the output layer, and computes only the candidates' rows of it.

    The model's own forward pass still runs, and with it any scaling or capping of logits.
    """

    def __init__(self, head: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = head.weight, head.bias
        self.rows: list[int] = []

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        bias = None if self.bias is None else self.bias[self.rows]
        return torch.nn.functional.linear(hidden, self.weight[self.rows], bias)


class TorchEngine:
    """Runs one request at a time, in the order of arrival. No threads means torch's default."""

    def __init__(
        self, folder: str, *, device: str = "auto", cache_mib: float = 1024, threads: int = 0
    ) -> None:
        if threads:
            torch.set_num_threads(threads)
        self._device = _pick_device(device)
        self._model = _load(folder, self._device)
        self._cache_argument = _cache_argument(self._model)
        self._head = _CandidateHead(self._model.get_output_embeddings())
        self._model.set_output_embeddings(self._head)
        self._recurrent = Past(self._model.config).recurrent
        self.cache = PrefixCache(int(cache_mib * 1024 * 1024))
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="torch-engine")

    async def score(self, prompts: Sequence[Prompt]) -> Readout:
        abandoned = threading.Event()
        work = self._worker.submit(self._score, prompts, abandoned, time.perf_counter())
        try:
            return await asyncio.wrap_future(work)
        except (RuntimeError, IndexError) as error:
            raise ScorerError(f"the model failed: {error}") from error
        finally:
            abandoned.set()

    async def close(self) -> None:
        await asyncio.to_thread(self._worker.shutdown, cancel_futures=True)

    @torch.inference_mode()
    def _score(
        self, prompts: Sequence[Prompt], abandoned: threading.Event, queued: float
    ) -> Readout:
        started = time.perf_counter()
        shared = shared_length(prompts)
        # The shared prefix is held here too, since it may not fit in the cache.
        trunk: Past | None = None
        logits, cached = [], 0
        for prompt in prompts:
            tokens = prompt.token_ids
            hit = self.cache.find(tokens[:-1], recurrent=self._recurrent)
            if trunk and trunk.length > hit.length:
                past = trunk.fork()
            else:
                past = Past(self._model.config, hit.length, hit.spans, hit.checkpoint)
            cached += past.length
            # A recurrent model also stops where this prompt leaves an earlier one, to leave a
            # checkpoint at the place where later prompts are likely to branch too.
            branch = hit.seen if self._recurrent else 0
            stops = {*range(0, len(tokens), CHUNK_TOKENS), branch, shared, len(tokens)}
            for stop in sorted(stop for stop in stops if stop > past.length):
                if abandoned.is_set():
                    raise CancelledError
                last = self._run(tokens[past.length : stop], prompt.candidate_ids, past)
                self.cache.add(tokens[:stop], past)
                if stop == shared:
                    trunk = past.fork()
            logits.append(last.float().tolist())
        queue_ms, compute_ms = (started - queued) * 1000, (time.perf_counter() - started) * 1000
        return Readout(logits, cached, queue_ms, compute_ms)

    def _run(self, tokens: Tokens, candidates: Tokens, past: Past) -> torch.Tensor:
        self._head.rows = list(candidates)
        output = self._model(
            input_ids=torch.tensor([tokens], device=self._device),
            use_cache=True,
            logits_to_keep=1,
            **{self._cache_argument: past.cache},
        )
        past.length += len(tokens)
        last: torch.Tensor = output.logits[0, -1]
        return last


def _pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"the device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise InputError("torch finds no CUDA device here; use device=cpu")
    return torch.device(name)


def _load(folder: str, device: torch.device) -> Any:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    # Most CPUs have no half-precision arithmetic, and emulate it several times slower.
    dtype = "auto" if device.type == "cuda" else torch.float32
    loader: Any = transformers.AutoModelForCausalLM
    model, report = loader.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    # transformers would fill the gaps with random numbers.
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} of its weights, such as {missing[0]}")
    return model.to(device).eval()


def _cache_argument(model: Any) -> str:
    """transformers renamed it. A model would swallow the wrong name and forget every chunk."""
    parameters = inspect.signature(model.forward).parameters
    names = [name for name in ("cache", "past_key_values") if name in parameters]
    if not names or "logits_to_keep" not in parameters:
        raise InputError(f"the torch engine cannot run a {type(model).__name__}; try vllm")
    return names[0]
