"""Writes a run folder. Only one process at a time can."""

import json
import secrets
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from filelock import FileLock, Timeout

from tallgrass import InputError
from tallgrass._stored import DECISIONS, FORMAT_VERSION, RUN, SUMMARY, BadRun, read_log


class RunFolder:
    def __init__(self, path: Path, run_id: str) -> None:
        """Take the folder until `close`. The system lets go of it if this process is killed."""
        self.path, self.run_id = path, run_id
        self._logs: dict[str, BinaryIO] = {}
        self._lock = FileLock(path / ".lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise BadRun(f"{path} is being played by another process") from None

    @classmethod
    def create(cls, parent: Path, game: str, seed: int) -> "RunFolder":
        run_id = f"{game}-{datetime.now(UTC):%Y%m%d-%H%M%S}-seed{seed}-{secrets.token_hex(4)}"
        (parent / run_id).mkdir(parents=True)
        (parent / run_id / DECISIONS).touch()
        return cls(parent / run_id, run_id)

    def reopen(self, decisions: int, details: Mapping[str, Any]) -> dict[str, Any]:
        """Drop the summary, and what the logs hold of a decision that a kill cut short."""
        for log in self.path.glob("*.jsonl"):
            kept = takewhile(lambda record: record[0].get("n", 0) <= decisions, read_log(log))
            size = max((end for _, end in kept), default=0)
            with log.open("r+b") as file:
                file.truncate(size)
        (self.path / SUMMARY).unlink(missing_ok=True)
        return self.write_json(RUN, details)

    def append(self, name: str, record: object) -> None:
        """Each line is in the file when this returns, so a kill can cut only the last one."""
        if name not in self._logs:
            self._logs[name] = (self.path / name).open("ab")
        self._logs[name].write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        self._logs[name].flush()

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

    def close(self) -> None:
        self._lock.release()
        for log in self._logs.values():
            log.close()


def check_writable(parent: Path) -> None:
    """Find out before a scorer is started, not after."""
    existing = next(folder for folder in (parent, *parent.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"cannot write runs to {parent}: {error.strerror}; pick another folder with --out"
        ) from None
