"""Calls to any System One server."""

import asyncio
import os
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import quote as percent_encode

import httpx

from tallgrass.cost.statement import Query, Statement
from tallgrass.cost.wire import query_to_parameters, statement_from_json
from tallgrass.monitoring.client_span import trace_headers
from tallgrass.protocol.content import compact, quote
from tallgrass.protocol.errors import (
    AccessDenied,
    BadReply,
    InputError,
    Overloaded,
    ScorerError,
    TallgrassError,
    UnknownModel,
)
from tallgrass.protocol.info import Info
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.reply import Reply
from tallgrass.protocol.request import Request, check_size, labelled
from tallgrass.protocol.server_status import ServerStatus, status_from_json
from tallgrass.protocol.status import ID_HEADERS, PROXY_STATUSES, RETRY_AFTER_MS, STATUSES
from tallgrass.protocol.system_one import info_from_json, reply_from_json
from tallgrass.transport import failures
from tallgrass.transport.credentials import Credentials
from tallgrass.transport.instructions import MissingInstructions, with_stand_in
from tallgrass.transport.proxy import find_proxy
from tallgrass.transport.web import limit_socks_handshake, naming

_Client = TypeVar("_Client", httpx.Client, httpx.AsyncClient)

_CONNECT_SECONDS = 10
_LONGEST_MESSAGE = 600
_NO_ROUTE = (httpx.codes.NOT_FOUND, httpx.codes.METHOD_NOT_ALLOWED)
# With no JSON, these come from a proxy and not from the scorer.
_ERROR_PAGES = (403, 502, 503, 504, *PROXY_STATUSES)


