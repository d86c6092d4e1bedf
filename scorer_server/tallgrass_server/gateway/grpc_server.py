"""The gateway's gRPC face: ScorerService, standard health and reflection."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from tallgrass import _wire
from tallgrass._address import Address
from tallgrass._cost.wire import decode_query, encode_statement
from tallgrass._errors import InputError, InvalidRequest, TallgrassError
from tallgrass._info import LIMITS
from tallgrass._progress import ProgressReport
from tallgrass._status import status_of
from tallgrass._transport.over_grpc import PING_MS
from tallgrass.v1 import scorer_pb2 as pb
from tallgrass_server.gateway.core import Gateway, Incoming
from tallgrass_server.gateway.endpoints import Endpoints
from tallgrass_server.gateway.failures import explain

SERVICE = pb.DESCRIPTOR.services_by_name["ScorerService"].full_name
# These check the key themselves, or need none.
_UNGUARDED = (f"/{SERVICE}/ScoreOptions", f"/{health.SERVICE_NAME}/")
# For replies that are on their way out.
_STOP_SECONDS = 1
_OPTIONS = [
    ("grpc.max_receive_message_length", LIMITS.max_request_bytes),
    # gRPC would otherwise share a busy port, and with it the requests.
    ("grpc.so_reuseport", 0),
    # By default, a client that pings more often than every 5 minutes is cut off.
    ("grpc.http2.min_ping_interval_without_data_ms", PING_MS // 2),
    ("grpc.keepalive_permit_without_calls", 1),
    # Find clients that have vanished.
    ("grpc.keepalive_time_ms", 60_000),
]

Context = grpc.aio.ServicerContext[Any, Any]
_Message = TypeVar("_Message", bound=Message)


def _handlers(gateway: Gateway) -> "grpc.GenericRpcHandler":
    """These take bytes: gRPC's own parsing would report a malformed message as UNKNOWN."""

    async def score_options(body: bytes, context: Context) -> bytes:
        async with _statuses(context):
            key = gateway.identify(_authorization(context.invocation_metadata()))
            message = _parse(pb.ScoreOptionsRequest, body)
            decode, left = partial(_wire.decode_request, message), context.time_remaining()
            incoming = Incoming(key, message.model, message.run_id, len(body), left, decode)
            return _wire.encode_reply(await gateway.score(incoming)).SerializeToString()

    async def get_info(body: bytes, context: Context) -> bytes:
        async with _statuses(context):
            return _wire.encode_info(gateway.info()).SerializeToString()

    async def get_costs(body: bytes, context: Context) -> bytes:
        async with _statuses(context):
            key = gateway.identify(_authorization(context.invocation_metadata()))
            query = decode_query(_parse(pb.GetCostsRequest, body))
            return await gateway.costs(
                key, query, lambda s: encode_statement(s).SerializeToString()
            )

    async def report_progress(body: bytes, context: Context) -> bytes:
        async with _statuses(context):
            key = gateway.identify(_authorization(context.invocation_metadata()))
            message = _parse(pb.ReportProgressRequest, body)
            gateway.report(key, _wire.read_given(ProgressReport, message))
            return pb.ReportProgressResponse().SerializeToString()

    methods = {
        "ScoreOptions": score_options,
        "GetInfo": get_info,
        "GetCosts": get_costs,
        "ReportProgress": report_progress,
    }
    return grpc.method_handlers_generic_handler(
        SERVICE, {name: grpc.unary_unary_rpc_method_handler(f) for name, f in methods.items()}
    )


def _parse(kind: type[_Message], body: bytes) -> _Message:
    try:
        return kind.FromString(body)
    except DecodeError:
        raise InvalidRequest(f"the body is no {kind.__name__} in UTF-8") from None


def _authorization(metadata: Any) -> str | None:
    return next((str(value) for name, value in metadata or () if name == "authorization"), None)


@asynccontextmanager
async def _statuses(context: Context) -> AsyncIterator[None]:
    try:
        yield
    except Exception as error:
        await _refuse(error, None, context)


async def _refuse(error: Exception, _: object, context: Context) -> None:
    message, headers = explain(error)
    await context.abort(status_of(error).grpc, message, tuple(headers.items()))


class _KeyCheck(grpc.aio.ServerInterceptor):
    """So that a method is closed unless it is listed as open."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        if not handler_call_details.method.startswith(_UNGUARDED):
            try:
                self._gateway.identify(_authorization(handler_call_details.invocation_metadata))
            except TallgrassError as error:
                return grpc.stream_stream_rpc_method_handler(partial(_refuse, error))
        return await continuation(handler_call_details)


class GrpcServer:
    def __init__(self, gateway: Gateway, endpoints: Endpoints) -> None:
        self._server = grpc.aio.server(options=_OPTIONS, interceptors=[_KeyCheck(gateway)])
        self._health = health.aio.HealthServicer()
        self._server.add_generic_rpc_handlers([_handlers(gateway)])
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        services = (SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(services, self._server)
        target, tls = Address(endpoints.host, endpoints.grpc).target, endpoints.tls
        try:
            if tls:
                credentials = grpc.ssl_server_credentials([(tls.key, tls.chain)])
                port = self._server.add_secure_port(target, credentials)
            else:
                port = self._server.add_insecure_port(target)
        except RuntimeError:
            hint = ", or a certificate with an RSA or P-256 key" if tls else ""
            raise InputError(f"cannot listen on {target}; pick another --grpc-port{hint}") from None
        self.url = endpoints.url("grpc", port)

    async def start(self) -> None:
        await self.set_ready(False)
        await self._server.start()

    async def set_ready(self, ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for service in ("", SERVICE):
            await self._health.set(service, statuses.SERVING if ready else statuses.NOT_SERVING)

    async def stop(self) -> None:
        await self._server.stop(_STOP_SECONDS)
