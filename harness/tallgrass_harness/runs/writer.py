"""Writes a run folder. Only one process at a time can."""

import secrets
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import BinaryIO

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from tallgrass import InputError
from tallgrass.runs.reader import (
    CORE_FILES,
    CRASH_LOG,
    DECISIONS,
    LOCK,
    RUN,
    SUMMARY,
    StoredRun,
    line_name,
    parse_object,
    whole_lines,
)
from tallgrass.runs.records import FORMAT_VERSION, BadRun, Details, Line, Summary, convert
from tallgrass.system.files import atomic_write
from tallgrass_harness.game import Effect
from tallgrass_harness.runs.documents import Json, encode, with_own


class _Numbered(msgspec.Struct):
    """What the lines of every log have: the number of their decision."""

    n: int


class Busy(BadRun):
    """Another process holds a folder's lock."""


def take_lock(folder: Path) -> BaseFileLock:
    """Lock a folder until the lock is released, or this process dies."""
    if (file := folder / LOCK).exists() and (found := file.stat()).st_size and found.st_nlink > 1:
        # Some versions of filelock would empty it.
        raise BadRun(f"{file} is a hard link to a file that is no lock; delete it")
    lock = FileLock(file, thread_local=False)
    try:
        # The viewer takes it for an instant, to see whether the run is being played.
        lock.acquire(timeout=1)
    except Timeout:
        raise Busy(f"{folder} is being played by another process") from None
    return lock


class RunWriter:
    """Holds a run folder's lock until `close`, or until its process dies, and writes its files."""

    def __init__(self, path: Path, run_id: str, game_logs: Sequence[str] = ()) -> None:
        """`game_logs` names the game's own files that have a line for each decision."""
        self.path, self.run_id, self._game_logs = path, run_id, game_logs
        self._logs: dict[str, BinaryIO] = {}
        # A run that is refused is left with no new file.
        self._keeps_lock_file = (path / LOCK).exists()
        self._lock = take_lock(path)

    @classmethod
    def create(
        cls, parent: Path, game: str, seed: int, game_logs: Sequence[str] = ()
    ) -> "RunWriter":
        run_id = f"{game}-{datetime.now(UTC):%Y%m%d-%H%M%S}-seed{seed}-{secrets.token_hex(4)}"
        (parent / run_id).mkdir(parents=True)
        (parent / run_id / DECISIONS).touch()
        return cls(parent / run_id, run_id, game_logs)

    def write_details(self, fields: Json) -> Details:
        details = Details.parse(self._document(fields), str(self.path / RUN))
        self._replace({RUN: [encode(details.json)]})
        return details

    def write_summary(self, fields: Json) -> Summary:
        summary = Summary.parse(self._document(fields), str(self.path / SUMMARY))
        self._replace({SUMMARY: [encode(summary.json)]})
        return summary

    def continue_from(self, run: StoredRun, decisions: int, fields: Json) -> Details:
        """Hold this many decisions of a run, this one or another, with new details and no summary.

        The logs are written anew, since the old ones may share their bytes with a hard link.
        """
        details = Details.parse(self._document(fields), str(self.path / RUN))
        names = [DECISIONS, *(name for name in self._game_logs if (run.path / name).exists())]
        logs = {name: list(_lines_up_to(run.path / name, decisions)) for name in names}
        self._replace({**logs, RUN: [encode(details.json)]})
        (self.path / SUMMARY).unlink(missing_ok=True)
        return details

    def append_decision(self, fields: Json, effect: Effect) -> Line:
        """Log a decision. Its line goes last: where that stands, so does all that belongs to it."""
        own = {"result": effect.result, **effect.checks}
        line = Line.parse(with_own(fields, own), line_name(self.path / DECISIONS, fields["n"]))
        self.write_files(effect.files)
        for name, record in effect.logs.items():
            if name not in self._game_logs:
                raise InputError(f"the game writes a log {name!r} that its plug-in does not name")
            self._append(name, {"n": line.n, **record})
        self._append(DECISIONS, line.json)
        return line

    def write_files(self, files: Mapping[str, bytes]) -> None:
        """Write the game's own files, by their paths in the folder."""
        for name in files:
            path = PurePath(name)
            if path.is_absolute() or ".." in path.parts or str(path).casefold() in CORE_FILES:
                raise InputError(f"the game may not write {name!r}: name a new file in its folder")
            if link := next((p for p in path.parents[:-1] if (self.path / p).is_symlink()), None):
                raise BadRun(f"{self.path / link} is a link, and none in a run folder is followed")
        self._replace({name: [content] for name, content in files.items()})

    def write_crash_log(self, text: str) -> None:
        self._replace({CRASH_LOG: [text.encode(errors="replace")]})

    def close(self) -> None:
        for log in self._logs.values():
            log.close()
        if not self._keeps_lock_file:
            (self.path / LOCK).unlink(missing_ok=True)
        self._lock.release()

    def _document(self, fields: Json) -> Json:
        return {"format_version": FORMAT_VERSION, "run_id": self.run_id, **fields}

    def _append(self, name: str, record: Json) -> None:
        """Each line is in the file when this returns, so a kill can cut only the last one."""
        if name not in self._logs:
            self._logs[name] = (self.path / name).open("ab")
        self._logs[name].write(msgspec.json.encode(record) + b"\n")
        self._logs[name].flush()

    def _replace(self, files: Mapping[str, Iterable[bytes]]) -> None:
        """No file is replaced until all are written. Then they are, in their order."""
        with ExitStack() as stack:
            for name, parts in reversed(list(files.items())):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                file = stack.enter_context(atomic_write(self.path / name))
                file.writelines(parts)
                file.flush()
        self._keeps_lock_file |= bool(files)


def _lines_up_to(log: Path, decisions: int) -> Iterator[bytes]:
    for number, (_, raw) in enumerate(whole_lines(log), 1):
        source = line_name(log, number)
        n = convert(parse_object(raw, source), _Numbered, source).n
        if log.name == DECISIONS and n != number:
            raise BadRun(f"{log} is damaged: line {number} holds decision {n}")
        if n <= decisions:
            yield raw + b"\n"


def check_writable(parent: Path) -> None:
    """Refuse a folder in which no run can be made, before a scorer is started."""
    existing = next(folder for folder in (parent, *parent.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"cannot write runs to {parent}: {error.strerror}; pick another folder with --out"
        ) from None
