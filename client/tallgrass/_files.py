"""Reading the files that users write, however their editor saved them."""

import json
import sys
from pathlib import Path

from tallgrass._content import parse_json
from tallgrass._errors import InputError, InvalidRequest
from tallgrass._info import LIMITS
from tallgrass._request import Request, check_size
from tallgrass._system_one import request_from_json

# The largest request, saved as UTF-32 with a byte-order mark.
_MAX_FILE_BYTES = 4 * LIMITS.max_request_bytes + 4


def read_text(path: Path) -> str:
    """Read UTF-8, -16 or -32, with or without a BOM, with any line ends. `-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            raw = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > _MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of 2 MiB")
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 or UTF-16 text (byte {error.start:,}); save it as UTF-8"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_request(path: Path) -> Request:
    """Read a request written as System One JSON."""
    text = read_text(path)
    try:
        check_size(len(text.encode()))
        if not text.strip():
            raise InvalidRequest("the file is empty")
        return request_from_json(parse_json(text, "the file"))
    except InvalidRequest as error:
        raise InvalidRequest(f"{path}: {error}") from None
