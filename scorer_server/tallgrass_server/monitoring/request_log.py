"""The request log: a line of JSON for each call. A thread writes it, so no request waits for it."""

import errno
import json
import logging
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from prometheus_client import Counter

from tallgrass.protocol.errors import InputError
from tallgrass_server.monitoring.call_record import CallRecord

MOST_WAITING = 10_000
_CLOSE_SECONDS = 2
# Not opened by name: under systemd they are sockets, which cannot be.
_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}

_log = logging.getLogger(__name__)


class RequestLog:
    """Appends lines to a file, a pipe or a standard stream, and drops those that it cannot."""

    def __init__(self, path: Path) -> None:
        self._path, self._stream = path, _STREAMS.get(str(path))
        self._file = None if self._stream is None else os.dup(self._stream)
        try:
            self._current_file()
        except OSError as error:
            # A named pipe's reader may come later, and so may room on the disk.
            if error.errno != errno.ENOSPC and not (error.errno == errno.ENXIO and path.is_fifo()):
                raise InputError(f"cannot write the request log {path}: {error.strerror}") from None
        if self._stream == 1:
            # So that it holds nothing but JSON. The address goes to standard error.
            os.dup2(2, 1)
        self.dropped = Counter(
            "tallgrass_request_log_dropped_lines", "Lines that the request log lost.", registry=None
        )
        self._waiting: SimpleQueue[CallRecord | None] = SimpleQueue()
        self._thread = Thread(target=self._keep_writing, name="request log", daemon=True)
        self._thread.start()

    def add(self, record: CallRecord) -> None:
        if self._waiting.qsize() < MOST_WAITING:
            self._waiting.put(record)
        else:
            self.dropped.inc()

    def close(self) -> None:
        """Write the lines that wait, unless the reader has stopped reading."""
        self._waiting.put(None)
        self._thread.join(_CLOSE_SECONDS)

    def _keep_writing(self) -> None:
        is_failing = False
        while record := self._waiting.get():
            try:
                _append(self._current_file(), _line(record))
                is_failing = False
            except OSError as error:
                self.dropped.inc()
                if not is_failing:
                    _log.warning(
                        "Dropping request log lines for %s: %s", self._path, error.strerror
                    )
                is_failing = True
        if self._file is not None:
            os.close(self._file)

    def _current_file(self) -> int:
        """The open file, opened anew once it has been rotated or deleted."""
        if self._file is not None:
            with suppress(FileNotFoundError):
                if self._stream or os.path.samestat(self._path.stat(), os.fstat(self._file)):
                    return self._file
            old, self._file = self._file, None
            os.close(old)
        # Without O_NONBLOCK, opening a named pipe would wait for its reader.
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
        self._file = os.open(self._path, flags, 0o640)
        os.set_blocking(self._file, True)
        return self._file


def _append(file: int, line: bytes) -> None:
    """Write a line. If the disk fills halfway, take that half back."""
    written = 0
    try:
        while written < len(line):
            written += os.write(file, line[written:])
    except OSError:
        if written:
            with suppress(OSError):
                os.ftruncate(file, os.lseek(file, -written, os.SEEK_CUR))
        raise


def _line(record: CallRecord) -> bytes:
    began = datetime.fromtimestamp(record.time_ns / 1e9, UTC)
    document = {
        "time": began.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "protocol": record.protocol,
        "method": record.method,
        "code": record.code.name,
        "duration_ms": round((record.end - record.start) / 1e6, 3),
        **record.fields,
    }
    # As ASCII, so that no id can end the line or steer a terminal.
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"
