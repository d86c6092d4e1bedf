"""One try at a call, by gRPC or by System One's HTTP. Retries are the clients' job."""

from typing import Protocol

from tallgrass._cost.statement import Query, Statement
from tallgrass._info import Info
from tallgrass._progress import ProgressReport
from tallgrass._reply import Reply
from tallgrass._request import Request
from tallgrass._transport.credentials import Credentials
from tallgrass._transport.over_grpc import GrpcTransport


class Transport(Protocol):
    """One is used by blocking code or by one event loop, never both."""

    def score(self, request: Request, seconds: float) -> Reply: ...

    def info(self, seconds: float) -> Info: ...

    def costs(self, query: Query, seconds: float) -> Statement: ...

    def report(self, progress: ProgressReport, seconds: float) -> None: ...

    def close(self) -> None: ...

    async def score_async(self, request: Request, seconds: float) -> Reply: ...

    async def info_async(self, seconds: float) -> Info: ...

    async def close_async(self) -> None: ...


def connect(address: str, credentials: Credentials, timeout: float) -> Transport:
    """Nothing is sent yet. `timeout` is the whole call's, for its error message."""
    if address.strip().lower().startswith(("http://", "https://")):
        # httpx takes as long to import as all the rest.
        from tallgrass._transport.over_http import HttpTransport

        return HttpTransport(address, credentials, timeout)
    return GrpcTransport(address, credentials, timeout)
