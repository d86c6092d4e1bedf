"""Checks each request's key against the file as it stands, and holds each key to its rate."""

import logging
import time
from collections.abc import Callable
from enum import Enum, auto

from tallgrass.protocol.address import is_loopback
from tallgrass.protocol.errors import AccessDenied, InputError, Overloaded, Unavailable
from tallgrass_server.access.keys import Key, KeyFile, digest

_log = logging.getLogger(__name__)


class RateLimited(Overloaded):
    """A key is over its rate. HTTP has a status of its own for this."""


class Purpose(Enum):
    """What a call is for. A key has its whole rate for each, so that watching slows no game."""

    SCORING = auto()
    DESCRIBING = auto()
    ACCOUNTS = auto()
    PROGRESS = auto()


class Guard:
    """Tells callers by their keys, and limits their rates."""

    def __init__(self, file: KeyFile | None, clock: Callable[[], float] = time.monotonic) -> None:
        """With no file, anyone may call. With one, keys are needed from when it first exists."""
        self._file, self._clock = file, clock
        self._stamp: object = None
        self._keys: dict[str, Key] | None = {}
        # By key and purpose: the requests that it has saved up, and when that was.
        self._allowances: dict[tuple[str, Purpose], tuple[float, float]] = {}
        self.needs_key = False
        self._refresh()

    @property
    def keys(self) -> list[Key]:
        return list((self._keys or {}).values())

    def identify(self, authorization: str | None) -> Key | None:
        """The caller's key, from the header's value; or None where no key is needed."""
        self._refresh()
        if not self.needs_key:
            return None
        if self._keys is None:
            raise Unavailable("the scorer cannot read its keys; try again shortly")
        scheme, _, secret = (authorization or "").strip().partition(" ")
        # Looking a hash up tells a caller nothing about the keys, however long it takes.
        if scheme.lower() != "bearer" or (key := self._keys.get(digest(secret.strip()))) is None:
            raise AccessDenied("this needs a valid API key, sent as `authorization: Bearer KEY`")
        return key

    def charge(self, key: Key | None, purpose: Purpose = Purpose.SCORING) -> None:
        """Count one request against a key's rate. It can save up a second's worth."""
        if key is None or key.rate is None:
            return
        now, most = self._clock(), max(1, key.rate)
        saved, then = self._allowances.get((key.name, purpose), (most, now))
        saved = min(most, saved + (now - then) * key.rate)
        if saved < 1:
            limit = f"the key {key.name} is over its limit of {key.rate:g} requests a second"
            raise RateLimited(limit, (1 - saved) / key.rate)
        self._allowances[key.name, purpose] = saved - 1, now

    def _refresh(self) -> None:
        if self._file is None:
            return
        try:
            status = self._file.path.stat()
            stamp: object = (status.st_ino, status.st_ctime_ns, status.st_size)
        except FileNotFoundError:
            stamp = None
        except OSError as error:
            stamp = error.errno
        if stamp == self._stamp:
            return
        # Deleting the file, or revoking the last key, never opens the scorer.
        self._stamp, self.needs_key = stamp, True
        try:
            self._keys = {key.sha256: key for key in self._file.read()}
        except (InputError, OSError) as error:
            self._keys = None
            _log.error("Refusing all requests until this is mended: %s", error)


def make_guard(
    host: str, file: KeyFile, *, no_auth: bool, tls: bool, trusted_network: bool
) -> Guard:
    """The guard for a host. Beyond loopback it takes keys and TLS, or flags to go without."""
    if no_auth:
        return Guard(None)
    if not file.read() and not is_loopback(host):
        raise InputError(
            f"on {host}, anyone who can reach this machine could use the scorer. Make a key with "
            f"`tallgrass keys add NAME` (there is none in {file.path}), or pass --no-auth"
        )
    if not (is_loopback(host) or tls or trusted_network):
        raise InputError(
            f"on {host} with no TLS, keys would cross the network in the clear. Pass --tls-cert "
            "and --tls-key, or --trusted-network if nobody else can read this network"
        )
    return Guard(file)
