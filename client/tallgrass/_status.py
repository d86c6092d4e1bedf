"""gRPC statuses to and from the exception tree."""

import re

from grpc import StatusCode

from tallgrass._address import Address
from tallgrass._errors import (
    DeadlineExceeded,
    InvalidRequest,
    ScorerError,
    TallgrassError,
    Unavailable,
    UnknownModel,
)

_ERRORS: dict[StatusCode, type[TallgrassError]] = {
    StatusCode.INVALID_ARGUMENT: InvalidRequest,
    StatusCode.NOT_FOUND: UnknownModel,
    StatusCode.UNAVAILABLE: Unavailable,
    StatusCode.DEADLINE_EXCEEDED: DeadlineExceeded,
}

_NO_CONNECTION = re.compile(r"failed to connect|resolv|DNS", re.IGNORECASE)
_CAUSES = {
    "refused": "connection refused",
    "resolv|dns": "the host name is unknown",
    "timed out|timeout": "the connection timed out",
    "ssl|tls|certificate": "the TLS handshake failed",
}


def status_of(error: Exception) -> StatusCode:
    codes = (code for code, kind in _ERRORS.items() if isinstance(error, kind))
    return next(codes, StatusCode.INTERNAL)


def error_of(code: StatusCode, details: str, address: Address, timeout: float) -> TallgrassError:
    if code is StatusCode.UNAVAILABLE and _NO_CONNECTION.search(details):
        causes = (text for words, text in _CAUSES.items() if re.search(words, details.lower()))
        cause = next(causes, "no gRPC server answers there")
        return Unavailable(
            f"no scorer at {address} ({cause}); check the address, or start `tallgrass serve`"
        )
    if code is StatusCode.DEADLINE_EXCEEDED:
        return DeadlineExceeded(
            f"the scorer at {address} did not answer within {timeout:g} s; raise the timeout"
        )
    if code is StatusCode.RESOURCE_EXHAUSTED:
        # gRPC has one status for a message that is too large and for a server that is too busy.
        return (InvalidRequest if "larger than max" in details else Unavailable)(details)
    if code is StatusCode.UNIMPLEMENTED:
        return ScorerError(f"the gRPC server at {address} is not a Tallgrass scorer")
    if code in _ERRORS:
        return _ERRORS[code](details)
    return ScorerError(f"the scorer at {address} failed with {code.name}: {details}")
