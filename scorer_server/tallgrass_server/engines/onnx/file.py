"""A model's ONNX file, which holds a graph and points into the safetensors file for its weights."""

import hashlib
from pathlib import Path

from tallgrass.protocol.errors import InputError

GRAPH, WEIGHTS = "model.onnx", "model.safetensors"
# Raise it when the graph's inputs or outputs change.
_FORMAT = b"1"
# The fingerprint is the producer's version, which is among the first fields of the file.
_HEAD_BYTES = 256


def weights_header(folder: Path) -> bytes:
    """The start of the safetensors file: a length of 8 bytes, and the JSON that places tensors."""
    with (folder / WEIGHTS).open("rb") as file:
        length = file.read(8)
        return length + file.read(min(int.from_bytes(length, "little"), 2**24))


def fingerprint(folder: Path) -> str:
    """A hash of all that the graph depends on. The weights' values are read at each load."""
    config = (folder / "config.json").read_bytes().replace(b"\r\n", b"\n")
    return hashlib.sha256(_FORMAT + config + weights_header(folder)).hexdigest()


def has_graph(folder: Path | None) -> bool:
    """Whether the folder has a graph of ours, made for the model that is there now."""
    if folder is None:
        return False
    try:
        with (folder / GRAPH).open("rb") as file:
            return fingerprint(folder).encode() in file.read(_HEAD_BYTES)
    except OSError:
        return False


def require_graph(folder: Path | None, name: str) -> None:
    if not has_graph(folder):
        raise InputError(
            f"the onnx engine needs a folder whose {GRAPH} `tallgrass distil` wrote for the "
            f"config.json and {WEIGHTS} beside it, and {name} is none; use --engine torch"
        )
