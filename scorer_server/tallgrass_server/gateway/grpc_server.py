"""The gateway's gRPC face: ScorerService, standard health and reflection."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from tallgrass import _wire
from tallgrass._errors import InputError, InvalidRequest, TallgrassError
from tallgrass._info import LIMITS
from tallgrass._status import status_of
from tallgrass.v1 import scorer_pb2 as pb
from tallgrass_server.gateway.core import Gateway
from tallgrass_server.gateway.ports import LOOPBACK

SERVICE = pb.DESCRIPTOR.services_by_name["ScorerService"].full_name
_DRAIN_SECONDS = 10
# A status travels in the headers, which clients cap at 8 KiB once percent-encoded.
_MAX_DETAILS = 600

Context = grpc.aio.ServicerContext[Any, Any]
_log = logging.getLogger(__name__)


def _handlers(gateway: Gateway) -> "grpc.GenericRpcHandler":
    """These take bytes: gRPC's own parsing would report a malformed message as UNKNOWN."""

    async def score_options(body: bytes, context: Context) -> bytes:
        async with _statuses(context):
            try:
                message = pb.ScoreOptionsRequest.FromString(body)
            except DecodeError:
                raise InvalidRequest("the body is no ScoreOptionsRequest in UTF-8") from None
            reply = await gateway.score(message.model, lambda: _wire.decode_request(message))
            return _wire.encode_reply(reply).SerializeToString()

    async def get_info(body: bytes, context: Context) -> bytes:
        async with _statuses(context):
            return _wire.encode_info(gateway.info()).SerializeToString()

    methods = {"ScoreOptions": score_options, "GetInfo": get_info}
    return grpc.method_handlers_generic_handler(
        SERVICE, {name: grpc.unary_unary_rpc_method_handler(f) for name, f in methods.items()}
    )


@asynccontextmanager
async def _statuses(context: Context) -> AsyncIterator[None]:
    try:
        yield
    except Exception as error:
        code = status_of(error)
        if code is grpc.StatusCode.INTERNAL:
            bug = not isinstance(error, TallgrassError)
            _log.error("A request failed: %s", error, exc_info=bug)
        await context.abort(code, str(error)[:_MAX_DETAILS])


class GrpcServer:
    def __init__(self, gateway: Gateway, port: int) -> None:
        self._gateway = gateway
        self._server = grpc.aio.server(
            options=[
                ("grpc.max_receive_message_length", LIMITS.max_request_bytes),
                # gRPC would otherwise share a busy port, and with it the requests.
                ("grpc.so_reuseport", 0),
            ]
        )
        self._health = health.aio.HealthServicer()
        self._server.add_generic_rpc_handlers([_handlers(gateway)])
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        services = (SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(services, self._server)
        try:
            self.port = self._server.add_insecure_port(f"{LOOPBACK}:{port}")
        except RuntimeError:
            raise InputError(f"cannot listen on port {port}; pick another --grpc-port") from None

    async def start(self) -> None:
        await self.set_outage(self._gateway.outage)
        await self._server.start()

    async def set_outage(self, reason: str | None) -> None:
        """Refuse requests and report NOT_SERVING, or with None, serve."""
        self._gateway.outage = reason
        statuses = health_pb2.HealthCheckResponse
        for service in ("", SERVICE):
            await self._health.set(service, statuses.NOT_SERVING if reason else statuses.SERVING)

    async def stop(self) -> None:
        await self._health.enter_graceful_shutdown()
        await self._server.stop(_DRAIN_SECONDS)
