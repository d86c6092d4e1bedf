"""The proxy that the environment names for an address, and its failures in words.

gRPC, httpx and websockets each read these variables in their own way, so none of them is left to.
"""

import ipaddress
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from urllib.parse import quote, unquote, urlsplit

from tallgrass.protocol.address import is_loopback
from tallgrass.protocol.errors import AccessDenied, InputError, ScorerError, Unreached

# For each scheme, the first of these `NAME_proxy` that is set counts.
_VARIABLES = {
    "http": ("http", "all"),
    "https": ("https", "all"),
    "grpc": ("grpc", "https", "http"),
    "ws": ("ws", "socks", "https", "http", "all"),
    "wss": ("wss", "socks", "https", "all"),
}
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443, "socks5h": 1080}
# All stand for SOCKS5 with names looked up by the proxy, which is all that httpx speaks.
_SOCKS = ("socks", "socks5", "socks5h")
_STATUS = re.compile(r"(?:^|response code |http )([1-5]\d\d)\b")
_CAUSES = {
    "server could not connect|unreachable|destination": "cannot reach it",
    "refused|all connection attempts": "refuses the connection",
    "certificate": "has a certificate that is not trusted, or passes one on",
    "resolv|dns|name or service|nodename": "has an unknown host name",
    "timed out|timeout": "does not answer",
}


@dataclass(frozen=True)
class Proxy:
    """A proxy, and where it is set. Printed, it shows no user or password."""

    scheme: str
    host_and_port: str
    source: str
    login: str = field(default="", repr=False)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.login}{self.host_and_port}"

    def __str__(self) -> str:
        return f"the proxy {self.scheme}://{self.host_and_port} in {self.source}"

    def failure(self, address: object, details: str) -> ScorerError:
        """The error for a connection that failed, from a library's words, which are not shown."""
        details = details.lower()
        status = int(found[1]) if (found := _STATUS.search(details)) else 0
        if status == 407 or re.search("password|authenticat", details):
            return AccessDenied(f"{self} needs a user and password, or refuses those given")
        advice = "check the proxy, or list the host in $no_proxy"
        if 400 <= status < 500 or "not allowed" in details:
            code = f" (status {status})" if status else ""
            return AccessDenied(f"{self} denies access to {address}{code}; {advice}")
        causes = (text for words, text in _CAUSES.items() if re.search(words, details))
        cause = next(causes, "hung up, or the server beyond it did")
        cause = f"cannot reach it (status {status})" if status else cause
        return Unreached(f"no connection to {address}: {self} {cause}; {advice}")


def find_proxy(url: str) -> Proxy | None:
    """The proxy for a URL, if it has one. This machine's own addresses never do."""
    parts = urlsplit(url)
    scheme, host = parts.scheme.replace("grpcs", "grpc"), parts.hostname or ""
    # An empty $grpc_proxy is gRPC's own way to go without one.
    if is_loopback(host) or (scheme == "grpc" and os.environ.get("grpc_proxy") == ""):  # noqa: SIM112
        return None
    # Here, since it is slow to import.
    from urllib.request import getproxies, getproxies_environment

    if scheme == "grpc":
        # gRPC's own rule is lower case only. More would send calls where its users do not expect.
        settings = {name: os.environ.get(f"{name}_proxy", "") for name in _VARIABLES["grpc"]}
        exempt = getproxies_environment()
        settings["no"] = exempt.get("no_grpc", exempt.get("no", ""))
    else:
        # On macOS and Windows these include the system's settings.
        settings = getproxies()
    port = parts.port or _PORTS.get(scheme)
    if any(_covers(entry, host, port) for entry in re.findall(r"[^,;\s]+", settings.get("no", ""))):
        return None
    names = (name for name in _VARIABLES.get(scheme, ()) if settings.get(name, "").strip())
    name = next(names, None)
    return _parse(settings[name], name) if name else None


def unused_by_grpc(url: str) -> Proxy | None:
    """A proxy that gRPC goes past, and which may be why it cannot connect."""
    with suppress(InputError):
        return find_proxy(url) or find_proxy(f"https://{urlsplit(url).netloc}")
    return None


def proxy_note() -> str:
    """Words for the end of a failed download by pip or npm, which read the variables themselves."""
    proxy = find_proxy("https://registry.invalid")
    return f"; check {proxy}" if proxy else ""


def _parse(value: str, name: str) -> Proxy:
    variables = (
        f"${k}" for k, v in os.environ.items() if (k.lower(), v) == (f"{name}_proxy", value)
    )
    source, text = max(variables, default="the system's settings"), value.strip()
    with suppress(ValueError):
        url = urlsplit(text if "://" in text else f"http://{text}")
        is_socks = url.scheme in _SOCKS or (name, url.scheme) == ("socks", "http")
        scheme, host = "socks5h" if is_socks else url.scheme, url.hostname or ""
        host = f"[{ipaddress.IPv6Address(host)}]" if ":" in host else host.encode("idna").decode()
        # A bare / or # in a password would make the user's name the host.
        is_whole = "@" not in url.path + url.query + url.fragment
        if (
            scheme in ("http", "https", "socks5h")
            and re.fullmatch(r"[][\w.:-]+", host)
            and is_whole
        ):
            user, password = (
                quote(unquote(t or ""), safe="") for t in (url.username, url.password)
            )
            login = f"{user}:{password}@" if user or password else ""
            return Proxy(scheme, f"{host}:{url.port or _PORTS[scheme]}", source, login)
    # Not quoted, since it could hold a password.
    raise InputError(
        f"{source} names no usable proxy; write http://HOST:PORT or socks5://HOST:PORT, with any "
        "USER:PASSWORD@ percent-encoded, or unset it"
    )


def _covers(entry: str, host: str, port: int | None) -> bool:
    """Whether an entry of $no_proxy stands for a host. One that makes no sense stands for none.

    >>> _covers("10.0.0.0/8", "10.1.2.3", 80), _covers(".lan:80", "gpu.lan", 443)
    (True, False)
    """
    entry = entry.lower().strip("\"'").rpartition("://")[2].rstrip("/")
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):([0-9]{1,5})", entry):
        if int(with_port[2]) != port:
            return False
        entry = with_port[1]
    entry, host = re.sub(r"[][]", "", entry), host.rstrip(".")
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    domain = entry.removeprefix("*.").strip(".")
    return fnmatchcase(host, domain) or host.endswith(f".{domain}")
