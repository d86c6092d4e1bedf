"""httpx through the environment's proxy: for scorers, downloads and logins."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import httpx

from tallgrass.transport.proxy import Proxy, find_proxy

# By name, since httpx2 has classes of its own.
_NOT_CONNECTED = ("ProxyError", "ConnectError", "ConnectTimeout")
_SOCKS_SECONDS = 10


class WebTransport(httpx.BaseTransport):
    """Sends each request, a redirect too, through the proxy for its own host."""

    def __init__(self, library: ModuleType = httpx) -> None:
        """`library` is that of the client which uses it: httpx, or its fork httpx2."""
        self._library = library
        self._by_proxy: dict[Proxy | None, httpx.BaseTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        origin = f"{request.url.scheme}://{request.url.netloc.decode()}"
        proxy = find_proxy(origin)
        if proxy not in self._by_proxy:
            self._by_proxy[proxy] = self._library.HTTPTransport(proxy=proxy and proxy.url)
        limit_socks_handshake(request)
        with naming(proxy, origin):
            response = self._by_proxy[proxy].handle_request(request)
        if proxy and response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            response.close()
            raise proxy.failure(origin, str(response.status_code))
        return response

    def close(self) -> None:
        for transport in self._by_proxy.values():
            transport.close()


def limit_socks_handshake(request: httpx.Request) -> None:
    """Give a blocking request's timeout to its SOCKS handshake, on which httpx waits for ever."""
    seconds = request.extensions.get("timeout", {}).get("connect") or _SOCKS_SECONDS

    def trace(event: str, details: dict[str, Any]) -> None:
        if event == "socks.setup_socks5_connection.started":
            details["stream"].read = partial(details["stream"].read, timeout=seconds)

    request.extensions = {**request.extensions, "trace": trace}


@contextmanager
def naming(proxy: Proxy | None, address: str) -> Iterator[None]:
    """Raise a failure to connect through a proxy as an error that names the proxy."""
    try:
        yield
    except Exception as error:
        kind = type(error)
        # httpx lets the errors of its SOCKS library through.
        if not proxy or not (kind.__name__ in _NOT_CONNECTED or "socksio" in kind.__module__):
            raise
        # TLS is with the server beyond, unless the proxy has TLS too.
        if re.search("SSL|TLS", str(error)) and proxy.scheme != "https":
            raise
        raise proxy.failure(address, f"{error} {kind.__name__}") from None
