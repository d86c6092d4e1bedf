"""Writes a run folder. docs/runs.md defines the format, which every later release must open."""

import json
import secrets
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tallgrass import InputError
from tallgrass._content import compact

FORMAT_VERSION = 1
DECISIONS = "decisions.jsonl"


class RunFolder:
    def __init__(self, parent: Path, game: str, seed: int, details: Mapping[str, Any]) -> None:
        now = datetime.now(UTC)
        self.run_id = f"{game}-{now:%Y%m%d-%H%M%S}-seed{seed}-{secrets.token_hex(2)}"
        self.path = parent / self.run_id
        self.path.mkdir(parents=True)
        started = now.isoformat(timespec="seconds")
        self.write_json("run.json", {"game": game, "seed": seed, "started": started, **details})
        (self.path / DECISIONS).touch()

    def append(self, name: str, record: object) -> None:
        """Each line is in the file when this returns, so a kill can cut only the last one."""
        with (self.path / name).open("ab") as file:
            file.write(f"{compact(record)}\n".encode())

    def write_json(self, name: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        document = {"format_version": FORMAT_VERSION, "run_id": self.run_id, **fields}
        self.write(name, f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode())
        return document

    def write(self, name: str, content: bytes) -> None:
        """Whole or not at all."""
        target = self.path / name
        target.parent.mkdir(exist_ok=True)
        partial = target.with_name(f"{target.name}.part")
        partial.write_bytes(content)
        partial.replace(target)


def check_writable(parent: Path) -> None:
    """Find out before a scorer is started, not after."""
    existing = next(folder for folder in (parent, *parent.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"cannot write runs to {parent}: {error.strerror}; pick another folder with --out"
        ) from None
