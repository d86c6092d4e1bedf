"""Reads the files that users write, however their editor saved them, and writes files whole."""

import codecs
import io
import json
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from tallgrass.protocol.content import as_object, parse_json
from tallgrass.protocol.errors import InputError, InvalidRequest
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.request import Request, check_size

# Ends the name of a file that is being written, or that a kill left half written.
PARTIAL = ".part"
# The largest request, saved as UTF-32 with a byte-order mark.
_MAX_FILE_BYTES = 4 * LIMITS.max_request_bytes + 4
# Stands in a line for bytes that are not text. No text decodes to a lone surrogate.
UNDECODABLE = "\udcff"
codecs.register_error("tallgrass.mark", lambda error: (UNDECODABLE, getattr(error, "end", 0)))


def is_file(path: Path) -> bool:
    """Whether an input can be read twice, as standard input and pipes cannot."""
    if str(path) == "-" or str(path.parent) in ("/dev", "/dev/fd"):
        return False
    return path.is_file()


def read_text(path: Path) -> str:
    """Read UTF-8, -16 or -32, with or without a BOM, with any line ends. `-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            raw = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > _MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of 2 MiB")
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 or UTF-16 text (byte {error.start:,}); save it as UTF-8"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def join_lines(lines: Iterable[str], path: Path) -> str:
    """As read_text, for lines that read_lines has given."""
    text = io.StringIO()
    for line in lines:
        if UNDECODABLE in line:
            raise InputError(f"{path} is not UTF-8 or UTF-16 text; save it as UTF-8")
        if text.tell() + len(line) > LIMITS.max_request_bytes:
            raise InputError(f"{path} is over the limit of 2 MiB")
        text.write(f"{line}\n")
    return text.getvalue().removesuffix("\n")


def read_lines(path: Path, longest: int) -> Iterator[str]:
    """Read as read_text does, a line at a time and without its end. A pipe is read as it comes.

    A line of over `longest` characters is cut to one more than that, and its rest is not held.
    """
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            # Unbuffered: Python aborts if it exits while a thread waits in stdin's buffer.
            source = _Peeked(getattr(file, "raw", file), 4)
            encoding = json.detect_encoding(source.start)
            text = io.TextIOWrapper(io.BufferedReader(source), encoding, "tallgrass.mark")
            while line := text.readline(longest + 1):
                rest = line
                while len(rest) > longest and not rest.endswith("\n"):
                    rest = text.readline(longest + 1)
                # Files that were joined have a byte-order mark at each seam.
                yield line.removesuffix("\n").removeprefix("\ufeff" * (len(line) <= longest))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


class _Peeked(io.RawIOBase):
    """A stream whose first bytes can be seen before they are read, even from a slow pipe."""

    def __init__(self, file: Any, size: int) -> None:
        self._file, self.start = file, b""
        while len(self.start) < size and (more := file.read(size - len(self.start))):
            self.start += more

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self.start = self.start or self._file.read(len(buffer)), b""
        buffer[: len(data)] = data
        return len(data)


def read_request(path: Path) -> Request:
    """Read a request written as System One JSON."""
    return parse_request(read_text(path), path)


def parse_request(text: str, path: Path) -> Request:
    """As read_request, for the file's text."""
    try:
        check_size(len(text.encode()))
        if not text.strip():
            raise InvalidRequest("the file is empty")
        return Request.from_json(as_object(parse_json(text, "the file"), "a request"))
    except InvalidRequest as error:
        raise InvalidRequest(f"{path}: {error}") from None


@contextmanager
def atomic_write(path: Path, *, mode: int = 0o666, sync: bool = False) -> Iterator[BinaryIO]:
    """Open a new file that replaces `path` when the block ends, or vanishes if the block fails.

    A link at `path` is replaced, never followed. With `sync`, the bytes reach the disk first.
    """
    temporary = path.with_name(f"{path.name[:50]}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
