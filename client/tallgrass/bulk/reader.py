"""Reads a JSONL file of requests a line at a time, for `score`, `eval` and `loadtest`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tallgrass.protocol.content import as_object, check_content, parse_json, quote
from tallgrass.protocol.errors import InputError, InvalidRequest
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.request import Request
from tallgrass.system.files import UNDECODABLE, read_lines

_BESIDE_THE_REQUEST = ("id", "expected", "tags")
_MOST_LINES_SEEN = 1000
# With no request among so many lines, a file may be of another kind.
_MOST_BAD_AT_START = 20


@dataclass(frozen=True)
class RequestLine:
    """A line that is not blank. It has a request, or else an error that names the line.

    `id`, `expected` and `tags` are as given, and None where they are absent.
    """

    number: int
    request: Request | None = None
    error: InvalidRequest | None = None
    id: Any = None
    expected: Any = None
    tags: Any = None


def read_requests(path: Path) -> Iterator[RequestLine]:
    """The file's lines, in flat memory. `-` is standard input.

    Raises an InputError for a file that cannot be read, or is not JSONL at all.
    """
    return parse_lines(read_lines(path, LIMITS.max_request_bytes), path)


def parse_lines(lines: Iterable[str], path: Path) -> Iterator[RequestLine]:
    """As read_requests, for lines that read_lines has given."""
    texts = ((number, text) for number, text in enumerate(lines, 1) if not _is_blank(text))
    start: list[RequestLine] = []
    opening: list[str] = []
    for number, text in islice(texts, _MOST_BAD_AT_START):
        start.append(_parse(number, text))
        opening += [text.strip()] * (len(opening) < 2)
        if start[-1].request:
            break
    # The last item of an array can pass for a request.
    if start and (not start[-1].request or _opens_array(opening[0])):
        _check_is_jsonl(path, *opening)
    yield from start
    for number, text in texts:
        yield _parse(number, text)


def looks_like_jsonl(lines: Iterator[str]) -> tuple[bool, Iterator[str]]:
    """Whether a file has a request on each line, and not just one; and all of its lines again."""
    seen: list[str] = []
    found: list[set[str]] = []
    is_jsonl = False
    for text in islice(lines, _MOST_LINES_SEEN):
        seen.append(text)
        if not _is_blank(text):
            found.append(_keys(text))
            is_labelled = not found[0].isdisjoint(_BESIDE_THE_REQUEST)
            is_jsonl = is_labelled or (len(found) == 2 and "questions" in found[0] | found[1])
            if is_jsonl or len(found) == 2:
                break
    return is_jsonl, chain(seen, lines)


def _keys(text: str) -> set[str]:
    try:
        return set(as_object(parse_json(text, ""), ""))
    except InvalidRequest:
        return set()


def _is_blank(text: str) -> bool:
    # Of a line that was cut short, the rest is unknown.
    return not text.strip() and len(text) <= LIMITS.max_request_bytes


def _opens_array(text: str) -> bool:
    return text.startswith("[") and text.count("[") > text.count("]")


def _check_is_jsonl(path: Path, first: str, second: str = "") -> None:
    """Refuse a file of another kind, by its first two lines, where the first is no request."""
    goes_on = first.endswith(("{", "[", ",", ":")) and not second.startswith("{")
    if first.startswith("[") and not (first.endswith("]") and second.startswith("{")):
        found, cure = "is a JSON array", "Convert it with: jq -c '.[]'"
    elif first.startswith("{") and second and goes_on:
        found, cure = "has JSON that is spread over several lines", "Convert it with: jq -c ."
    elif not first.startswith("{") and (UNDECODABLE in first or "\0" in first):
        found, cure = "is not text", "If it is compressed, unpack it first"
    elif second and not first.startswith("{") and not second.startswith("{"):
        found, cure = f"starts with {quote(first)}", "Write each request as a JSON object"
    else:
        return
    raise InputError(f"{path} {found}, and JSONL has one whole request on each line. {cure}")


def _parse(number: int, text: str) -> RequestLine:
    beside: dict[str, Any] = {}
    try:
        if len(text.encode(errors="replace")) > LIMITS.max_request_bytes:
            raise InvalidRequest("it is over the limit of 2 MiB; shorten the state")
        if UNDECODABLE in text:
            raise InvalidRequest("it is not UTF-8 or UTF-16 text; save the file as UTF-8")
        document = as_object(_json(text), "a request")
        check_content([document.get("id")], "its id")
        beside = {name: document.pop(name, None) for name in _BESIDE_THE_REQUEST}
        return RequestLine(number, Request.from_json(document), **beside)
    except InvalidRequest as error:
        return RequestLine(number, error=InvalidRequest(f"line {number}: {error}"), **beside)


def _json(text: str) -> Any:
    try:
        return parse_json(text, "it")
    except InvalidRequest as error:
        # The parser counts lines from the start of this one.
        raise InvalidRequest(str(error).replace(": line 1 column ", ": column ")) from None
