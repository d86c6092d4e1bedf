"""Which engine runs a model and how. Settings are plain data, so that they can cross to Triton."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallgrass.protocol.errors import InputError
from tallgrass.system.install import CPU_EXTRA, GPU_EXTRA
from tallgrass_server.engines.onnx.file import has_graph
from tallgrass_server.engines.watchdog import Watchdog
from tallgrass_server.models.catalogue import Card

# The argument for how long an engine may go without a step. torch's step is one layer of a chunk,
# and ONNX's a chunk. vLLM's is a whole batch, and it may compile a kernel for a new shape.
_STALL, _STALL_SECONDS = "stall_seconds", {"onnx": 30, "torch": 30, "vllm": 120}
_SHORTEST_STALL = 4
_ARGUMENTS = {"device": str, "cache_mib": int, "threads": int, "dtype": str, _STALL: int}
# The ONNX engine takes the same arguments, so that one server can have both, but only these values.
_ONNX_VALUES = {"device": ("auto", "cpu"), "dtype": ("auto", "float32")}


@dataclass(frozen=True)
class EngineSettings:
    """All that it takes to load one model into an engine."""

    engine: str
    folder: str
    arguments: dict[str, Any]

    def load(self) -> Watchdog:
        arguments = dict(self.arguments)
        stall_seconds = arguments.pop(_STALL, _STALL_SECONDS[self.engine])
        if self.engine == "vllm":
            from tallgrass_server.engines.vllm.engine import VllmEngine

            return Watchdog(VllmEngine(self.folder, **arguments), stall_seconds)
        if self.engine == "onnx":
            from tallgrass_server.engines.onnx.engine import OnnxEngine

            own = {key: value for key, value in arguments.items() if key not in _ONNX_VALUES}
            return Watchdog(OnnxEngine(self.folder, **own), stall_seconds)
        from tallgrass_server.engines.torch.engine import TorchEngine

        return Watchdog(TorchEngine(self.folder, **arguments), stall_seconds)


def choose_engine(card: Card, folder: Path | None, asked: str, arguments: Mapping[str, Any]) -> str:
    """The engine that the user asks for; or vLLM for Bobcat, ONNX where it serves, else torch."""
    if asked != "auto":
        return asked
    if card.bobcat:
        return "vllm"
    return "onnx" if has_graph(folder) and not _beyond_onnx(arguments) else "torch"


def require_engine(engine: str, card: Card) -> None:
    # vLLM brings torch and transformers with it.
    if not GPU_EXTRA.is_installed:
        (GPU_EXTRA if engine == "vllm" else CPU_EXTRA).require(f"Serving {card.name} on {engine}")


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


def engine_arguments(engine: str, card: Card, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The catalogue's arguments for this model, with the user's over them."""
    if _STALL in overrides and not (
        type(seconds := overrides[_STALL]) is int and seconds >= _SHORTEST_STALL
    ):
        raise InputError(
            f"--engine-arg {_STALL} must be a whole number, {_SHORTEST_STALL} or more, "
            f"not {seconds!r}"
        )
    if engine == "vllm":
        return {**card.vllm, **overrides}
    _check_arguments(engine, overrides)
    if engine == "onnx" and (pair := _beyond_onnx(overrides)):
        raise InputError(
            f"the onnx engine runs on a CPU in float32; for {pair}, use --engine torch"
        )
    return dict(overrides)


def _beyond_onnx(arguments: Mapping[str, Any]) -> str | None:
    """The first KEY=VALUE that only torch can do."""
    keys = (key for key, values in _ONNX_VALUES.items() if arguments.get(key, "auto") not in values)
    return next((f"{key}={arguments[key]}" for key in keys), None)


def _check_arguments(engine: str, arguments: Mapping[str, Any]) -> None:
    for key, value in arguments.items():
        kind = _ARGUMENTS.get(key)
        if kind is None:
            known = ", ".join(_ARGUMENTS)
            raise InputError(f"the {engine} engine has no argument {key!r}; it takes {known}")
        if type(value) is not kind or (isinstance(value, int) and value < 0):
            example = "bfloat16" if key == "dtype" else "cuda:0"
            wanted = "a whole number, 0 or more" if kind is int else f"a name such as {example}"
            raise InputError(f"--engine-arg {key} must be {wanted}, not {value!r}")
