"""The gateway's HTTP faces: the System One API with our own routes, and Prometheus's metrics."""

import math
import re
import secrets
from contextlib import suppress
from dataclasses import asdict, fields
from datetime import UTC, datetime
from functools import partial
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware
from grpc import StatusCode
from prometheus_client.aiohttp import make_aiohttp_handler

from tallgrass.cost.wire import query_from_parameters, statement_to_json
from tallgrass.protocol.address import is_loopback
from tallgrass.protocol.content import as_object, compact, known_fields, parse_json, quote
from tallgrass.protocol.errors import AccessDenied, InvalidRequest, Overloaded, Unavailable
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.request import Request, check_id
from tallgrass.protocol.status import ID_HEADERS, status_of
from tallgrass.protocol.system_one import (
    info_to_json,
    reply_to_json,
)
from tallgrass_server.access.guard import Purpose, RateLimited
from tallgrass_server.access.keys import Key
from tallgrass_server.gateway.connections import Connections
from tallgrass_server.gateway.core import Gateway, Incoming, parse
from tallgrass_server.gateway.endpoints import Endpoints
from tallgrass_server.gateway.failures import explain
from tallgrass_server.gateway.recording import recording_middlewares
from tallgrass_server.monitoring.call_record import note_ids

_HEALTH = "/health"
# Any other call reads the accounts: the costs, the ledger or the metrics.
_PURPOSES = {
    "/v1/systemone": Purpose.SCORING,
    "/v1/models": Purpose.DESCRIBING,
    "/v1/status": Purpose.DESCRIBING,
    "/v1/progress": Purpose.PROGRESS,
}
# typesafe-sdk reads the first. Bobcat's own server, and many proxies, use the second.
_REPLY_ID_HEADERS = ("x-typesafe-request-id", "x-request-id")
_NO_ROUTE = "there is no such route; requests go to POST /v1/systemone"
# Prometheus sends it, as do the agents that stand in for it.
_SCRAPER = "X-Prometheus-Scrape-Timeout-Seconds"
_KEY: "web.RequestKey[Key | None]" = web.RequestKey("key")


class _TooLarge(InvalidRequest):
    """A body is over the limit. HTTP has a status of its own for this."""


class _Foreign(AccessDenied):
    """A call comes from a web page. HTTP has a status of its own for this."""


def system_one_app(
    gateway: Gateway, endpoints: Endpoints, connections: Connections
) -> web.Application:
    started = f"{datetime.now(UTC):%Y-%m-%d}"

    async def system_one(request: web.Request) -> web.Response:
        body = await _body(request)
        document = await parse(len(body), partial(parse_json, body, "the body"))
        given = document if isinstance(document, dict) else {}
        model, questions = given.get("model"), given.get("questions")
        # One that is no string is for `decode` to refuse.
        name = model if isinstance(model, str) else ""
        ids = {field: unquote(request.headers.get(h, "")) for field, h in ID_HEADERS.items()}
        decode = partial(_decode, document, ids)
        count = len(questions) if isinstance(questions, dict) else 0
        incoming = Incoming(request[_KEY], name, ids["run_id"], len(body), count, None, decode)
        return web.json_response(reply_to_json(await gateway.score(incoming)), dumps=compact)

    async def costs(request: web.Request) -> web.Response:
        query = query_from_parameters(request.query)
        body = await gateway.costs(
            request[_KEY], query, lambda found: compact(statement_to_json(found)).encode()
        )
        return web.json_response(body=body)

    async def ledger(request: web.Request) -> web.Response:
        file = await gateway.ledger(request[_KEY])
        return web.Response(body=file, content_type="application/vnd.sqlite3")

    async def status(request: web.Request) -> web.Response:
        return web.json_response(asdict(gateway.status(request[_KEY])))

    async def progress(request: web.Request) -> web.Response:
        names = tuple(field.name for field in fields(ProgressReport))
        body = await _body(request)
        document = await parse(len(body), partial(parse_json, body, "the body"))
        given = known_fields(document, "a report", names)
        report = ProgressReport(**{k: v for k, v in given.items() if v is not None})
        gateway.report(request[_KEY], report)
        return web.json_response({})

    async def models(request: web.Request) -> web.Response:
        return web.json_response(info_to_json(gateway.info(), started))

    async def health(request: web.Request) -> web.Response:
        if gateway.outage:
            body = _error_body(503, StatusCode.UNAVAILABLE, "the scorer cannot answer now")
            return web.json_response({"status": "unavailable", **body}, status=503)
        return web.json_response({"status": "ok"})

    limit = LIMITS.max_request_bytes
    app = web.Application(
        middlewares=[_guarded(gateway, endpoints, connections, _HEALTH)], client_max_size=limit
    )
    app.middlewares[:0] = recording_middlewares(gateway.recorder, _HEALTH)
    routes = [web.post("/v1/systemone", system_one), web.get("/v1/models", models)]
    routes += [web.get("/v1/costs", costs), web.post("/v1/progress", progress)]
    routes += [web.get("/v1/ledger", ledger), web.get("/v1/status", status)]
    app.add_routes([*routes, web.get(_HEALTH, health)])
    return app


