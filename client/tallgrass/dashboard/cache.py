"""Results of slow calls, kept and renewed in the background for as long as they are asked for."""

import math
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from threading import Lock
from typing import Generic, TypeVar

from tallgrass.system.threads import in_thread

# How long a page waits for a renewal before it makes do with the result before.
_PATIENCE_SECONDS = 0.5
_LEAST_REST_SECONDS, _MOST_REST_SECONDS = 1, 60
_FORGET_SECONDS, _MOST_KEPT = 30, 64

_Result = TypeVar("_Result")


class Entry(Generic[_Result]):
    """One call's newest result, and its renewal if one is under way."""

    def __init__(self, call: Callable[[], _Result], rest: float) -> None:
        self._call, self._rest = call, rest
        self.asked = self._started = self._due = time.monotonic()
        self._took = math.inf
        self._before: Future[_Result] | None = None
        self._newest = in_thread(self._timed)

    def renew_if_due(self) -> None:
        self.asked = time.monotonic()
        if self._newest.done() and self.asked >= self._due:
            self._before, self._started = self._newest, self.asked
            self._newest = in_thread(self._timed)

    def latest(self) -> Future[_Result]:
        """The newest call that has ended; or the first, which may still be under way."""
        newest, before = self._newest, self._before
        wait([newest], max(0, self._started + _PATIENCE_SECONDS - time.monotonic()))
        return newest if newest.done() or before is None else before

    def _timed(self) -> _Result:
        try:
            return self._call()
        finally:
            # One slow call can be a stall of the network, which cost the scorer nothing.
            before, self._took = self._took, time.monotonic() - self._started
            rest = min(before, self._took) * self._rest
            self._due = time.monotonic() + min(max(_LEAST_REST_SECONDS, rest), _MOST_REST_SECONDS)


class Cache(Generic[_Result]):
    """Entries by key. However many pages are open, each call is made once at a time."""

    def __init__(self, rest: float = 0) -> None:
        """After a call, the next waits `rest` times as long as it took."""
        self._rest, self._lock = rest, Lock()
        self._entries: dict[Hashable, Entry[_Result]] = {}

    def entry(self, key: Hashable, call: Callable[[], _Result]) -> Entry[_Result]:
        with self._lock:
            oldest = time.monotonic() - _FORGET_SECONDS
            kept = [pair for pair in self._entries.items() if pair[1].asked > oldest]
            self._entries = dict(sorted(kept, key=lambda pair: pair[1].asked)[-_MOST_KEPT:])
            if key in self._entries:
                self._entries[key].renew_if_due()
            else:
                self._entries[key] = Entry(call, self._rest)
            return self._entries[key]
