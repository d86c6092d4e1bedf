"""What is kept of each reply, and the file that saves replies so that none is paid for twice."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import msgspec
from msgspec import Struct

from tallgrass.protocol.content import compact
from tallgrass.protocol.errors import InputError
from tallgrass.protocol.reply import Cost, Usage

_HEADER = b'{"format":"tallgrass eval replies","format_version":1}\n'


class Asked(Struct, frozen=True):
    """The outcome of one request. Probabilities are by question, in the order of its options."""

    # In the given order alone, and averaged over all the orders that were asked.
    one_order: dict[str, list[float]] = {}
    averaged: dict[str, list[float]] = {}
    model: str = ""
    usage: Usage = Usage()
    cost: Cost | None = None
    seconds: float = 0
    # The mean length of its prompts, as far as the scorer tells.
    prompt_length: float = 0
    error: str | None = None
    # The scorer found fault with the request, so asking again cannot help.
    refused: bool = False


def digest(*parts: object) -> str:
    return hashlib.sha256(compact(parts).encode(errors="replace")).hexdigest()[:32]


def default_file(name: str) -> Path:
    """A place in the user's cache."""
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or usual).expanduser()
    return cache / "tallgrass" / "eval" / f"{name}.jsonl"


class SavedReplies:
    """Replies by key. Each goes to the file as it arrives, from any thread."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, Lock()
        self._saved: dict[str, Asked] = {}
        self.reused = 0
        self._load(file)

    def __len__(self) -> int:
        return len(self._saved)

    def get(self, key: str) -> Asked | None:
        with self._lock:
            self.reused += key in self._saved
            return self._saved.get(key)

    def add(self, key: str, asked: Asked) -> None:
        with self._lock:
            # A call can end after Ctrl-C has closed the file.
            if not self._file.closed:
                self._file.write(msgspec.json.encode((key, asked)) + b"\n")
                self._file.flush()
                self._saved[key] = asked

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _load(self, file: BinaryIO) -> None:
        file.seek(0)
        line = file.readline(len(_HEADER))
        if line not in (b"", _HEADER):
            raise InputError(f"{file.name} holds no replies of `tallgrass eval`; name a new file")
        decoder = msgspec.json.Decoder(tuple[str, Asked])
        for line in file:
            # A kill can cut a line short. That reply is asked for again.
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                key, asked = decoder.decode(line)
                self._saved[key] = asked
        file.write(b"\n" * (not line.endswith(b"\n")) if line else _HEADER)
        file.flush()


@contextmanager
def open_replies(path: Path) -> Iterator[SavedReplies]:
    """Read the file, which is made if need be, and go on adding to it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = open(path, "a+b", opener=partial(os.open, mode=0o600))  # noqa: SIM115
    except OSError as error:
        raise InputError(
            f"cannot save replies in {path}: {error.strerror}; name another file with --replies"
        ) from None
    with file, closing(SavedReplies(file)) as replies:
        yield replies
