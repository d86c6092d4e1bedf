"""Runs any transformers causal language model through its own code, a prompt at a time."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch

from tallgrass.protocol.errors import InputError
from tallgrass_server.engines.contract import Tokens, shared_length
from tallgrass_server.engines.prefill.job import Job
from tallgrass_server.engines.prefill.prefix_cache import PrefixCache
from tallgrass_server.engines.torch.kv_cache import KVCache
from tallgrass_server.engines.torch.linear import speed_up_linears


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


class GeneralRunner:
    """A Runner for any model, through its own forward pass."""

    def __init__(self, model: Any, cache: PrefixCache, chunk_tokens: int) -> None:
        self._model, self._cache, self._chunk_tokens = model, cache, chunk_tokens
        self._cache_argument = _cache_argument(model)
        self._head = _CandidateHead(model.get_output_embeddings())
        model.set_output_embeddings(self._head)
        speed_up_linears(model)
        self._recurrent = KVCache(model.config).recurrent
        self.steps = 0
        # The outermost list holds the layers.
        lists = (module for module in model.modules() if isinstance(module, torch.nn.ModuleList))
        for layer in [*next(lists, ()), model]:
            layer.register_forward_hook(self._count_step)

    def run(self, job: Job, waiting: Sequence[Job]) -> list[Job]:
        shared = shared_length(job.prompts)
        # The shared prefix is held here too, since it may not fit in the cache.
        trunk: KVCache | None = None
        for prompt in job.prompts:
            tokens = prompt.token_ids
            hit = self._cache.find(job.cache_salt, tokens[:-1], recurrent=self._recurrent)
            if trunk and trunk.length > hit.length:
                kv_cache = trunk.fork()
            else:
                kv_cache = KVCache(self._model.config, hit.length, hit.spans, hit.checkpoint)
            job.computed_tokens += len(tokens) - kv_cache.length
            # A recurrent model also stops where this prompt leaves an earlier one, to leave a
            # checkpoint at the place where later prompts are likely to branch too.
            branch = hit.seen if self._recurrent else 0
            stops = {*range(0, len(tokens), self._chunk_tokens), branch, shared, len(tokens)}
            for stop in sorted(stop for stop in stops if stop > kv_cache.length):
                if job.abandoned.is_set():
                    return []
                last = self._forward(tokens[kv_cache.length : stop], prompt.candidate_ids, kv_cache)
                checkpoint = kv_cache.checkpoint if self._recurrent else None
                self._cache.add(job.cache_salt, tokens[:stop], [kv_cache.span()], checkpoint)
                if stop == shared:
                    trunk = kv_cache.fork()
            job.logits.append(last.float().tolist())
        return []

    def _count_step(self, *hooked: object) -> None:
        self.steps += 1

    def _forward(self, tokens: Tokens, candidates: Tokens, kv_cache: KVCache) -> torch.Tensor:
        self._head.rows = list(candidates)
        output = self._model(
            input_ids=torch.tensor([tokens], device=self._model.device),
            use_cache=True,
            logits_to_keep=1,
            **{self._cache_argument: kv_cache.cache},
        )
        kv_cache.length += len(tokens)
        last: torch.Tensor = output.logits[0, -1]
        return last


def _cache_argument(model: Any) -> str:
    """The name of the model's cache argument. A wrong one would be ignored in silence."""
    parameters = inspect.signature(model.forward).parameters
    names = [name for name in ("cache", "past_key_values") if name in parameters]
    if not names or "logits_to_keep" not in parameters:
        raise InputError(f"the torch engine cannot run a {type(model).__name__}; try vllm")
    return names[0]
