"""httpx through the environment's proxy: for scorers, downloads and logins."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx

from tallgrass.transport.proxy import Proxy, find_proxy

_NOT_CONNECTED = (httpx.ProxyError, httpx.ConnectError, httpx.ConnectTimeout)
_SOCKS_SECONDS = 10


class _SocksTransport(httpx.HTTPTransport):
    """httpx's own would wait for ever on a silent SOCKS proxy, whatever the request's timeout."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        seconds = request.extensions.get("timeout", {}).get("connect") or _SOCKS_SECONDS

        def trace(event: str, details: dict[str, Any]) -> None:
            if event == "socks.setup_socks5_connection.started":
                details["stream"].read = partial(details["stream"].read, timeout=seconds)

        request.extensions = {**request.extensions, "trace": trace}
        return super().handle_request(request)


def proxied_transport(proxy: Proxy | None, **options: Any) -> httpx.HTTPTransport:
    kind = _SocksTransport if proxy and proxy.scheme == "socks5h" else httpx.HTTPTransport
    return kind(proxy=proxy.url if proxy else None, **options)


class WebTransport(httpx.BaseTransport):
    """Sends each request, a redirect too, through the proxy for its own host."""

    def __init__(self) -> None:
        self._by_proxy: dict[Proxy | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        origin = f"{request.url.scheme}://{request.url.netloc.decode()}"
        proxy = find_proxy(origin)
        if proxy not in self._by_proxy:
            self._by_proxy[proxy] = proxied_transport(proxy)
        with naming(proxy, origin):
            response = self._by_proxy[proxy].handle_request(request)
        if proxy and response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            response.close()
            raise proxy.failure(origin, str(response.status_code))
        return response

    def close(self) -> None:
        for transport in self._by_proxy.values():
            transport.close()


@contextmanager
def naming(proxy: Proxy | None, address: str) -> Iterator[None]:
    """Raise a failure to connect through a proxy as an error that names the proxy."""
    try:
        yield
    except Exception as error:
        details = f"{error} {type(error).__name__}"
        # httpx lets the errors of its SOCKS library through.
        is_socks = type(error).__module__.startswith("socksio")
        if not proxy or not (is_socks or isinstance(error, _NOT_CONNECTED)):
            raise
        # TLS is with the server beyond, unless the proxy has TLS too.
        if re.search("SSL|TLS", details) and proxy.scheme != "https":
            raise
        raise proxy.failure(address, details) from None
