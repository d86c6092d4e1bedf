"""Serves a page and its data, on loopback and to no other site."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from tallgrass.protocol.errors import InputError, TallgrassError

_HOST = "127.0.0.1"
# How long the server may take to notice that it is to stop.
_POLL_SECONDS = 0.1
# A tunnel may give another port. Any other name is a site that has pointed itself at this machine.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1])(:[0-9]+)?")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; style-src-attr 'unsafe-inline'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Another site's page cannot send a header of its own choosing.
_OWN_PAGE = "X-Tallgrass"

# From the parameters in an address to bytes, or to a value for JSON.
Route = Callable[[Mapping[str, str]], object]


@dataclass(frozen=True)
class Site:
    """A page's files, one of them index.html, and its routes under api/ for GET and for POST."""

    files: Iterable[Traversable]
    usual_port: int
    reads: Mapping[str, Route]
    writes: Mapping[str, Route] = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, site: Site, files: Mapping[str, bytes], *arguments: Any) -> None:
        self._site, self._files = site, files
        with suppress(ConnectionError):
            super().__init__(*arguments)

    def do_GET(self) -> None:
        self._serve(self._site.reads)

    def do_POST(self) -> None:
        self._serve(self._site.writes if _OWN_PAGE in self.headers else {})

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the command."""

    def _serve(self, routes: Mapping[str, Route]) -> None:
        url = urlsplit(self.path)
        name = url.path.removeprefix("/") or "index.html"
        if not _LOOPBACK.fullmatch(self.headers.get("Host", "")):
            self._send_json({"error": f"open this page at {_HOST}"}, HTTPStatus.FORBIDDEN)
        elif name.startswith("api/") and (route := routes.get(name.removeprefix("api/"))):
            self._answer(route, dict(parse_qsl(url.query, keep_blank_values=True)))
        elif self.command == "GET" and (file := self._files.get(name)):
            self._send(file, f"{_TYPES[PurePosixPath(name).suffix]}; charset=utf-8")
        else:
            self._send_json({"error": "there is no such page"}, HTTPStatus.NOT_FOUND)

    def _answer(self, route: Route, query: dict[str, str]) -> None:
        try:
            answer = route(query)
        except KeyError as error:
            self._send_json({"error": f"{error} is missing"}, HTTPStatus.BAD_REQUEST)
        except (TallgrassError, OSError) as error:
            self._send_json({"error": str(error)}, HTTPStatus.BAD_REQUEST)
        else:
            if isinstance(answer, bytes):
                self._send(answer, "application/octet-stream")
            else:
                self._send_json(answer)

    def _send_json(self, value: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(json.dumps(value).encode(), "application/json", status)

    def _send(self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": kind, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        if self.command == "POST":
            # No route reads a body, which would otherwise be taken for the next request.
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serve_site(site: Site, port: int | None = None) -> Iterator[str]:
    """Serve a site and give its address. With no port named, the usual or any free one."""
    files = {f.name: f.read_bytes() for f in site.files if f.name.endswith(tuple(_TYPES))}
    with _listen(partial(_Handler, site, files), port, site.usual_port) as server:
        Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield f"http://{_HOST}:{server.server_port}/"
        finally:
            server.shutdown()


def _listen(handler: Callable[..., _Handler], port: int | None, usual: int) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer((_HOST, usual if port is None else port), handler)
    except OSError as error:
        if port is None:
            return _listen(handler, 0, usual)
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
