"""A connection to one scorer or several, for blocking code or for one event loop."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from tallgrass.pool.member import CHECK_TIMEOUT
from tallgrass.pool.router import Router, Steps
from tallgrass.protocol.address import split_addresses
from tallgrass.protocol.errors import InputError
from tallgrass.protocol.info import Info
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.reply import Reply
from tallgrass.protocol.request import Request
from tallgrass.system.threads import in_thread
from tallgrass.transport import connect
from tallgrass.transport.credentials import Credentials

_POLL_SECONDS = 0.1
_CHECK_POLL_SECONDS = 0.005

_T = TypeVar("_T")


class Pool:
    """Tries a call at most once at each scorer. With one address, it adds nothing to the call."""

    def __init__(
        self, given: str | Sequence[str], credentials: Credentials, timeout: float
    ) -> None:
        self.addresses = split_addresses(given)
        if not self.addresses:
            raise InputError("name at least one scorer, as grpc://HOST:PORT or https://HOST")
        self._transports = {one: connect(one, credentials, timeout) for one in self.addresses}
        self._only = self._transports[self.addresses[0]]
        self._router, self._has_missed_a_report = None, False
        self._keeps_runs = True
        if len(self.addresses) > 1:
            checks = {one: connect(one, credentials, CHECK_TIMEOUT) for one in self.addresses}
            self._router = Router(checks, timeout)

    def tell(self, say: Callable[[str], None]) -> None:
        """Give the news of scorers that are lost and back to this function, and not to the log."""
        if self._router:
            self._router.say = say

    def spread_runs(self) -> None:
        """Send each request where the fewest are in flight, even if it names a run."""
        self._keeps_runs = False

    def score(self, request: Request, seconds: float) -> Reply:
        if not self._router:
            return _named(self.addresses[0], self._only.score(request, seconds))

        def start(address: str, left: float) -> Any:
            return in_thread(partial(self._transports[address].score, request, left))

        run_id = request.run_id if self._keeps_runs else ""
        return _named(*_run(self._router.route(run_id, start, seconds, is_scoring=True)))

    def info(self, seconds: float) -> Info:
        return _run(self._router.info(seconds)) if self._router else self._only.info(seconds)

    def report(self, progress: ProgressReport, seconds: float) -> None:
        """Tell the scorer that the run is with."""

        def start(address: str, left: float) -> Any:
            return in_thread(partial(self._transports[address].report, progress, left))

        if self._router:
            _run(self._router.route(progress.run_id, start, seconds, is_scoring=False))
            return
        if self._has_missed_a_report:
            # A scorer that has frozen would count each further try on waking.
            self._only.info(seconds)
        self._has_missed_a_report = True
        self._only.report(progress, seconds)
        self._has_missed_a_report = False

    def release(self, run_id: str) -> None:
        """Say that a run has ended, so that the next one can take its place."""
        if self._router:
            self._router.release(run_id)

    def close(self) -> None:
        if self._router:
            self._router.close()
        for transport in self._transports.values():
            transport.close()

    async def score_async(self, request: Request, seconds: float) -> Reply:
        if not self._router:
            return _named(self.addresses[0], await self._only.score_async(request, seconds))

        def start(address: str, left: float) -> Any:
            return asyncio.create_task(self._transports[address].score_async(request, left))

        steps = self._router.route(request.run_id, start, seconds, is_scoring=True)
        return _named(*await _run_async(steps))

    async def info_async(self, seconds: float) -> Info:
        if self._router:
            return await _run_async(self._router.info(seconds))
        return await self._only.info_async(seconds)

    async def close_async(self) -> None:
        if self._router:
            self._router.close()
        for transport in self._transports.values():
            await transport.close_async()


def _named(address: str, reply: Reply) -> Reply:
    return replace(reply, scorer=address)


def _run(steps: Steps[_T]) -> _T:
    with closing(steps):
        try:
            while True:
                futures.wait([next(steps)], _POLL_SECONDS)
        except StopIteration as end:
            result: _T = end.value
            return result


async def _run_async(steps: Steps[_T]) -> _T:
    with closing(steps):
        try:
            while True:
                if isinstance(step := next(steps), asyncio.Future):
                    await asyncio.wait([step], timeout=_POLL_SECONDS)
                else:
                    # A check, whose thread can outlive the loop and so must not call into it.
                    await asyncio.sleep(_CHECK_POLL_SECONDS)
        except StopIteration as end:
            result: _T = end.value
            return result
