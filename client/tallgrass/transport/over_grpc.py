"""Calls by gRPC."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import grpc
from grpc import StatusCode

from tallgrass.cost.statement import Query, Statement
from tallgrass.cost.wire import decode_statement, encode_query
from tallgrass.monitoring.client_span import trace_headers
from tallgrass.protocol import wire
from tallgrass.protocol.address import Address
from tallgrass.protocol.errors import (
    InvalidRequest,
    Overloaded,
    ScorerError,
    TallgrassError,
    Unavailable,
    Unreached,
)
from tallgrass.protocol.info import Info
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.reply import Reply
from tallgrass.protocol.request import Request, check_size
from tallgrass.protocol.server_status import ServerStatus
from tallgrass.protocol.status import PROXY_STATUSES, RETRY_AFTER_MS, STATUSES
from tallgrass.transport import failures
from tallgrass.transport.credentials import Credentials
from tallgrass.transport.proxy import find_proxy, unused_by_grpc
from tallgrass.v1 import scorer_pb2 as pb
from tallgrass.v1.scorer_pb2_grpc import ScorerServiceStub

# During a call, a connection that has gone silent is given up after twice this.
PING_MS = 10_000
_KEEP_ALIVE = [
    ("grpc.keepalive_time_ms", PING_MS),
    ("grpc.keepalive_timeout_ms", PING_MS),
    ("grpc.http2.ping_timeout_ms", PING_MS),
    ("grpc.http2.max_pings_without_data", 0),
]
# A statement can have a row for each of a million runs.
_LARGE_REPLIES = [("grpc.max_receive_message_length", 2**30)]
_NO_CONNECTION = re.compile(r"failed to connect|resolv|DNS", re.IGNORECASE)
_OVER_TLS = re.compile(r"ssl|tls|certificate|peer name|hostname verification", re.IGNORECASE)
_HTTP_STATUS = re.compile(r"http2 header with status: (\d+)")
_LOST = re.compile(
    r"socket closed|connection reset|ping timeout|keepalive|broken pipe|goaway|recvmsg",
    re.IGNORECASE,
)


class GrpcTransport:
    """A connection to a Tallgrass server, by gRPC."""

    def __init__(self, address: str, credentials: Credentials, timeout: float) -> None:
        self._address, self._key, self._timeout = (
            Address.parse(address),
            credentials.api_key,
            timeout,
        )
        self._trusted = credentials.trusted() if self._address.tls else None
        headers = credentials.headers(self._address.host, tls=self._address.tls)
        self._metadata = tuple(headers.items())
        proxy = find_proxy(str(self._address))
        # gRPC can use no other kind, and goes straight to the scorer.
        self._proxy = proxy if proxy and proxy.scheme == "http" else None
        self._channel: Any = None
        self._owner = 0
        self._connecting = threading.Lock()

    def score(self, request: Request, seconds: float) -> Reply:
        with self._translating():
            message = self._call(grpc, "ScoreOptions", _encode(request), seconds)
        return wire.decode_reply(message, request)

    def info(self, seconds: float) -> Info:
        with self._translating():
            return wire.decode_info(self._call(grpc, "GetInfo", pb.GetInfoRequest(), seconds))

    def costs(self, query: Query, seconds: float) -> Statement:
        with self._translating(failures.no_accounts(self._address)):
            return decode_statement(self._call(grpc, "GetCosts", encode_query(query), seconds))

    def ledger(self, seconds: float) -> bytes:
        with self._translating(failures.too_old(self._address)):
            return bytes(self._call(grpc, "GetLedger", pb.GetLedgerRequest(), seconds).file)

    def status(self, seconds: float) -> ServerStatus:
        with self._translating(failures.too_old(self._address)):
            return wire.decode_status(self._call(grpc, "GetStatus", pb.GetStatusRequest(), seconds))

    def report(self, progress: ProgressReport, seconds: float) -> None:
        message = pb.ReportProgressRequest(**asdict(progress))
        with self._translating(failures.no_accounts(self._address)):
            self._call(grpc, "ReportProgress", message, seconds)

    def close(self) -> None:
        if self._owner == os.getpid():
            self._channel.close()

    async def score_async(self, request: Request, seconds: float) -> Reply:
        with self._translating():
            message = await self._call(grpc.aio, "ScoreOptions", _encode(request), seconds)
        return wire.decode_reply(message, request)

    async def info_async(self, seconds: float) -> Info:
        with self._translating():
            message = await self._call(grpc.aio, "GetInfo", pb.GetInfoRequest(), seconds)
        return wire.decode_info(message)

    async def close_async(self) -> None:
        if self._owner == os.getpid():
            await self._channel.close()

    def _call(self, channels: Any, method: str, message: object, seconds: float) -> Any:
        """Connect on first use, so that an async channel belongs to the loop that awaits it.

        A forked process must not share its parent's connection, and gets one of its own.
        """
        with self._connecting:
            if self._owner != os.getpid():
                self._channel = self._open(channels)
                self._stub, self._owner = ScorerServiceStub(self._channel), os.getpid()
        metadata = (*self._metadata, *trace_headers(self._address).items())
        return getattr(self._stub, method)(message, timeout=seconds, metadata=metadata)

    def _open(self, channels: Any) -> Any:
        target = self._address.target
        proxy_url = self._proxy.url if self._proxy else ""
        options = [*self._address.channel_options(proxy_url), *_KEEP_ALIVE, *_LARGE_REPLIES]
        if not self._address.tls:
            return channels.insecure_channel(target, options)
        roots = self._trusted.encode() if self._trusted else None
        return channels.secure_channel(target, grpc.ssl_channel_credentials(roots), options)

    @contextmanager
    def _translating(self, if_missing: TallgrassError | None = None) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            if if_missing and error.code() is StatusCode.UNIMPLEMENTED:
                raise if_missing from None
            raise self._error_of(error) from None

    def _error_of(self, error: Any) -> TallgrassError:
        code, details, address = error.code(), error.details() or "", self._address
        if code is StatusCode.UNAVAILABLE and _NO_CONNECTION.search(details):
            return self._no_connection(details)
        page = _HTTP_STATUS.search(details)
        if page and int(page[1]) in (502, 503, 504, *PROXY_STATUSES):
            return failures.error_page(address, int(page[1]), None)
        # A server that is stopping cancels the calls that it has not begun.
        if code is StatusCode.CANCELLED or (
            code is StatusCode.UNAVAILABLE and _LOST.search(details)
        ):
            return Unavailable(f"the connection to {address} was lost")
        if code is StatusCode.DEADLINE_EXCEEDED:
            return failures.too_late(address, self._timeout, self._proxy)
        if code in (StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED):
            return failures.key_refused(address, self._key)
        if code is StatusCode.RESOURCE_EXHAUSTED:
            # gRPC has one status for a message that is too large and for a server that is too busy.
            if "larger than max" in details:
                return InvalidRequest(details)
            delay = dict(tuple(error.trailing_metadata() or ())).get(RETRY_AFTER_MS)
            return Overloaded(details, failures.seconds_in(delay, 0.001))
        if code is StatusCode.UNIMPLEMENTED:
            return ScorerError(f"the gRPC server at {address} is not a Tallgrass scorer")
        known = (status.error(details) for status in STATUSES if status.grpc is code)
        return next(
            known, ScorerError(f"the scorer at {address} failed with {code.name}: {details}")
        )

    def _no_connection(self, details: str) -> TallgrassError:
        if self._proxy and not _OVER_TLS.search(details):
            return self._proxy.failure(self._address, details)
        error = failures.no_connection(self._address, details)
        unused = None if self._proxy else unused_by_grpc(str(self._address))
        if unused and isinstance(error, Unreached):
            return Unreached(
                f"no connection to {self._address}, and gRPC does not use {unused}; "
                "give the scorer's HTTP address, or an http:// proxy in $grpc_proxy"
            )
        return error


def _encode(request: Request) -> pb.ScoreOptionsRequest:
    message = wire.encode_request(request)
    check_size(message.ByteSize())
    return message
