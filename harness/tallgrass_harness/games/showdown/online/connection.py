"""A logged-in socket to a Showdown server, which comes back by itself when it drops."""

import logging
import os
import socket as sockets
import ssl
import time
from contextlib import suppress
from threading import Event

import python_socks
import python_socks.sync
from websockets.exceptions import ProxyError, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri

from tallgrass import InputError, TallgrassError
from tallgrass.system.console import progress
from tallgrass.transport.proxy import Proxy, find_proxy
from tallgrass_harness.games.showdown.dex import to_id
from tallgrass_harness.games.showdown.online import PASSWORD
from tallgrass_harness.games.showdown.online.account import Account
from tallgrass_harness.games.showdown.protocol.plain_text import plain_text

# The message that `receive` gives after logging in again.
RECONNECTED = "|reconnected|"

_LOGIN_SECONDS = 20
_PING_SECONDS = 10
# A server gives a player who has dropped out of a challenge five minutes.
_RECONNECT_SECONDS = 300
_LONGEST_PAUSE = 8

# It would log a traceback for each dropped connection.
_QUIET = logging.Logger("websockets", logging.CRITICAL)


class NameRefused(InputError):
    """The server does not let us have the name."""


class Connection:
    """A logged-in socket to a server."""

    def __init__(self, account: Account, stop: Event) -> None:
        self.account, self._stop = account, stop
        # Messages that came while logging in.
        self._early: list[str] = []
        try:
            self._socket = self._log_in()
        except (OSError, WebSocketException) as error:
            raise TallgrassError(f"cannot log in at {account.server}: {_why(error)}") from None

    def send(self, room: str, text: str) -> None:
        """Send to a room. A message that is lost is made up for after RECONNECTED."""
        with suppress(WebSocketException):
            self._socket.send(f"{room}|{text}")

    def receive(self, seconds: float) -> str | None:
        if self._early:
            return self._early.pop(0)
        try:
            return str(self._socket.recv(seconds))
        except TimeoutError:
            return None
        except WebSocketException:
            return RECONNECTED if self._reconnect() else None

    def close(self) -> None:
        self._socket.close()

    def _reconnect(self) -> bool:
        if self._stop.is_set():
            return False
        progress.print(f"Lost the connection to {self.account.server}; trying again")
        give_up, pause = time.monotonic() + _RECONNECT_SECONDS, 0.25
        while not self._stop.wait(pause):
            try:
                self._socket = self._log_in()
                return True
            # The name is taken until the server sees that the old connection is gone.
            except (OSError, WebSocketException, NameRefused) as error:
                if time.monotonic() > give_up:
                    raise TallgrassError(
                        f"{self.account.server} has been away for {_RECONNECT_SECONDS} s: "
                        f"{_why(error)}"
                    ) from None
            pause = min(pause * 2, _LONGEST_PAUSE)
        return False

    def _log_in(self) -> ClientConnection:
        user, socket, popup = self.account.user, _open(self.account.server), ""
        self._early = []
        try:
            while True:
                message = str(socket.recv(_LOGIN_SECONDS))
                self._early.append(message)
                for line in message.split("\n"):
                    kind, _, rest = line[1:].partition("|")
                    if kind == "challstr":
                        socket.send(f"|/trn {user},0,{self.account.assertion(rest)}")
                    elif kind == "nametaken":
                        hint = "" if os.environ.get(PASSWORD) else f" (${PASSWORD} is not set)"
                        why = plain_text(rest.partition("|")[2])
                        raise NameRefused(f"the server refused the name {user}: {why}{hint}")
                    elif kind == "popup":
                        popup = plain_text(rest)
                    elif kind == "updateuser" and to_id(rest.partition("|")[0]) == to_id(user):
                        return socket
        except BaseException as error:
            socket.close()
            # A server that bans a player says so in a popup, and hangs up.
            if popup and isinstance(error, TimeoutError | WebSocketException):
                raise ConnectionError(f"the server says: {popup}") from None
            raise


def _open(server: str) -> ClientConnection:
    proxy = find_proxy(server)
    try:
        # Only websockets can reach a proxy by TLS, but it leaves a password percent-encoded.
        tunnel = _tunnel(proxy, server) if proxy and proxy.scheme != "https" else None
        return connect(
            server,
            sock=tunnel,
            proxy=proxy.url if proxy else None,
            ping_interval=_PING_SECONDS,
            ping_timeout=_PING_SECONDS,
            # A long battle's log comes as one message.
            max_size=2**26,
            max_queue=None,
            logger=_QUIET,
        )
    except (OSError, ProxyError, python_socks.ProxyError) as error:
        if not proxy or isinstance(error, ssl.SSLError):
            raise
        raise ConnectionError(proxy.failure(server, str(error))) from None


def _tunnel(proxy: Proxy, server: str) -> sockets.socket:
    url, target = proxy.url.replace("socks5h://", "socks5://"), parse_uri(server)
    through = python_socks.sync.Proxy.from_url(url, rdns=True)
    tunnel: sockets.socket = through.connect(target.host, target.port, _LOGIN_SECONDS)
    tunnel.settimeout(None)
    return tunnel


def _why(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or "it does not answer as Showdown does"
