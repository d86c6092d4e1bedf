"""What a model's folder must hold."""

import hashlib
import json
from pathlib import Path
from typing import Any

from tallgrass.protocol.errors import InputError, TallgrassError
from tallgrass.system.files import read_text

_INDEX = "model.safetensors.index.json"
_SUMS = "SHA256SUMS.json"


def read_object(file: Path) -> dict[str, Any]:
    """Read a model's JSON file. An absent one reads as empty."""
    if not file.exists():
        return {}
    try:
        document = json.loads(file.read_bytes())
    except ValueError as error:
        raise InputError(f"{file} is damaged ({error}); get the model again") from None
    if not isinstance(document, dict):
        raise InputError(f"{file} holds no JSON object; get the model again")
    return document


def prompt_folder(folder: Path) -> Path:
    """Bobcat pins the tokenizer and template that it was trained with in compiler/."""
    pinned = folder / "compiler"
    return pinned if (pinned / "tokenizer.json").exists() else folder


def is_bobcat(folder: Path) -> bool:
    marks = ("bobcat-identifiers.json", "bobcat-download.json", "compiler/bobcat-download.json")
    return any((folder / mark).exists() for mark in marks)


def chat_template(folder: Path) -> str | None:
    """A model's template, from wherever transformers saves one. Of several, the default."""
    folder = prompt_folder(folder)
    if (file := folder / "chat_template.jinja").exists():
        return read_text(file)
    named: dict[str, str] = {}
    for name in ("tokenizer_config.json", "chat_template.json"):
        named |= _by_name(read_object(folder / name).get("chat_template"))
        if "default" in named:
            return named["default"]
    named |= {f.stem: read_text(f) for f in folder.glob("additional_chat_templates/*.jinja")}
    if len(named) > 1 and "default" not in named:
        raise InputError(
            f"{folder} has the chat templates {', '.join(sorted(named))}, and none is the default; "
            "save the one to use there as chat_template.jinja"
        )
    return named.get("default") or next(iter(named.values()), None)


def _by_name(given: object) -> dict[str, str]:
    """Templates by name, from one, a list of named ones, or an object."""
    if isinstance(given, list):
        given = {str(e.get("name")): e.get("template") for e in given if isinstance(e, dict)}
    named = given if isinstance(given, dict) else {"default": given}
    return {name: text for name, text in named.items() if text and isinstance(text, str)}


def context_length(folder: Path) -> int | None:
    config = read_object(folder / "config.json")
    config = config.get("text_config") or config
    length: int | None = config.get("max_position_embeddings") or config.get("n_positions")
    return length


def weights_bytes(folder: Path) -> int:
    """The size of the weights. Their index gives it before they are downloaded."""
    listed = read_object(folder / _INDEX).get("metadata", {}).get("total_size")
    return int(listed or sum(file.stat().st_size for file in folder.glob("model*.safetensors")))


def missing_files(folder: Path, *, weights: bool) -> list[str]:
    needed = [prompt_folder(folder) / "tokenizer.json"]
    if weights:
        shards = set(read_object(folder / _INDEX).get("weight_map", {}).values())
        needed += [folder / name for name in ["config.json", *(shards or ["model.safetensors"])]]
    missing = sorted(file.name for file in needed if not file.exists())
    return missing if chat_template(folder) else [*missing, "a chat template"]


def check_whole(folder: Path, *, weights: bool) -> None:
    missing = missing_files(folder, weights=weights)
    if missing and (folder / "adapter_config.json").exists():
        raise InputError(f"{folder} holds only a LoRA adapter; use a revision with merged weights")
    if missing:
        raise InputError(f"{folder} is no whole chat model: it lacks {', '.join(missing)}")


def verify_hashes(folder: Path) -> int:
    """Check the files against the publisher's list, if there is one. Returns how many it did."""
    sums = {
        folder / name: expected
        for name, expected in read_object(folder / _SUMS).items()
        if name.endswith((".json", ".jinja", ".safetensors")) and (folder / name).is_file()
    }
    for path, expected in sums.items():
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise TallgrassError(
                    f"{path} does not match its hash in {_SUMS}; delete {path.resolve()} and "
                    "pull again"
                )
    return len(sums)
