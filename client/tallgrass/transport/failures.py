"""What went wrong on the way to a scorer, in the same words for both transports."""

import math
import re

from tallgrass.protocol.errors import (
    AccessDenied,
    DeadlineExceeded,
    InputError,
    TallgrassError,
    Unavailable,
    Unreached,
)
from tallgrass.transport.credentials import API_KEY, CA_FILE
from tallgrass.transport.proxy import Proxy

_CAUSES = {
    "refused|all connection attempts": "connection refused",
    "resolv|dns|name or service|nodename": "the host name is unknown",
    "wrong.version": "it does not use TLS, so drop the s from the scheme",
    "timed out|timeout": "the connection timed out",
    "ssl|tls|handshake": "the TLS handshake failed",
    "closed|reset|disconnected": "it hung up; if it uses TLS, write grpcs:// or https://",
}


class NoSuchCall(InputError):
    """A server answers, but lacks a call that this release has."""


def no_connection(address: object, details: str) -> TallgrassError:
    details = details.lower()
    if re.search("hostname verification|peer name|mismatch", details):
        return AccessDenied(
            f"the certificate at {address} is for another name; use an address that it lists"
        )
    if "certificate" in details:
        state = "has expired" if "expired" in details else "is not trusted"
        return AccessDenied(
            f"the certificate at {address} {state}; for a private CA or a self-signed "
            f"certificate, name its file in ${CA_FILE}"
        )
    causes = (text for words, text in _CAUSES.items() if re.search(words, details))
    cause = next(causes, "no server of that kind answers there")
    return Unreached(
        f"no scorer at {address} ({cause}); check the address, or start `tallgrass serve`"
    )


def too_late(address: object, timeout: float, proxy: Proxy | None = None) -> DeadlineExceeded:
    way = f" through {proxy}" if proxy else ""
    return DeadlineExceeded(
        f"the scorer at {address} did not answer within {timeout:g} s{way}; raise the timeout"
    )


def error_page(address: object, status: int, proxy: Proxy | None) -> TallgrassError:
    """The error for a page that a proxy sends in the scorer's place."""
    who = proxy or "a proxy"
    if status < 500:
        return AccessDenied(f"{who} denies access to the scorer at {address} (status {status})")
    return Unavailable(f"{who} got no answer from the scorer at {address} (status {status})")


def no_accounts(address: object) -> InputError:
    return InputError(f"the server at {address} keeps no account of runs: it is not Tallgrass")


def too_old(address: object) -> InputError:
    return NoSuchCall(f"the server at {address} is an older Tallgrass, or none; upgrade it")


def key_refused(address: object, key: str) -> AccessDenied:
    """The error for a refused key. It omits the server's words, which could hold the key."""
    if not key:
        return AccessDenied(f"the scorer at {address} needs an API key; put one in ${API_KEY}")
    return AccessDenied(f"the scorer at {address} refuses the API key: it is wrong or revoked")


def seconds_in(text: object, unit: float) -> float:
    """A retry delay, or 0 if it is none.

    >>> seconds_in("250", 0.001), seconds_in("soon", 1), seconds_in("-1", 1), seconds_in(None, 1)
    (0.25, 0.0, 0.0, 0.0)
    """
    try:
        seconds = float(str(text)) * unit
    except ValueError:
        return 0.0
    return seconds if 0 < seconds < math.inf else 0.0
