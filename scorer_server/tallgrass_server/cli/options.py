"""Flags that several of the server's commands share."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

MODEL_HELP = (
    "A name that Tallgrass knows, such as sprout; a Hugging Face repository; or a folder. "
    "@REVISION can follow a name or a repository."
)
engine_option = partial(typer.Option, rich_help_panel="Engine")


class EngineName(StrEnum):
    """The values of --engine."""

    AUTO = "auto"
    ONNX = "onnx"
    TORCH = "torch"
    VLLM = "vllm"


Engine = Annotated[
    EngineName,
    engine_option(
        metavar="auto|onnx|torch|vllm",
        help="The library that runs the model. auto is vllm for Bobcat, onnx for sprout and "
        "what `tallgrass distil` makes, and torch for the rest.",
    ),
]
EngineArguments = Annotated[
    list[str] | None,
    engine_option(
        "--engine-arg",
        metavar="KEY=VALUE",
        help="For onnx and torch: cache_mib, threads. For torch: device, dtype. For vllm: any "
        "engine argument. For all: stall_seconds, after which a stuck engine is restarted. "
        "Repeatable.",
    ),
]
Instruction = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="The system text that starts each prompt. For Bobcat it must be Bobcat's own.",
    ),
]
DataDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The server's folder for keys, costs and Triton's log. By default, the user's own.",
    ),
]


def data_folder(given: Path | None) -> Path:
    from platformdirs import user_data_path

    return given.expanduser() if given else user_data_path("tallgrass")
