"""Reads a walkthrough's folder, and says where it is wrong."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterable
from dataclasses import MISSING, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from unicodedata import normalize

from tallgrass_walkthrough.schema import (
    FORMAT_VERSION,
    Chapter,
    Done,
    Source,
    Step,
    Walkthrough,
    WalkthroughError,
    Words,
)

BUILT_IN = Path(__file__).parent / "english"
EVENTS = "events.toml"
_STEP = re.compile(r"\s*\[\[\s*step\s*]]")
_FLAGS = 2048
_KINDS: dict[object, str] = {str: "text", int: "a whole number above 0", bool: "true or false"}


def load(folder: Path = BUILT_IN) -> Walkthrough:
    """Read a folder's chapters, in the order of their files' names, and the built-in events."""
    if not folder.is_dir():
        raise WalkthroughError(f"{folder} is no folder of a walkthrough")
    files = sorted(
        (f for f in folder.iterdir() if f.suffix.lower() == ".toml" and not f.name.startswith(".")),
        key=lambda file: [int(p) if p.isdecimal() else p for p in re.split(r"(\d+)", file.name)],
    )
    documents = {file: _read(file) for file in files if file.name.lower() != EVENTS}
    if not documents:
        raise WalkthroughError(f"{folder} holds no chapter: there is no .toml file in it")
    events: dict[str, int] = {}
    for file in dict.fromkeys([BUILT_IN / EVENTS, *(f for f in files if f not in documents)]):
        events |= _events(*_read(file))
    chapters = tuple(_chapter(*document) for document in documents.values())
    said = json.dumps([events, *(table for table, _ in documents.values())], sort_keys=True)
    return Walkthrough(chapters, events, hashlib.sha256(said.encode()).hexdigest()[:16])


def suggest(word: str, known: Iterable[str]) -> str:
    by_fold = {name.casefold(): name for name in sorted(known)}
    close = get_close_matches(word.casefold(), by_fold, n=1)
    return f"; did you mean {by_fold[close[0]]!r}?" if close else ""


def _read(file: Path) -> tuple[dict[str, Any], Source]:
    try:
        raw = file.read_bytes()
        text = raw.decode("utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except OSError as error:
        raise WalkthroughError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise WalkthroughError(f"{file}:{line}: this is not UTF-8; save the file as that") from None
    lines = tuple(normalize("NFC", text).replace("\xa0", " ").splitlines())
    try:
        return tomllib.loads("\n".join(lines)), Source(file, 1, lines)
    except tomllib.TOMLDecodeError as error:
        where = re.search(r" \(at (?:line (\d+)|end).*", message := str(error))
        line_number = (where and where[1]) or len(lines)
        problem = message[: where.start()] if where else message
        raise WalkthroughError(f"{file}:{line_number}: {problem}") from None


def _events(table: dict[str, Any], source: Source) -> dict[str, int]:
    for name, number in table.items():
        if type(number) is not int or not 0 <= number < _FLAGS:
            raise WalkthroughError(f"{source.of(name)}: an event is a number under {_FLAGS}")
    return table


def _chapter(table: dict[str, Any], whole: Source) -> Chapter:
    table = dict(table)
    if (version := table.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise WalkthroughError(
            f"{whole.of('format_version')}: this release reads format_version = 1 to "
            f"{FORMAT_VERSION}, and the file has {'none' if version is None else repr(version)}"
        )
    starts = [number for number, line in enumerate(whole.lines) if _STEP.match(line)]
    tables = table.pop("step", None)
    head = _values(Chapter, table, whole, given={"source", "steps"})
    if not isinstance(tables, list) or not starts or len(tables) != len(starts):
        raise WalkthroughError(f"{whole.of('step')}: a chapter needs steps, each under [[step]]")
    steps = []
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True)):
        source = Source(whole.file, start + 1, whole.lines[start:end])
        values = _values(Step, tables[number], source, given={"id", "source"})
        steps.append(Step(f"{whole.file.stem} {number + 1}", source, **values))
    return Chapter(whole, steps=tuple(steps), **head)


def _values(record: Any, table: dict[str, Any], source: Source, given: set[str]) -> dict[str, Any]:
    known = {field.name: field for field in fields(record) if field.name not in given}
    for key in table:
        if key not in known:
            raise WalkthroughError(f"{source.of(key)}: unknown key {key!r}{suggest(key, known)}")
    for key, field in known.items():
        if field.default is MISSING and not table.get(key):
            raise WalkthroughError(f"{source.of(key)}: {key} is missing")
    return {key: _value(known[key].type, key, value, source) for key, value in table.items()}


def _value(kind: object, key: str, value: Any, source: Source) -> Any:
    if kind is Done and isinstance(value, dict):
        return Done(**_values(Done, value, source, set()))
    if kind == Words:
        words = value if isinstance(value, list) else [value]
        if all(isinstance(word, str) for word in words):
            return tuple(word.strip() for word in words)
    elif type(value) is kind and not (kind is int and value < 1):
        return value.strip() if isinstance(value, str) else value
    wanted = 'a table, such as { item = "HM01" }' if kind is Done else "text, or a list of it"
    raise WalkthroughError(f"{source.of(key)}: {key} takes {_KINDS.get(kind, wanted)}")
