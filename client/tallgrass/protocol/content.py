"""What a model can read: text, or JSON that is finite, valid Unicode and not too deep."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from tallgrass.protocol.errors import InvalidRequest
from tallgrass.protocol.info import LIMITS

Content = str | dict[str, Any] | list[Any]

_TOO_DEEP = f"is nested more than {LIMITS.max_json_depth} levels deep"
# 2 MiB can hold a million arrays, which take seconds and 100 MB to parse and fit no prompt.
MOST_JSON_PARTS = 2**18
# The end is optional, or a string that lacks one would be scanned again from each quote in it.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_COMPACT = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":")
)


def compact(value: object) -> str:
    """JSON with no spaces, keys in their own order and non-ASCII text kept.

    >>> compact({"b": "é", "a": [1, None]})
    '{"b":"é","a":[1,null]}'
    """
    return _COMPACT.encode(value)


def quote(value: object) -> str:
    """A value for an error message, short enough to fit in a gRPC status."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def check_distinct(names: Iterable[str], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InvalidRequest(f"duplicate {what} {quote(name)}: each must appear only once")


def check_name(name: object, what: str) -> None:
    if not isinstance(name, str) or not name:
        raise InvalidRequest(f"{what} must be a string that is not empty, not {quote(name)}")
    if not name.isascii():
        _check_value(name, what, 0)


def check_content(value: object, what: str, *, optional: bool = False) -> None:
    if value is None and optional:
        return
    if not isinstance(value, str | dict | list):
        found = "it is missing" if value is None else f"got {quote(value)}"
        raise InvalidRequest(f"{what} must be a string, an object or an array; {found}")
    _check_value(value, what, 0)


def _check_value(value: Any, what: str, depth: int) -> None:
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError as error:
            code = ord(value[error.start])
            raise InvalidRequest(f"{what} holds invalid Unicode: a lone U+{code:04X}") from None
    elif isinstance(value, (dict, list, tuple)):
        if depth == LIMITS.max_json_depth:
            raise InvalidRequest(f"{what} {_TOO_DEEP}")
        # Most of a request is ASCII text, which needs no closer look.
        if isinstance(value, dict):
            for key in value:
                if not (type(key) is str and key.isascii()):
                    if not isinstance(key, str):
                        raise InvalidRequest(f"{what} has a key that is no string: {quote(key)}")
                    _check_value(key, what, depth)
            value = value.values()
        for item in value:
            if not (type(item) is str and item.isascii()):
                _check_value(item, what, depth + 1)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise InvalidRequest(f"{what} holds {json.dumps(value)}; numbers must be finite")
    elif value is not None and not isinstance(value, int):
        raise InvalidRequest(f"{what} holds a {type(value).__name__}, which is not JSON")


def check_json_parts(text: str, what: str) -> None:
    """Refuse JSON of too many parts, without parsing it."""

    def is_over(text: str) -> bool:
        return sum(map(text.count, "[{,")) > MOST_JSON_PARTS

    if len(text) > MOST_JSON_PARTS and is_over(text) and is_over(_STRING.sub("", text)):
        raise InvalidRequest(
            f"{what} has over {MOST_JSON_PARTS:,} JSON values, far more than fit in a prompt; "
            "prompts are never truncated, so shorten the state or the questions"
        )


def parse_json(text: str | bytes, what: str) -> Any:
    """Parse JSON, refusing duplicate keys, which json.loads would drop without a word."""

    def to_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            check_distinct((key for key, _ in pairs), "key")
        return result

    if isinstance(text, bytes):
        try:
            text = text.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InvalidRequest(f"{what} is not UTF-8 (byte {error.start:,})") from None
    check_json_parts(text, what)
    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        # Far quicker. What is written back as it came has lost no key.
        if msgspec.json.encode(value := msgspec.json.decode(text)).decode() == text:
            return value
    try:
        return json.loads(text, object_pairs_hook=to_dict)
    except RecursionError:
        raise InvalidRequest(f"{what} {_TOO_DEEP}") from None
    except InvalidRequest as error:
        raise InvalidRequest(f"{what} has a {error}") from None
    except ValueError as error:
        raise InvalidRequest(f"{what} is not valid JSON: {error}") from None


def as_object(document: object, what: str) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise InvalidRequest(f"{what} must be a JSON object, not {quote(document)}")
    return document


def known_fields(document: object, what: str, known: tuple[str, ...]) -> dict[str, Any]:
    """A JSON object's fields, with None for those that it lacks. An unknown one must be null."""
    given = as_object(document, what)
    for key, value in given.items():
        if key not in known and value is not None:
            raise InvalidRequest(f"unknown field {quote(key)}; {what} has {', '.join(known)}")
    return {key: given.get(key) for key in known}
