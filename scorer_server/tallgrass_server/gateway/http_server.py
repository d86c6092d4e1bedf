"""The gateway's HTTP faces: the System One API with our own routes, and Prometheus's metrics."""

import logging
import math
from dataclasses import fields
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import unquote

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware
from prometheus_client.aiohttp import make_aiohttp_handler

from tallgrass._content import compact, parse_json
from tallgrass._cost.wire import query_from_parameters, statement_to_json
from tallgrass._errors import AccessDenied, InvalidRequest, Overloaded, Unavailable
from tallgrass._info import LIMITS
from tallgrass._progress import ProgressReport
from tallgrass._status import ID_HEADERS, status_of
from tallgrass._system_one import info_to_json, known_fields, reply_to_json, request_from_json
from tallgrass_server.access.guard import RateLimited
from tallgrass_server.access.keys import Key
from tallgrass_server.gateway.core import Gateway, Incoming
from tallgrass_server.gateway.endpoints import Endpoints
from tallgrass_server.gateway.failures import explain

_HEALTH = "/health"
# What typesafe-sdk asks for unless it is told otherwise.
_SDK_DEFAULT = "jev-latest"
# Prometheus sends it, as do the agents that stand in for it.
_SCRAPER = "X-Prometheus-Scrape-Timeout-Seconds"
_STOP_SECONDS = 1
_KEY: "web.RequestKey[Key | None]" = web.RequestKey("key")
# aiohttp would log each malformed request, headers and keys included.
_QUIET = logging.Logger("aiohttp", logging.CRITICAL)


class _TooLarge(InvalidRequest):
    """HTTP has a status of its own for it."""


def system_one_app(gateway: Gateway) -> web.Application:
    started = f"{datetime.now(UTC):%Y-%m-%d}"

    async def system_one(request: web.Request) -> web.Response:
        document = _document(body := await _body(request))
        model = document.get("model") if isinstance(document, dict) else None
        # One that is no string is for `decode` to refuse.
        name = model if isinstance(model, str) and model != _SDK_DEFAULT else ""
        ids = {field: unquote(request.headers.get(h, "")) for field, h in ID_HEADERS.items()}
        decode = partial(request_from_json, document, **ids)
        incoming = Incoming(request[_KEY], name, ids["run_id"], len(body), None, decode)
        return web.json_response(reply_to_json(await gateway.score(incoming)), dumps=compact)

    async def costs(request: web.Request) -> web.Response:
        query = query_from_parameters(request.query)
        body = await gateway.costs(
            request[_KEY], query, lambda found: compact(statement_to_json(found)).encode()
        )
        return web.json_response(body=body)

    async def progress(request: web.Request) -> web.Response:
        names = tuple(field.name for field in fields(ProgressReport))
        given = known_fields(_document(await _body(request)), "a report", names)
        report = ProgressReport(**{k: v for k, v in given.items() if v is not None})
        gateway.report(request[_KEY], report)
        return web.json_response({})

    async def models(request: web.Request) -> web.Response:
        return web.json_response(info_to_json(gateway.info(), started))

    async def health(request: web.Request) -> web.Response:
        if gateway.outage:
            return web.json_response({"status": "unavailable"}, status=503)
        return web.json_response({"status": "ok"})

    limit = LIMITS.max_request_bytes
    app = web.Application(middlewares=[_guarded(gateway, _HEALTH)], client_max_size=limit)
    routes = [web.post("/v1/systemone", system_one), web.get("/v1/models", models)]
    routes += [web.get("/v1/costs", costs), web.post("/v1/progress", progress)]
    app.add_routes([*routes, web.get(_HEALTH, health)])
    return app


def metrics_app(gateway: Gateway) -> web.Application:
    async def metrics(request: web.Request) -> web.StreamResponse:
        who = (request.remote, request.headers.get("user-agent"))
        view = gateway.metrics_for(request[_KEY], who if _SCRAPER in request.headers else None)
        return await make_aiohttp_handler(view)(request)

    app = web.Application(middlewares=[_guarded(gateway, None)])
    app.add_routes([web.get("/{any:.*}", metrics)])
    return app


async def listen(
    app: web.Application, endpoints: Endpoints, port: int
) -> tuple[web.AppRunner, str]:
    """Gives the runner, to be cleaned up, and the address."""
    runner = web.AppRunner(
        app,
        # A client that hangs up stops its request's work.
        handler_cancellation=True,
        shutdown_timeout=_STOP_SECONDS,
        access_log=None,
        logger=_QUIET,
    )
    await runner.setup()
    context = endpoints.tls.context if endpoints.tls else None
    await web.TCPSite(runner, endpoints.host, port, ssl_context=context, backlog=1024).start()
    return runner, endpoints.url("http", runner.addresses[0][1])


async def _body(request: web.Request) -> bytes:
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise _TooLarge("the request is over the limit of 2 MiB; shorten the state") from None
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        raise InvalidRequest("the body is cut short, or not in its content-encoding") from None


def _document(body: bytes) -> Any:
    try:
        return parse_json(body.decode("utf-8-sig"), "the body")
    except UnicodeDecodeError as error:
        raise InvalidRequest(f"the body is not UTF-8 (byte {error.start:,})") from None


def _guarded(gateway: Gateway, open_path: str | None) -> Middleware:
    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.path != open_path:
                request[_KEY] = gateway.identify(request.headers.get("authorization"))
            return await handler(request)
        except web.HTTPException:
            raise
        except Exception as error:
            return _refusal(error)

    return middleware


def _refusal(error: Exception) -> web.Response:
    status, (message, headers) = status_of(error), explain(error)
    if isinstance(error, Unavailable):
        pause = error.retry_after if isinstance(error, Overloaded) else 1
        headers["retry-after"] = str(math.ceil(pause))
    elif isinstance(error, AccessDenied):
        headers["www-authenticate"] = "Bearer"
    number = {RateLimited: 429, _TooLarge: 413}.get(type(error), status.http[0])
    body = {"error": {"code": status.grpc.name, "message": message}}
    return web.json_response(body, status=number, headers=headers)
