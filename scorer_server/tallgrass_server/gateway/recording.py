"""Opens a record for each call on either port, before its key is checked, and closes it after."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import grpc
from grpc import StatusCode

from tallgrass.v1 import scorer_pb2 as pb
from tallgrass_server.monitoring.call_record import CallRecord, current, note
from tallgrass_server.monitoring.recorder import Recorder

if TYPE_CHECKING:
    from aiohttp.typedefs import Handler, Middleware

# For any method or path that the scorer lacks, since its name is the caller's text.
_UNKNOWN = "unknown"
_SERVICE = pb.DESCRIPTOR.services_by_name["ScorerService"]
_METHODS = {f"/{_SERVICE.full_name}/{method.name}": method.name for method in _SERVICE.methods}
_UNRECORDED = ("/grpc.health.", "/grpc.reflection.")
_BEHAVIOURS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")


def recording_interceptors(recorder: Recorder | None) -> list[grpc.aio.ServerInterceptor]:
    return [_Interceptor(recorder)] if recorder else []


def recording_middlewares(recorder: Recorder | None, health_path: str) -> list["Middleware"]:
    if not recorder:
        return []
    # The embedded scorer has no HTTP port, and starts sooner without it.
    from aiohttp import web

    @web.middleware
    async def middleware(request: web.Request, handler: "Handler") -> web.StreamResponse:
        if request.path == health_path:
            return await handler(request)
        route = request.match_info.route.resource
        record = CallRecord("http", f"{request.method} {route.canonical}" if route else _UNKNOWN)
        token = current.set(record)
        note(client=request.remote)
        try:
            response = await handler(request)
            note(http_status=response.status)
            if "error" not in record.fields:
                failure = StatusCode.UNKNOWN if route else StatusCode.UNIMPLEMENTED
                record.code = StatusCode.OK if response.status < 400 else failure
            return response
        finally:
            current.reset(token)
            recorder.finish(record, {name.lower(): v for name, v in request.headers.items()})

    return [middleware]


class _Interceptor(grpc.aio.ServerInterceptor):
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        name, metadata = handler_call_details.method, handler_call_details.invocation_metadata
        if name.startswith(_UNRECORDED) or not (task := asyncio.current_task()):
            return await continuation(handler_call_details)
        current.set(record := CallRecord("grpc", _METHODS.get(name, _UNKNOWN)))
        headers = {key: value for key, value in metadata or () if isinstance(value, str)}
        # gRPC runs a call in one task. A call whose message is too large reaches no handler.
        task.add_done_callback(lambda _: self._recorder.finish(record, headers))
        if (handler := await continuation(handler_call_details)) is None:
            record.code = StatusCode.UNIMPLEMENTED
            return None
        kind = next(kind for kind in _BEHAVIOURS if getattr(handler, kind))
        return handler._replace(**{kind: _watched(getattr(handler, kind), record)})


def _watched(behaviour: Callable[[Any, Any], Any], record: CallRecord) -> Callable[..., Any]:
    """The behaviour, which now also notes its caller and its success."""

    async def call(request: Any, context: Any) -> Any:
        note(client=_host_of(context.peer()))
        reply = await behaviour(request, context)
        record.code = StatusCode.OK
        return reply

    async def stream(request: Any, context: Any) -> AsyncIterator[Any]:
        note(client=_host_of(context.peer()))
        async for reply in behaviour(request, context):
            yield reply
        record.code = StatusCode.OK

    return stream if inspect.isasyncgenfunction(behaviour) else call


def _host_of(peer: str) -> str:
    """The host in gRPC's name for a peer.

    >>> _host_of("ipv4:127.0.0.1:5000"), _host_of("ipv6:%5B::1%5D:5000")
    ('127.0.0.1', '::1')
    """
    return unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]")
