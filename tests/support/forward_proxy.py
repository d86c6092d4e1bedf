"""An HTTP and SOCKS5 proxy that sends everything to one port of loopback, whatever is asked for."""

import base64
import os
import re
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

PASSWORD = "s3cret/@"
LOGIN = "ash:s3cret%2F%40@"


def set_proxies(monkeypatch, **variables):
    """Make these the only proxy variables."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@contextmanager
def forward_proxy(port=None, *, status=None, login=False, silent=False):
    """Yields HOST:PORT, and a list of the hosts that it is asked for.

    With `status` it refuses, with `login` it wants LOGIN, and with no `port` it hangs up.
    """
    asked = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                first = self.request.recv(65536)
                while silent and self.request.recv(65536):
                    pass
                if port or status:
                    (self.socks if first.startswith(b"\x05") else self.http)(first)

        def socks(self, _):
            near = self.request
            near.sendall(b"\x05\x02" if login else b"\x05\x00")
            if login:
                is_right = near.recv(512).endswith(PASSWORD.encode())
                near.sendall(b"\x01\x00" if is_right else b"\x01\x01")
            asked.append(near.recv(512)[5:-2].decode())
            near.sendall(bytes([5, {None: 0, 403: 2}.get(status, 4), 0, 1]) + bytes(6))
            if not status:
                self.relay(b"")

        def http(self, head):
            method, host = re.match(rb"(\w+) (?:http://)?([^:/ ]+)", head).groups()
            asked.append(host.decode())
            is_known = not login or base64.b64encode(f"ash:{PASSWORD}".encode()) in head
            if code := status if is_known else 407:
                page = f"HTTP/1.1 {code} No\r\nContent-Length: 9\r\nConnection: close\r\n\r\n"
                self.request.sendall(f"{page}<p>No</p>".encode())
                while self.request.recv(65536):
                    pass
            elif method == b"CONNECT":
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                self.relay(b"")
            else:
                self.relay(head)

        def relay(self, first):
            with socket.create_connection(("127.0.0.1", port)) as far:
                far.sendall(first)
                other = {far: self.request, self.request: far}
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", asked
        finally:
            server.shutdown()
