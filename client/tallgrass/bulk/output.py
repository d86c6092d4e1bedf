"""The file that bulk scoring writes. A kill at any moment leaves one that can be resumed."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from tallgrass.bulk.results import Result, read_results
from tallgrass.protocol.errors import InputError, TallgrassError
from tallgrass.system.files import atomic_write

_CHUNK = 1 << 20


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other commands from an output. The lock is a file beside it, which goes at the end."""
    real = path.resolve()
    file = real.with_name(f".{real.name}.lock")
    lock = FileLock(file)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another command is writing {path}; wait for it to end") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            file.unlink()
        lock.release()


class Output:
    """Takes every line's result from the first on, and leaves alone what the file already holds.

    New results are added at the end, in place of a line that was cut short. After a difference
    before that, such as a mended line, a copy is written, which replaces the file once it has all
    of its answers.
    """

    def __init__(self, path: Path, stored_answers: int) -> None:
        self._name, self._path = path, path.resolve()
        self._stored_answers, self._kept_answers, self._last_line = stored_answers, 0, 0
        self._stack = ExitStack()
        self._old = self._stack.enter_context(path.open("rb")) if path.exists() else None
        self._same_bytes = 0
        self._file: BinaryIO | None = None
        self._is_copy = self._is_mid_write = False

    def write(self, result: Result) -> None:
        data = result.text().encode()
        with self._writing():
            if not self._file and self._old and self._old.read(len(data)) == data:
                self._same_bytes += len(data)
            else:
                file = self._file or self._open()
                file.write(data)
                file.flush()
            self._last_line = result.fields.line
            self._kept_answers += result.is_stored and not result.fields.error
            self._replace_if_whole()

    def finish(self) -> None:
        """After the last result: drop whatever the file holds beyond it."""
        with self._writing():
            if not self._file and self._old and self._old.read(1):
                self._open()
            self._replace_if_whole()
            if self._file:
                os.fsync(self._file.fileno())

    def close(self) -> None:
        """Let go of the file. A copy that is unfinished gets the answers that it still lacks."""
        with suppress(OSError, _Incomplete), self._stack:
            if self._is_copy and self._file:
                if self._is_mid_write:
                    raise _Incomplete
                self._file.writelines(one.text().encode() for one in self._not_reached())

    def _replace_if_whole(self) -> None:
        if self._is_copy and self._kept_answers == self._stored_answers:
            self._stack.close()
            self._file, self._is_copy = self._stack.enter_context(self._path.open("ab")), False

    def _not_reached(self) -> Iterator[Result]:
        answers = 0
        for result in read_results(self._path):
            answers += not result.fields.error
            is_later = result.fields.line > self._last_line and answers >= self._kept_answers
            if is_later if result.fields.error else answers > self._kept_answers:
                yield result

    def _open(self) -> BinaryIO:
        if self._old and (self._kept_answers < self._stored_answers or self._has_more(self._old)):
            mode = stat.S_IMODE(self._path.stat().st_mode)
            file = self._stack.enter_context(atomic_write(self._path, mode=mode, sync=True))
            self._file, self._is_copy = file, True
            self._old.seek(0)
            for start in range(0, self._same_bytes, _CHUNK):
                file.write(self._old.read(min(_CHUNK, self._same_bytes - start)))
        else:
            self._file = file = self._stack.enter_context(self._path.open("ab"))
            file.truncate(self._same_bytes)
        return file

    def _has_more(self, old: BinaryIO) -> bool:
        """Whether a whole line follows what is the same."""
        old.seek(self._same_bytes)
        return any(b"\n" in one or b"\r" in one for one in iter(partial(old.read, _CHUNK), b""))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._is_mid_write = True
        try:
            yield
        except OSError as error:
            raise TallgrassError(f"cannot write {self._name}: {error.strerror}") from None
        self._is_mid_write = False


class _Incomplete(Exception):
    """Makes atomic_write drop its copy."""