def metrics_app(
    gateway: Gateway, endpoints: Endpoints, connections: Connections
) -> web.Application:
    async def metrics(request: web.Request) -> web.StreamResponse:
        who = (request.remote, request.headers.get("user-agent"))
        view = gateway.metrics_for(request[_KEY], who if _SCRAPER in request.headers else None)
        return await make_aiohttp_handler(view)(request)

    app = web.Application(middlewares=[_guarded(gateway, endpoints, connections, None)])
    app.add_routes([web.get("/{any:.*}", metrics)])
    return app


async def _body(request: web.Request) -> bytes:
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise _TooLarge("the request is over the limit of 2 MiB; shorten the state") from None
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        raise InvalidRequest("the body is cut short, or not in its content-encoding") from None


def _decode(document: object, ids: dict[str, str]) -> Request:
    return Request.from_json(as_object(document, "a request"), **ids)


def _guarded(
    gateway: Gateway, endpoints: Endpoints, connections: Connections, open_path: str | None
) -> Middleware:
    def let_in(request: web.Request) -> None:
        purpose = _PURPOSES.get(request.path, Purpose.ACCOUNTS)
        request[_KEY] = gateway.let_in(request.headers.get("authorization"), purpose)
        if request[_KEY] is None:
            _refuse_web_pages(request, on_loopback=is_loopback(endpoints.host))
        if peer := request.get_extra_info("peername"):
            connections.trust(*peer[:2])

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        note_ids(request_id=(request_id := _request_id(request)))
        try:
            if request.path != open_path:
                let_in(request)
            response = await handler(request)
        except web.HTTPException as error:
            body = _error_body(error.status, StatusCode.UNIMPLEMENTED, _NO_ROUTE)
            allowed = {"allow": error.headers["allow"]} if "allow" in error.headers else {}
            response = web.json_response(body, status=error.status, headers=allowed)
        except Exception as error:
            response = _refusal(error)
        in_header = percent_encode(request_id, safe="/:=+@,;")
        response.headers.update(dict.fromkeys(_REPLY_ID_HEADERS, in_header))
        if "content-encoding" in request.headers and not request.content.is_eof():
            await _hang_up(request, response)
        return response

    return middleware


def _request_id(request: web.Request) -> str:
    """The id for a call's reply and the request log: the caller's if it is valid, or a new one."""
    for header in (ID_HEADERS["request_id"], "x-request-id"):
        with suppress(InvalidRequest):
            check_id(given := unquote(request.headers.get(header, "")), header)
            if given:
                return given
    return secrets.token_hex(12)


def _refuse_web_pages(request: web.Request, *, on_loopback: bool) -> None:
    """Refuse calls from web pages, any of which could otherwise use a scorer with no keys.

    A page's POST carries its Origin. One that points its own name at 127.0.0.1 has that as Host.
    """
    host = request.headers.get("host", "localhost")
    is_local = is_loopback(re.sub(r":[0-9]*$", "", host).strip("[]").lower())
    if on_loopback and not is_local:
        raise _Foreign(
            f"a scorer with no keys answers to localhost and 127.0.0.1, not to {quote(host)}"
        )
    origin = request.headers.get("origin")
    if origin is not None and not (is_local and origin == f"{request.scheme}://{host}"):
        raise _Foreign(f"a scorer with no keys takes no calls from the web page {quote(origin)}")


async def _hang_up(request: web.Request, response: web.StreamResponse) -> None:
    """Answer and close. aiohttp would read on, and unpack gigabytes of a refused body."""
    response.force_close()
    await response.prepare(request)
    await response.write_eof()
    request.protocol.force_close()


def _refusal(error: Exception) -> web.Response:
    status, (message, headers) = status_of(error), explain(error)
    if isinstance(error, Unavailable):
        pause = error.retry_after if isinstance(error, Overloaded) else 1
        headers["retry-after"] = str(math.ceil(pause))
    elif type(error) is AccessDenied:
        headers["www-authenticate"] = "Bearer"
    number = {RateLimited: 429, _TooLarge: 413, _Foreign: 403}.get(type(error), status.http[0])
    body = _error_body(number, status.grpc, message)
    return web.json_response(body, status=number, headers=headers)


def _error_body(status: int, code: StatusCode, message: str) -> dict[str, object]:
    """Our `error`, and System One's `detail`, which for a 422 is a list."""
    listed = [{"loc": ["body"], "msg": message, "type": "value_error"}]
    detail = listed if status == 422 else message
    return {"error": {"code": code.name, "message": message}, "detail": detail}
