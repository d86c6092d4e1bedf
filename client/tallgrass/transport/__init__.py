"""One try at a call, by gRPC or by System One's HTTP. Retries are the clients' job."""

from typing import Protocol

from tallgrass.cost.statement import Query, Statement
from tallgrass.protocol.info import Info
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.reply import Reply
from tallgrass.protocol.request import Request
from tallgrass.protocol.server_status import ServerStatus
from tallgrass.transport.credentials import Credentials
from tallgrass.transport.over_grpc import GrpcTransport

# Seconds allowed for one call, its retries included.
DEFAULT_TIMEOUT = 120.0


class Transport(Protocol):
    """A connection to a scorer, for blocking code or for one event loop, never both."""

    def score(self, request: Request, seconds: float) -> Reply: ...

    def info(self, seconds: float) -> Info: ...

    def costs(self, query: Query, seconds: float) -> Statement: ...

    def ledger(self, seconds: float) -> bytes: ...

    def status(self, seconds: float) -> ServerStatus: ...

    def report(self, progress: ProgressReport, seconds: float) -> None: ...

    def close(self) -> None: ...

    async def score_async(self, request: Request, seconds: float) -> Reply: ...

    async def info_async(self, seconds: float) -> Info: ...

    async def close_async(self) -> None: ...


def connect(address: str, credentials: Credentials, timeout: float) -> Transport:
    """The transport for an address. Nothing is sent yet; `timeout` is for error messages."""
    if address.strip().lower().startswith(("http://", "https://")):
        # httpx takes as long to import as all the rest.
        from tallgrass.transport.over_http import HttpTransport

        return HttpTransport(address, credentials, timeout)
    return GrpcTransport(address, credentials, timeout)
