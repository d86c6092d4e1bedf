"""A TCP proxy on loopback, for faults in the network."""

import queue
import socket
import threading
import time
from contextlib import suppress


class Proxy:
    def __init__(self, port, delay=0.0):
        """`delay` is added to each round trip, half of it each way."""
        self._target, self._delay = ("127.0.0.1", port), delay
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.port = self._listener.getsockname()[1]
        self.connections = 0
        # While set, all traffic is lost. A connection that has lost any stays open, and silent.
        self.dropping = False
        _start(self._accept)

    def cut(self):
        """Close every connection. New ones are taken."""
        while self._sockets:
            with suppress(OSError), self._sockets.pop() as one:
                one.shutdown(socket.SHUT_RDWR)

    def close(self):
        with suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(self._target)
                self._sockets += [near, far]
                self.connections += 1
                dead = threading.Event()
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    line = queue.SimpleQueue()
                    _start(self._take, source, line, dead)
                    _start(self._give, sink, line)

    def _take(self, source, line, dead):
        data = b"any"
        while data:
            try:
                data = source.recv(65536)
            except OSError:
                data = b""
            if self.dropping:
                dead.set()
            if not dead.is_set():
                line.put((time.monotonic() + self._delay / 2, data))
        line.put((0, None))

    def _give(self, sink, line):
        with suppress(OSError):
            while (item := line.get())[1] is not None:
                due, data = item
                time.sleep(max(0, due - time.monotonic()))
                sink.sendall(data) if data else sink.shutdown(socket.SHUT_WR)


def _start(target, *arguments):
    threading.Thread(target=target, args=arguments, daemon=True).start()
