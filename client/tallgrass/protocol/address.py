"""A scorer's address, and lists of them."""

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError

DEFAULT_PORT = 7070
DEFAULT_HTTP_PORT = 7071
DEFAULT_METRICS_PORT = 7072


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def split_names(given: str | Iterable[str]) -> list[str]:
    """Each scorer that is named, once. A text can hold several, with commas or spaces between.

    >>> split_names(["grpc://a:1, grpc://b:1", "grpc://a:1"])
    ['grpc://a:1', 'grpc://b:1']
    """
    texts = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(text, str) for text in texts):
        raise InputError("a scorer's address is text, and several are a list of texts")
    return list(dict.fromkeys(name for text in texts for name in re.findall(r"[^,\s]+", text)))


def split_addresses(given: str | Iterable[str]) -> list[str]:
    """Each address with its scheme. Two ways to write the same one count once.

    >>> split_addresses("a,grpc://A:7070/,https://b,https://b/v1/")
    ['grpc://a:7070', 'https://b']
    """
    found: dict[str, str] = {}
    for name in split_names(given):
        if name.lower().startswith(("http://", "https://")):
            root = name.lower().rstrip("/").removesuffix("/v1/systemone").removesuffix("/v1")
            found.setdefault(root, name)
        else:
            found.setdefault(address := str(Address.parse(name)), address)
    return list(found.values())


@dataclass(frozen=True)
class Address:
    """The host and port of a gRPC server, and whether it takes TLS."""

    host: str
    port: int
    tls: bool = False

    @classmethod
    def parse(cls, text: str, default_port: int = DEFAULT_PORT) -> "Address":
        """Read grpc://HOST:PORT or grpcs://HOST:PORT. The scheme and the port can be left out.

        >>> str(Address.parse("[::1]"))
        'grpc://[::1]:7070'
        """
        wrong = InputError(
            f"{quote(text)} is no gRPC address; write grpc://HOST:PORT, or grpcs:// for TLS"
        )
        try:
            url = urlsplit(text.strip() if "://" in text else f"grpc://{text.strip()}")
            port = default_port if url.port is None else url.port
        except ValueError:
            raise wrong from None
        extras = url.path.strip("/") or url.query or url.fragment or url.username
        if url.scheme not in ("grpc", "grpcs") or not url.hostname or not port or extras:
            raise wrong
        return cls(url.hostname, port, tls=url.scheme == "grpcs")

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def target(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def channel_options(self, proxy_url: str = "") -> list[tuple[str, int | str]]:
        return [
            # Left to itself, gRPC would send even loopback calls to the proxy in $http_proxy.
            ("grpc.http_proxy", proxy_url) if proxy_url else ("grpc.enable_http_proxy", 0),
            # Despite its name, the time allowed for one attempt to connect (20 s by default).
            ("grpc.min_reconnect_backoff_ms", 5_000),
            # Find a scorer that has come back within a second, not gRPC's two minutes.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1_000),
            # A shared connection would pass one client's failure on to the next.
            ("grpc.use_local_subchannel_pool", 1),
            # A reply repeats the request's names beside their numbers, so it can be larger.
            ("grpc.max_receive_message_length", 16 * 1024 * 1024),
        ]

    def __str__(self) -> str:
        return f"{'grpcs' if self.tls else 'grpc'}://{self.target}"
