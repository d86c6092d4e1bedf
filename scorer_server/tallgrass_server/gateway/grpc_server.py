"""The gateway's gRPC face: ScorerService, standard health and reflection."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote

import grpc
from google.protobuf.message import DecodeError, Message
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from tallgrass.cost.wire import decode_query, encode_statement
from tallgrass.protocol import wire
from tallgrass.protocol.address import Address
from tallgrass.protocol.errors import InputError, InvalidRequest, TallgrassError
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.status import status_of
from tallgrass.transport.over_grpc import PING_MS
from tallgrass.v1 import scorer_pb2 as pb
from tallgrass_server.access.guard import Purpose
from tallgrass_server.access.keys import Key
from tallgrass_server.gateway.connections import Connections
from tallgrass_server.gateway.core import Gateway, Incoming
from tallgrass_server.gateway.endpoints import Endpoints
from tallgrass_server.gateway.failures import explain
from tallgrass_server.gateway.recording import recording_interceptors

SERVICE = pb.DESCRIPTOR.services_by_name["ScorerService"].full_name
_OPEN = f"/{health.SERVICE_NAME}/"
# Any other call, such as GetInfo or reflection, describes the server.
_PURPOSES = {
    f"/{SERVICE}/ScoreOptions": Purpose.SCORING,
    f"/{SERVICE}/GetCosts": Purpose.ACCOUNTS,
    f"/{SERVICE}/GetLedger": Purpose.ACCOUNTS,
    f"/{SERVICE}/ReportProgress": Purpose.PROGRESS,
}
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
    # Connections that do nothing are closed. A client opens another when it needs one.
    ("grpc.server_handshake_timeout_ms", 20_000),
    ("grpc.max_connection_idle_ms", 600_000),
]

Context = grpc.aio.ServicerContext[Any, Any]
_Method = Callable[[Key | None, bytes, Context], Awaitable[Message | bytes]]
_Message = TypeVar("_Message", bound=Message)


def _handlers(gateway: Gateway) -> dict[str, _Method]:
    """The methods' handlers. They take bytes: gRPC would report a bad message as UNKNOWN."""

    async def score_options(key: Key | None, body: bytes, context: Context) -> Message:
        message = _parse(pb.ScoreOptionsRequest, body)
        sizes, left = (len(body), len(message.questions)), context.time_remaining()
        decode = partial(wire.decode_request, message)
        incoming = Incoming(key, message.model, message.run_id, *sizes, left, decode)
        return wire.encode_reply(await gateway.score(incoming))

    async def get_info(key: Key | None, body: bytes, context: Context) -> Message:
        return wire.encode_info(gateway.info())

    async def get_costs(key: Key | None, body: bytes, context: Context) -> bytes:
        query = decode_query(_parse(pb.GetCostsRequest, body))
        return await gateway.costs(key, query, lambda s: encode_statement(s).SerializeToString())

    async def get_ledger(key: Key | None, body: bytes, context: Context) -> Message:
        return pb.GetLedgerResponse(file=await gateway.ledger(key))

    async def get_status(key: Key | None, body: bytes, context: Context) -> Message:
        return pb.GetStatusResponse(**asdict(gateway.status(key)))

    async def report_progress(key: Key | None, body: bytes, context: Context) -> Message:
        message = _parse(pb.ReportProgressRequest, body)
        gateway.report(key, wire.read_given(ProgressReport, message))
        return pb.ReportProgressResponse()

    return {
        f"/{SERVICE}/ScoreOptions": score_options,
        f"/{SERVICE}/GetInfo": get_info,
        f"/{SERVICE}/GetCosts": get_costs,
        f"/{SERVICE}/GetLedger": get_ledger,
        f"/{SERVICE}/GetStatus": get_status,
        f"/{SERVICE}/ReportProgress": report_progress,
    }


def _parse(kind: type[_Message], body: bytes) -> _Message:
    try:
        return kind.FromString(body)
    except DecodeError:
        raise InvalidRequest(f"the body is no {kind.__name__} in UTF-8") from None


def _authorization(metadata: Any) -> str | None:
    return next((str(value) for name, value in metadata or () if name == "authorization"), None)


async def _refuse(error: Exception, _: object, context: Context) -> None:
    message, headers = explain(error)
    await context.abort(status_of(error).grpc, message, tuple(headers.items()))


class _Router(grpc.aio.ServerInterceptor):
    """Lets a call in before its body is read, so that a method is closed unless it is open."""

    def __init__(self, gateway: Gateway, connections: Connections) -> None:
        self._gateway, self._connections, self._methods = gateway, connections, _handlers(gateway)

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        name, metadata = handler_call_details.method, handler_call_details.invocation_metadata
        if not name.startswith(_OPEN):
            try:
                purpose = _PURPOSES.get(name, Purpose.DESCRIBING)
                key = self._gateway.let_in(_authorization(metadata), purpose)
            except TallgrassError as error:
                return grpc.stream_stream_rpc_method_handler(partial(_refuse, error))
            if method := self._methods.get(name):
                return grpc.unary_unary_rpc_method_handler(partial(self._call, method, key))
        return await continuation(handler_call_details)

    async def _call(self, method: _Method, key: Key | None, body: bytes, context: Context) -> Any:
        # Such as ipv4:127.0.0.1:5000 or ipv6:%5B::1%5D:5000.
        host, _, port = unquote(context.peer()).partition(":")[2].rpartition(":")
        if port.isdecimal():
            self._connections.trust(host.strip("[]"), int(port))
        try:
            reply = await method(key, body, context)
        except Exception as error:
            return await _refuse(error, None, context)
        return reply if isinstance(reply, bytes) else reply.SerializeToString()


class GrpcServer:
    """The gateway's gRPC port."""

    def __init__(self, gateway: Gateway, endpoints: Endpoints, connections: Connections) -> None:
        options = [*_OPTIONS, ("grpc.max_allowed_incoming_connections", connections.most)]
        interceptors = [*recording_interceptors(gateway.recorder), _Router(gateway, connections)]
        self._server = grpc.aio.server(options=options, interceptors=interceptors)
        self._health = health.aio.HealthServicer()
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
        connections.ports.add(port)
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
