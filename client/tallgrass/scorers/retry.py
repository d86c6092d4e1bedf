"""Retries calls to a scorer that is away, so that a restart or a dead link costs only time."""

import time
from collections.abc import Callable
from functools import partial
from threading import Event, Lock
from typing import TypeVar

from tallgrass import DeadlineExceeded, Info, Reply, Request, Scorer, Unavailable
from tallgrass.protocol.errors import Unreached, asked_pause
from tallgrass.system.console import printable, progress

DEFAULT_WAIT = 600.0
_PAUSE_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 30

_Result = TypeVar("_Result")


class Stopped(Exception):
    """The user stopped the work while it was waiting."""


class Retrier:
    """Calls a scorer until it answers. Its callers share one, so that each absence is told once."""

    def __init__(self, seconds: float | None, stop: Event, *, is_embedded: bool) -> None:
        """Unless `seconds` is given, a scorer that has never been reached is a wrong address."""
        self._seconds = DEFAULT_WAIT if seconds is None else seconds
        self._expected = seconds is not None
        self._stop, self._is_embedded = stop, is_embedded
        self._lock = Lock()
        self._waiting = 0
        self._told: float | None = None

    def call(self, call: Callable[[], _Result]) -> _Result:
        since: float | None = None
        said: Exception | None = None
        answered = False
        try:
            while True:
                try:
                    result = call()
                except (Unavailable, DeadlineExceeded) as error:
                    if since is None:
                        since = time.monotonic()
                        self._count(+1)
                    if not isinstance(error, Unreached):
                        said = error
                    elif said:
                        # Why it went, such as its --max-spend, says more than a closed port.
                        error = Unreached(f"it has gone. Before that, {said}")
                    self._wait(error, time.monotonic() - since)
                else:
                    self._expected = True
                    answered = True
                    return result
        finally:
            if since is not None:
                self._count(-1, answered=answered)

    def _wait(self, error: Unavailable | DeadlineExceeded, waited: float) -> None:
        if isinstance(error, Unavailable):
            self._expected |= not isinstance(error, Unreached)
            if self._is_embedded and isinstance(error, Unreached):
                raise Unavailable("the embedded scorer has died, and nothing will restart it")
        if not (self._expected and self._seconds):
            raise error
        if waited >= self._seconds:
            raise Unavailable(f"gave up on the scorer after {self._seconds:g} s: {error}")
        left = self._seconds - waited
        with self._lock:
            is_due = self._told is None or time.monotonic() > self._told + _SECONDS_BETWEEN_LINES
            if is_due and not self._stop.is_set():
                self._told = time.monotonic()
                progress.print(printable(f"Waiting up to {left:,.0f} s for the scorer: {error}"))
        if self._stop.wait(min(left, max(_PAUSE_SECONDS, asked_pause(error)))):
            raise Stopped

    def _count(self, change: int, *, answered: bool = False) -> None:
        with self._lock:
            self._waiting += change
            if answered and not self._waiting and self._told is not None:
                self._told = None
                progress.print("The scorer is back")


class RetryingScorer:
    """A scorer whose calls go through a Retrier."""

    def __init__(self, scorer: Scorer, retrier: Retrier) -> None:
        self._scorer, self._retrier = scorer, retrier

    def score(self, request: Request) -> Reply:
        return self._retrier.call(partial(self._scorer.score, request))

    def info(self) -> Info:
        return self._retrier.call(self._scorer.info)

    def close(self) -> None:
        self._scorer.close()
