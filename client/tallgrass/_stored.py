"""Finds and reads run folders. docs/runs.md defines the format, which every release must open."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallgrass._errors import InputError

FORMAT_VERSION = 1
RUN, DECISIONS, SUMMARY = "run.json", "decisions.jsonl", "summary.json"
# Of Gold.
BUTTONS = "buttons.jsonl"

_READ_BYTES = 2**18

Line = dict[str, Any]


class BadRun(InputError):
    """One folder cannot be used. It says nothing of the others."""


@dataclass(frozen=True)
class StoredRun:
    path: Path
    details: dict[str, Any]
    # None while the run goes on, and after a kill.
    summary: dict[str, Any] | None

    @classmethod
    def read(cls, path: Path) -> "StoredRun":
        summary = _document(path / SUMMARY) if (path / SUMMARY).exists() else None
        if summary is not None and "outcome" not in summary:
            raise BadRun(f"{path / SUMMARY} is damaged: it has no outcome")
        return cls(path, _document(path / RUN), summary)

    @property
    def outcome(self) -> str:
        return "interrupted" if self.summary is None else str(self.summary["outcome"])

    @property
    def setups(self) -> list[dict[str, Any]]:
        """The scorer, settings and versions with which it began, and then was resumed."""
        return [self.details, *self.details.get("resumes", [])]

    def setup_at(self, decision: int) -> dict[str, Any]:
        """The one under which this decision was made."""
        return [setup for setup in self.setups if setup.get("after", 0) < decision][-1]

    def decisions(self) -> Iterator[Line]:
        return (line for line, _ in read_log(self.path / DECISIONS))

    def outlines(self) -> Iterator[Line]:
        """The decisions, perhaps without all from `request` to `taken`, which is most to parse."""
        file = self.path / DECISIONS
        for number, raw, _ in _whole_lines(file):
            start, end = raw.find(b',"request":'), raw.rfind(b',"taken":')
            yield _object(raw[:start] + raw[end:] if 0 < start < end else raw, file, number)

    def last_decision(self) -> Line | None:
        file = self.path / DECISIONS
        last = deque(_whole_lines(file), maxlen=1)
        return next((_object(raw, file, number) for number, raw, _ in last), None)

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Around code that reads fields, so that a missing or wrong one names its folder."""
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise BadRun(f"{self.path} is damaged: the field {error} is missing") from None
        except (TypeError, ValueError, AttributeError) as error:
            raise BadRun(f"{self.path} is damaged: a field is wrong ({error})") from None


def find_runs(folders: Sequence[Path]) -> list[StoredRun]:
    """The runs in and below these folders, each once."""
    found: dict[Path, Path] = {}
    for folder in folders:
        if not folder.is_dir():
            problem = "is a file; name its run folder" if folder.exists() else "does not exist"
            raise BadRun(f"{folder} {problem}")
        paths = [file.parent for file in sorted(folder.rglob(RUN))]
        if not paths:
            raise BadRun(f"{folder} holds no run: there is no {RUN} in or below it")
        found |= {path.resolve(): path for path in paths}
    return [StoredRun.read(path) for path in found.values()]


def read_log(file: Path) -> Iterator[tuple[Line, int]]:
    """Each record, and the offset of its end. A last line that a kill cut short is none."""
    return ((_object(raw, file, number), end) for number, raw, end in _whole_lines(file))


def _whole_lines(file: Path) -> Iterator[tuple[int, bytes, int]]:
    """The number, the bytes and the end of each."""
    end = 0
    with file.open("rb", buffering=_READ_BYTES) as lines:
        for number, raw in enumerate(lines, 1):
            end += len(raw)
            if raw.endswith(b"\n") and not raw.isspace():
                yield number, raw, end


def _document(file: Path) -> dict[str, Any]:
    document = _object(file.read_bytes(), file)
    version = document.get("format_version")
    if not isinstance(version, int):
        raise BadRun(f"{file} is not from Tallgrass: it has no format_version")
    if version > FORMAT_VERSION:
        raise BadRun(
            f"{file} has format version {version}, and this release reads {FORMAT_VERSION}; "
            "upgrade Tallgrass"
        )
    return document


def _object(raw: bytes, file: Path, line: int | None = None) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(raw), dict):
            return value
        problem = "it holds no JSON object"
    except ValueError as error:
        problem = str(error)
    raise BadRun(f"{file}{f', line {line},' if line else ''} is damaged: {problem}")
