"""A line of bulk scoring's output, and the reading of an output that is to be resumed."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tallgrass.bulk.reader import RequestLine
from tallgrass.protocol.content import compact
from tallgrass.protocol.errors import InputError, TallgrassError
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.reply import Cost, Reply, Usage
from tallgrass.protocol.status import status_of
from tallgrass.protocol.system_one import reply_to_json
from tallgrass.system.files import read_lines

# A reply repeats the request's names and levels, and adds a number to each.
_LONGEST_LINE = 8 * LIMITS.max_request_bytes
_START = '{"line":'
# Some programs take the first three for line ends. A scorer's words can hold the rest.
_ESCAPED = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
_NOT_ASCII = re.compile("[^\0-\x7f]")


class Asked(Struct, frozen=True):
    """What a result answers: a hash of the line's id and content, the model, and the orders."""

    request: str
    model: str
    orders: int


class Failure(Struct, frozen=True):
    """Why a line has no answer. The code is a gRPC status, as in the scorer's own errors."""

    code: str
    message: str


class _Fields(Struct, frozen=True):
    line: int
    id: Any
    asked: Asked | None = None
    error: Failure | None = None
    model: str = ""
    usage: Usage = Usage()
    cost: Cost | None = None
    answers: dict[str, Any] | None = None


@dataclass(frozen=True)
class Result:
    """One line's answers or error: the JSON as it is written, and its fields as checked."""

    document: dict[str, Any]
    fields: _Fields
    is_stored: bool = False

    def moved_to(self, line: RequestLine) -> "Result":
        """The same result, under the number that its line has now."""
        return _checked(self.document | {"line": line.number, "id": line.id}, is_stored=True)

    def text(self, *, ascii_only: bool = False) -> str:
        escaped = _NOT_ASCII if ascii_only else _ESCAPED
        return escaped.sub(lambda found: json.dumps(found[0])[1:-1], compact(self.document)) + "\n"


def hash_of(line: RequestLine) -> str:
    """A hash of a line's id, state and questions, however the file spells them."""
    document = line.request.to_json() if line.request else {}
    content = compact([line.id, document.get("state"), document.get("questions")])
    return hashlib.blake2b(content.encode(), digest_size=8).hexdigest()


def result_of(line: RequestLine, outcome: Reply | TallgrassError, asked: Asked | None) -> Result:
    document = {"line": line.number, "id": line.id}
    if isinstance(outcome, Reply):
        document |= reply_to_json(outcome)
    else:
        document["error"] = {"code": status_of(outcome).grpc.name, "message": str(outcome)}
    return _checked(document | ({"asked": msgspec.to_builtins(asked)} if asked else {}))


def read_results(path: Path) -> Iterator[Result]:
    """The results in an output, without a last line that a kill cut short."""
    broken = 0
    for number, line in enumerate(read_lines(path, _LONGEST_LINE), 1):
        # A power cut can leave zeros at a file's end.
        if not (text := line.rstrip("\0").strip()):
            continue
        if broken:
            raise _foreign(path, broken)
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            if not _START.startswith(text[: len(_START)]):
                raise _foreign(path, number) from None
            broken = number
            continue
        try:
            # Its bytes must be text, and its numbers finite, to be written again.
            compact(document).encode()
            result = _checked(document, is_stored=True)
        except ValueError:
            raise _foreign(path, number) from None
        yield result


def _checked(document: Any, *, is_stored: bool = False) -> Result:
    try:
        fields = msgspec.convert(document, _Fields)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None
    if not (fields.error or (fields.answers and fields.asked)):
        raise ValueError("it has neither answers nor an error")
    return Result(document, fields, is_stored)


def _foreign(path: Path, number: int) -> InputError:
    return InputError(
        f"line {number:,} of {path} is no result of `tallgrass score`, so the file is left as it "
        "is. Name another with --out; or, if only that line is damaged, delete the line"
    )