class HttpTransport:
    """A connection to any System One server, by HTTP."""

    def __init__(self, address: str, credentials: Credentials, timeout: float) -> None:
        self._root, self._key, self._timeout = _root_of(address), credentials.api_key, timeout
        url = httpx.URL(self._root)
        trusted = credentials.trusted() if url.scheme == "https" else None
        self._roots = (
            ssl.create_default_context(cadata=trusted) if trusted else httpx.create_ssl_context()
        )
        self._headers = credentials.headers(url.host, tls=url.scheme == "https")
        self._proxy = find_proxy(self._root)
        self._instructions = MissingInstructions(self._root)
        # A client for each call in flight: one client's pool takes time by the square of its size.
        self._idle: list[Any] = []
        self._made: list[Any] = []
        self._owner = os.getpid()
        # System One has no default model, so the first that is listed stands in.
        self._default_model: str | None = None

    def score(self, request: Request, seconds: float) -> Reply:
        if not request.model and self._default_model is None:
            self.info(seconds)
        deadline = time.monotonic() + seconds
        with self._client(httpx.Client) as client:
            for stand_in in self._instructions.stand_ins(request):
                left = max(0.001, deadline - time.monotonic())
                response = client.post(**self._post(request, stand_in, left))
                if self._instructions.settles(request, stand_in, response):
                    break
        return reply_from_json(self._read(response), request)

    def info(self, seconds: float) -> Info:
        with self._client(httpx.Client) as client:
            return self._info(client.get(f"{self._root}/v1/models", timeout=_limits(seconds)))

    def costs(self, query: Query, seconds: float) -> Statement:
        response = self._own_route("GET", "costs", seconds, params=query_to_parameters(query))
        return statement_from_json(self._read(response))

    def ledger(self, seconds: float) -> bytes:
        return self._own_route("GET", "ledger", seconds, failures.too_old).content

    def status(self, seconds: float) -> ServerStatus:
        response = self._own_route("GET", "status", seconds, failures.too_old)
        return status_from_json(self._read(response))

    def report(self, progress: ProgressReport, seconds: float) -> None:
        given = {name: value for name, value in asdict(progress).items() if value != ""}
        self._own_route("POST", "progress", seconds, json=given)

    def close(self) -> None:
        while self._made:
            self._made.pop().close()

    async def score_async(self, request: Request, seconds: float) -> Reply:
        if not request.model and self._default_model is None:
            await self.info_async(seconds)
        with self._client(httpx.AsyncClient) as client:
            async with asyncio.timeout(seconds):
                for stand_in in self._instructions.stand_ins(request):
                    response = await client.post(**self._post(request, stand_in, seconds))
                    if self._instructions.settles(request, stand_in, response):
                        break
        return reply_from_json(self._read(response), request)

    async def info_async(self, seconds: float) -> Info:
        with self._client(httpx.AsyncClient) as client:
            async with asyncio.timeout(seconds):
                response = await client.get(f"{self._root}/v1/models", timeout=_limits(seconds))
        return self._info(response)

    async def close_async(self) -> None:
        while self._made:
            await self._made.pop().aclose()

    @contextmanager
    def _client(self, kind: type[_Client]) -> Iterator[_Client]:
        if self._owner != os.getpid():
            # A forked process must not share its parent's connections.
            self._idle, self._made, self._owner = [], [], os.getpid()
        try:
            client = self._idle.pop()
        except IndexError:
            self._made.append(client := self._new_client(kind))
        try:
            with naming(self._proxy, self._root):
                yield client
        except httpx.ConnectTimeout:
            raise failures.no_connection(self._root, "timed out") from None
        except (httpx.TimeoutException, TimeoutError):
            raise failures.too_late(self._root, self._timeout, self._proxy) from None
        except httpx.DecodingError as error:
            raise BadReply(f"the reply from {self._root} cannot be decoded: {error}") from None
        except httpx.TransportError as error:
            if self._proxy and not isinstance(error, httpx.ConnectError):
                raise self._proxy.failure(self._root, str(error)) from None
            raise failures.no_connection(self._root, str(error) or "closed") from None
        finally:
            self._idle.append(client)

    def _new_client(self, kind: type[_Client]) -> _Client:
        proxy = self._proxy.url if self._proxy else None
        client = kind(headers=self._headers, verify=self._roots, proxy=proxy, trust_env=False)
        if proxy and kind is httpx.Client:
            client.event_hooks["request"].append(limit_socks_handshake)
        return client

    def _post(self, request: Request, stand_in: str | None, seconds: float) -> dict[str, Any]:
        if not request.model and self._default_model:
            request = labelled(request, model=self._default_model)
        body = compact(with_stand_in(request, stand_in)).encode()
        check_size(len(body))
        headers = {"content-type": "application/json", **trace_headers(self._root)}
        for name, header in ID_HEADERS.items():
            if value := getattr(request, name):
                headers[header] = percent_encode(value)
        url = f"{self._root}/v1/systemone"
        return {"url": url, "content": body, "headers": headers, "timeout": _limits(seconds)}

    def _own_route(
        self,
        method: str,
        name: str,
        seconds: float,
        if_missing: Callable[[str], TallgrassError] = failures.no_accounts,
        **parts: Any,
    ) -> httpx.Response:
        """Call a route that Tallgrass adds to System One."""
        url = f"{self._root}/v1/{name}"
        with self._client(httpx.Client) as client:
            response = client.request(method, url, timeout=_limits(seconds), **parts)
        if response.status_code in _NO_ROUTE:
            raise if_missing(self._root)
        if not response.is_success:
            self._read(response)
        return response

    def _info(self, response: httpx.Response) -> Info:
        """Read the list of models, which not every server has."""
        unlisted = response.status_code in _NO_ROUTE
        info = info_from_json({"models": []} if unlisted else self._read(response))
        self._default_model = info.models[0].name
        return info

    def _read(self, response: httpx.Response) -> Any:
        try:
            document = response.json()
        except (ValueError, RecursionError):
            document = None
        if self._proxy and response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            raise self._proxy.failure(self._root, str(response.status_code))
        if document is None and response.status_code in _ERROR_PAGES:
            is_page = response.text.lstrip().startswith("<")
            if self._proxy or is_page or response.status_code >= httpx.codes.GATEWAY_TIMEOUT:
                raise failures.error_page(self._root, response.status_code, self._proxy)
        if not response.is_success:
            raise self._error_of(response, _message(document))
        if document is None:
            raise BadReply(f"{self._root} is no System One server: it sent {quote(response.text)}")
        return document

    def _error_of(self, response: httpx.Response, message: str) -> TallgrassError:
        code = response.status_code
        kind = next((status.error for status in STATUSES if code in status.http), ScorerError)
        if code == httpx.codes.FORBIDDEN and message and not self._key:
            return AccessDenied(f"the scorer at {self._root} refuses this request: {message}")
        if kind is AccessDenied:
            return failures.key_refused(self._root, self._key)
        if kind is UnknownModel and "model" not in message.lower():
            return InputError(
                f"there is no System One API at {self._root} (404); check the address"
            )
        if kind is ScorerError or not message:
            message = f"the scorer at {self._root} gave status {code}: {message or 'no reason'}"
        return Overloaded(message, _delay(response)) if kind is Overloaded else kind(message)


def _root_of(address: str) -> str:
    """The address with no /v1 or route at its end.

    >>> _root_of("https://api.example/v1/"), _root_of("http://gpu:8000/team/v1/systemone")
    ('https://api.example', 'http://gpu:8000/team')
    """
    with suppress(httpx.InvalidURL):
        url = httpx.URL(address.strip())
        if url.host and not (url.userinfo or url.query or url.fragment) and (url.port or 1) < 2**16:
            return str(url).rstrip("/").removesuffix("/v1/systemone").removesuffix("/v1")
    # Not quoted, since it could hold a password.
    raise InputError("that is no HTTP address; write https://HOST:PORT, with no user or query")


def _limits(seconds: float) -> httpx.Timeout:
    return httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))


def _message(document: Any) -> str:
    """An error's text, which servers put in error, message or detail, perhaps nested."""
    for _ in range(4):
        if isinstance(document, list):
            document = next(iter(document), None)
        elif isinstance(document, dict):
            keys = (key for key in ("error", "message", "detail", "msg") if document.get(key))
            document = document.get(next(keys, ""))
    text = document if isinstance(document, str) else ""
    return "".join(char if char.isprintable() else " " for char in text[:_LONGEST_MESSAGE])


def _delay(response: httpx.Response) -> float:
    after = response.headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        after = parsedate_to_datetime(after).timestamp() - time.time()
    exact = failures.seconds_in(response.headers.get(RETRY_AFTER_MS), 0.001)
    return exact or failures.seconds_in(after, 1)
