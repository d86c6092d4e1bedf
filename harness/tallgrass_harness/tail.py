"""Reads a log that another process may still be writing, or may cut back as it resumes."""

from collections.abc import Iterator
from pathlib import Path

_LAST_BYTES = 256 * 1024


class Tail:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._end, self._last = 0, b""

    def is_rewritten(self) -> bool:
        """Whether what has been read is no longer what the file holds."""
        return self.at(self._end - len(self._last)) != self._last if self._last else False

    def new_lines(self) -> Iterator[tuple[int, bytes]]:
        """Each whole line and its offset. One counts as read once the next is asked for."""
        with self.file.open("rb") as lines:
            lines.seek(self._end)
            for line in lines:
                if not line.endswith(b"\n"):
                    return
                if line.strip():
                    yield self._end, line
                self._end, self._last = self._end + len(line), line

    def at(self, offset: int) -> bytes:
        with self.file.open("rb") as lines:
            lines.seek(offset)
            return lines.readline()


def last_lines(file: Path) -> list[bytes]:
    """A few whole ones, the newest first, however long the file is."""
    with file.open("rb") as log:
        start = log.seek(max(0, file.stat().st_size - _LAST_BYTES))
        lines = log.read().split(b"\n")[bool(start) : -1]
    return [line for line in reversed(lines) if line.strip()]
