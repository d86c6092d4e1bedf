"""What a caller is told of an error, on either port."""

import logging
import math

from grpc import StatusCode

from tallgrass.protocol.errors import Overloaded, TallgrassError
from tallgrass.protocol.status import RETRY_AFTER_MS, status_of
from tallgrass_server.monitoring.call_record import note_error

# gRPC's status travels in the headers, which clients cap at 8 KiB once percent-encoded.
_LONGEST = 600

_log = logging.getLogger(__name__)


def explain(error: Exception) -> tuple[str, dict[str, str]]:
    """The message, and the headers that go with it. A fault of our own is also logged."""
    note_error(error)
    if status_of(error).grpc is StatusCode.INTERNAL:
        _log.error("A request failed: %s", error, exc_info=not isinstance(error, TallgrassError))
    message = str(error)[:_LONGEST].encode(errors="replace").decode()
    if isinstance(error, Overloaded):
        return message, {RETRY_AFTER_MS: str(math.ceil(error.retry_after * 1000))}
    return message, {}
