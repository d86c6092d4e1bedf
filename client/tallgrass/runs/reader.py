"""Finds and reads run folders."""

import json
import os
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tallgrass.runs.records import (
    BATCH_BUDGET,
    FORMAT_VERSION,
    BadRun,
    Details,
    Line,
    Summary,
    convert,
)
from tallgrass.system.console import printable

RUN, DECISIONS, SUMMARY = "run.json", "decisions.jsonl", "summary.json"
LOCK, CRASH_LOG = ".lock", "crash.log"
# How much of the run's progress a scorer has been told, while there is more to tell.
REPORTED = ".reported.json"
CORE_FILES = (RUN, DECISIONS, SUMMARY, LOCK, CRASH_LOG, REPORTED)

_READ_BYTES = 2**18

_T = TypeVar("_T")


@dataclass(frozen=True)
class StoredRun:
    """A run folder, with its run.json and summary.json read. Its decisions are read on demand."""

    path: Path
    details: Details
    # None while the run goes on, and after a kill.
    summary: Summary | None

    @classmethod
    def read(cls, path: Path) -> "StoredRun":
        refuse_links(path, CORE_FILES)
        summary = None
        if (file := path / SUMMARY).exists():
            summary = Summary.parse(read_document(file), str(file))
        return cls(path, Details.parse(read_document(path / RUN), str(path / RUN)), summary)

    @property
    def outcome(self) -> str:
        return self.summary.outcome if self.summary else "interrupted"

    @property
    def is_at_batch_budget(self) -> bool:
        reason = (self.summary and self.summary.reason) or ""
        return self.outcome == "limit" and reason.startswith(BATCH_BUDGET)

    @property
    def was_cut_off(self) -> bool:
        """Whether it stopped for no end or limit of its own, and so waits to be resumed."""
        return self.outcome == "interrupted" or self.is_at_batch_budget

    def decisions(self) -> Iterator[Line]:
        file = self.path / DECISIONS
        lines = enumerate(whole_lines(file), 1)
        return (parse_line(raw, file, number) for number, (_, raw) in lines)

    def last_decision(self) -> Line | None:
        file = self.path / DECISIONS
        last = deque(enumerate(whole_lines(file), 1), maxlen=1)
        return next((parse_line(raw, file, number) for number, (_, raw) in last), None)


def find_runs(folders: Sequence[Path], may_be_empty: Collection[Path] = ()) -> list[StoredRun]:
    """The runs in and below these folders, each once. `may_be_empty` are resolved paths."""
    found: dict[Path, Path] = {}
    for folder in folders:
        if not folder.is_dir():
            problem = "is a file; name its run folder" if folder.exists() else "does not exist"
            raise BadRun(f"{folder} {problem}")
        paths = sorted(Path(path) for path, _, files in os.walk(folder) if RUN in files)
        if not paths and folder.resolve() not in may_be_empty:
            raise BadRun(f"{folder} holds no run: there is no {RUN} in or below it")
        found |= {path.resolve(): path for path in paths}
    return [StoredRun.read(path) for path in found.values()]


def read_log(file: Path, kind: type[_T]) -> Iterator[_T]:
    """The lines of one of a game's own logs, each as a type that the game defines."""
    for number, (_, raw) in enumerate(whole_lines(file), 1):
        source = line_name(file, number)
        yield convert(parse_object(raw, source), kind, source)


def parse_line(raw: bytes, file: Path, number: int) -> Line:
    """The decision in line `number` of a log."""
    source = line_name(file, number)
    return Line.parse(parse_object(raw, source), source)


def line_name(file: Path, number: int) -> str:
    return f"{file}, line {number},"


def whole_lines(file: Path, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """The offset and the bytes of each line of a log, less its line end. Every reader uses this.

    Blank lines are left out, and so is a last line that a kill cut short or that is being written.
    """
    try:
        log = file.open("rb", buffering=_READ_BYTES)
    except FileNotFoundError:
        raise BadRun(f"{file} is missing") from None
    with log:
        if not json.detect_encoding(log.read(4)).startswith("utf-8"):
            raise BadRun(f"{file} is not UTF-8 text; save it as that")
        offset = log.seek(start)
        for chunk in log:
            for line in chunk.splitlines(keepends=True) if b"\r" in chunk else (chunk,):
                raw = line.removeprefix(BOM_UTF8).strip()
                if raw and (line.endswith((b"\n", b"\r")) or not _is_cut_short(raw)):
                    yield offset, raw
                offset += len(line)


def refuse_links(folder: Path, names: Collection[str]) -> None:
    """Check that these entries of a run folder, if it has them, are plain files and folders.

    A folder may come from someone else: a link could lead out of it, and a pipe never ends.
    A name can be a pattern, such as `saves/*.json`. Whatever else a folder holds is the user's.
    """
    patterns = [name.casefold().partition("/") for name in names]
    for entry in list(os.scandir(folder)):
        # Some file systems ignore case.
        below = [rest for top, _, rest in patterns if fnmatchcase(entry.name.casefold(), top)]
        if any(below):
            _check_kind(entry, "folder")
            refuse_links(Path(entry), below)
        elif below:
            _check_kind(entry, "file")


def parse_object(
    raw: bytes, source: str, decode: Callable[[bytes], object] = msgspec.json.decode
) -> dict[str, Any]:
    try:
        if isinstance(value := decode(raw), dict):
            return value
        problem = "it holds no JSON object"
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        problem = str(error)
    raise BadRun(f"{source} is damaged: {problem}")


def _is_cut_short(raw: bytes) -> bool:
    """Whether it is only the start of a record, or the zeros that a power cut leaves.

    >>> [_is_cut_short(raw) for raw in (b'{"n":', b'{"n":1}', b'{"n":1} {"n":', b"a note")]
    [True, False, False, False]
    """
    try:
        json.JSONDecoder().raw_decode(raw.decode(errors="replace"))
    except (ValueError, RecursionError):
        return raw.startswith((b"{", b"\0"))
    return False


def _check_kind(entry: os.DirEntry[str], kind: str) -> None:
    if entry.is_symlink():
        raise BadRun(
            f"{printable(entry.path)} is a link, and no link in a run folder is followed; "
            f"delete it, or put the {kind} itself there"
        )
    if not (entry.is_dir() if kind == "folder" else entry.is_file()):
        raise BadRun(f"{printable(entry.path)} is no plain {kind}; move it out of the run folder")


def read_document(file: Path) -> dict[str, Any]:
    """A JSON file that Tallgrass wrote, in a version that this release reads."""
    # json takes UTF-16 and byte-order marks too.
    document = parse_object(file.read_bytes(), str(file), json.loads)
    version = document.get("format_version")
    if not isinstance(version, int):
        raise BadRun(f"{file} is not from Tallgrass: it has no format_version")
    if version > FORMAT_VERSION:
        raise BadRun(
            f"{file} has format version {version}, and this release reads {FORMAT_VERSION}; "
            "upgrade Tallgrass"
        )
    return document
