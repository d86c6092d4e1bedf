"""Where and as whom to play, and the login server's word that the name is ours."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx

from tallgrass import InputError, ScorerError
from tallgrass.protocol.address import is_loopback
from tallgrass.protocol.content import quote
from tallgrass.transport.web import WebTransport
from tallgrass_harness.games.showdown.dex import to_id
from tallgrass_harness.games.showdown.online import PASSWORD
from tallgrass_harness.games.showdown.protocol.plain_text import plain_text

_SCHEMES = {"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}
_LONGEST_NAME = 18
_LOGIN_SECONDS = 20


@dataclass(frozen=True)
class Account:
    """A user name on a server, and the login server that vouches for it."""

    server: str
    user: str
    login_server: str

    def __post_init__(self) -> None:
        check_name(self.user, "--user")
        if not _is_private(self.login_server, "http"):
            raise InputError(
                f"--login-server gets your password, so it must be https:// or on this machine, "
                f"not {quote(self.login_server)}"
            )
        if os.environ.get(PASSWORD) and not _is_private(self.server, "ws"):
            raise InputError(
                f"the server gets your login, so it must be wss:// or on this machine, not "
                f"{quote(self.server)}; for one that takes no password, unset ${PASSWORD}"
            )

    def assertion(self, challenge: str) -> str:
        """The proof that the name is ours. With no password there is none.

        Only a server run with --no-security takes that.
        """
        if not (password := os.environ.get(PASSWORD)):
            return ""
        form = {"name": self.user, "pass": password, "challstr": challenge}
        try:
            with httpx.Client(transport=WebTransport(), timeout=_LOGIN_SECONDS) as client:
                response = client.post(self.login_server, data=form)
            reply = json.loads(response.raise_for_status().text.removeprefix("]"))
            assertion = str(reply.get("assertion") or "")
        except (httpx.HTTPError, ScorerError, ValueError, AttributeError) as error:
            raise ConnectionError(f"the login server failed: {error}") from None
        # One that starts with a semicolon is a refusal.
        if not assertion or assertion.startswith(";"):
            why = reply.get("actionerror") or assertion.lstrip(";") or "wrong name or password"
            why = plain_text(str(why))
            raise InputError(f"the login server refused {self.user}: {why}; check ${PASSWORD}")
        return assertion


def _is_private(url: str, scheme: str) -> bool:
    """Whether a URL has TLS, or stays on this machine."""
    with suppress(ValueError):
        parts = urlsplit(url)
        is_here = is_loopback(parts.hostname or "")
        return parts.scheme == f"{scheme}s" or (parts.scheme == scheme and is_here)
    return False


def socket_url(address: str) -> str:
    """The server's WebSocket, from the address that a browser would use or from the socket's own.

    >>> socket_url("localhost:8000"), socket_url("https://sim.example/")
    ('ws://localhost:8000/showdown/websocket', 'wss://sim.example/showdown/websocket')
    """
    with suppress(ValueError):
        parts = urlsplit(address.strip() if "://" in address else f"ws://{address.strip()}")
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and not parts.username:
            path = parts.path.rstrip("/") or "/showdown/websocket"
            return f"{_SCHEMES[parts.scheme]}://{parts.netloc}{path}"
    raise InputError(f"--server takes ws://HOST:PORT or wss://HOST, not {quote(address)}")


def check_name(name: str, flag: str) -> None:
    """Refuse what is no user name: in a command, a comma or a bar would start another field."""
    if not (0 < len(to_id(name)) <= _LONGEST_NAME and name.isprintable()) or set(name) & set(",|;"):
        raise InputError(
            f"{flag} takes a Showdown name of 1 to {_LONGEST_NAME} letters and digits, "
            f"with no comma, semicolon or bar, not {quote(name)}"
        )
