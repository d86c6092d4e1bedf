"""The exception tree to and from gRPC's and HTTP's statuses, for both ends of a call."""

from typing import NamedTuple

from grpc import StatusCode

from tallgrass.protocol.errors import (
    AccessDenied,
    BudgetSpent,
    DeadlineExceeded,
    InvalidRequest,
    Overloaded,
    TallgrassError,
    Unavailable,
    UnknownModel,
)

# In gRPC's trailers and HTTP's headers alike.
RETRY_AFTER_MS = "retry-after-ms"
# System One's JSON has no place for these fields of a request.
ID_HEADERS = {
    "run_id": "Tallgrass-Run-Id",
    "batch_id": "Tallgrass-Batch-Id",
    "request_id": "Tallgrass-Request-Id",
}
# What Cloudflare and its like answer when the server behind them does not.
PROXY_STATUSES = (*range(520, 528), 530, 598, 599)


class Status(NamedTuple):
    """One kind of error, with its statuses in gRPC and in HTTP."""

    error: type[TallgrassError]
    grpc: StatusCode
    # Our server gives the first, and other System One servers give the rest too.
    http: tuple[int, ...]


# A subclass stands before its base.
STATUSES = (
    Status(AccessDenied, StatusCode.UNAUTHENTICATED, (401, 403)),
    Status(InvalidRequest, StatusCode.INVALID_ARGUMENT, (422, 400, 413, 415)),
    Status(BudgetSpent, StatusCode.FAILED_PRECONDITION, (402,)),
    Status(UnknownModel, StatusCode.NOT_FOUND, (404,)),
    Status(Overloaded, StatusCode.RESOURCE_EXHAUSTED, (529, 429)),
    Status(Unavailable, StatusCode.UNAVAILABLE, (503, 502, *PROXY_STATUSES)),
    Status(DeadlineExceeded, StatusCode.DEADLINE_EXCEEDED, (504, 408)),
)
_INTERNAL = Status(TallgrassError, StatusCode.INTERNAL, (500,))


def status_of(error: BaseException) -> Status:
    return next((status for status in STATUSES if isinstance(error, status.error)), _INTERNAL)
