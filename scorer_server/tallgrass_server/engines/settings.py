"""Which engine runs a model and how. Settings are plain data, so that they can cross to Triton."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tallgrass._errors import InputError
from tallgrass._install import has_extra, require_extra
from tallgrass_server.engines.contract import Engine
from tallgrass_server.models.catalogue import Card

_GPU_MEMORY = 0.88
_TORCH_ARGUMENTS = {"device": str, "cache_mib": int, "threads": int, "dtype": str}


@dataclass(frozen=True)
class EngineSettings:
    engine: str
    folder: str
    arguments: dict[str, Any]

    def load(self) -> Engine:
        if self.engine == "vllm":
            from tallgrass_server.engines.vllm_engine import VllmEngine

            return VllmEngine(self.folder, **self.arguments)
        from tallgrass_server.engines.torch_engine import TorchEngine

        return TorchEngine(self.folder, **self.arguments)


def choose_engine(card: Card, asked: str) -> str:
    """Bobcat runs on vLLM, any other model on torch, unless the user says otherwise."""
    return asked if asked != "auto" else "vllm" if card.bobcat else "torch"


def require_engine(engine: str, card: Card) -> None:
    # vLLM brings torch and transformers with it.
    if not has_extra("gpu"):
        require_extra("gpu" if engine == "vllm" else "cpu", f"Serving {card.name} on {engine}")


def parse_arguments(pairs: Sequence[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs. A value is JSON if it parses as JSON, and otherwise text.

    >>> parse_arguments(["cache_mib=512", "device=cuda:1"])
    {'cache_mib': 512, 'device': 'cuda:1'}
    """
    arguments = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key.isidentifier():
            raise InputError(f"--engine-arg takes KEY=VALUE, not {pair!r}")
        try:
            arguments[key] = json.loads(text)
        except ValueError:
            arguments[key] = text
    return arguments


def engine_arguments(
    engine: str, card: Card, neighbours: Sequence[Card], overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """The arguments for a model that shares its GPU with `neighbours`."""
    if engine == "torch":
        _check_torch_arguments(overrides)
        return dict(overrides)
    memory = _GPU_MEMORY / (1 + len(neighbours))
    if card.paired_gpu_memory and len(neighbours) == 1:
        beside = neighbours[0].paired_gpu_memory
        if beside and beside + card.paired_gpu_memory <= _GPU_MEMORY:
            memory = card.paired_gpu_memory
    return {"gpu_memory_utilization": memory, **card.vllm, **overrides}


def _check_torch_arguments(arguments: Mapping[str, Any]) -> None:
    for key, value in arguments.items():
        kind = _TORCH_ARGUMENTS.get(key)
        if kind is None:
            known = ", ".join(_TORCH_ARGUMENTS)
            raise InputError(f"the torch engine has no argument {key!r}; it takes {known}")
        if type(value) is not kind or (isinstance(value, int) and value < 0):
            example = "bfloat16" if key == "dtype" else "cuda:0"
            wanted = "a whole number, 0 or more" if kind is int else f"a name such as {example}"
            raise InputError(f"--engine-arg {key} must be {wanted}, not {value!r}")
