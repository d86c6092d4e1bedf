"""Sends one step of load, and notes what became of each request. All times are the event loop's."""

import asyncio
import math
import random
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from tallgrass.loadtest.workloads import Game
from tallgrass.protocol.errors import (
    AccessDenied,
    BadReply,
    Overloaded,
    TallgrassError,
    Unavailable,
)
from tallgrass.protocol.reply import Reply, Timing, Usage
from tallgrass.protocol.request import Request
from tallgrass.protocol.status import status_of
from tallgrass.report.formats import counted

Send = Callable[[Request], Awaitable[Reply]]
# Is told the run id of each game that is over.
Ended = Callable[[str], None]

OK, REFUSED = "OK", "RESOURCE_EXHAUSTED"
# Planned, but not sent, since too many were still unanswered.
NOT_SENT = "NOT_SENT"
# Sent, and still unanswered when the test was stopped.
UNFINISHED = "UNFINISHED"
_MOST_IN_FLIGHT = 2_000
# Or a client would spin on a scorer that is away.
_PAUSE_AFTER_FAILURE = 0.1


@dataclass(frozen=True)
class Load:
    """How hard one step loads the scorer, and for how long. Times are in seconds."""

    # Requests a second, or None for a closed loop.
    rate: float | None
    poisson: bool
    # The games that take turns. In a closed loop, each is a client.
    clients: int
    think: float
    warm_up: float
    duration: float | None
    requests: int | None
    seed: int = 0

    @property
    def label(self) -> str:
        """Tells it from the other levels of its test."""
        return f"{self.rate:,g}/s" if self.rate else counted(self.clients, "client")

    def __str__(self) -> str:
        if self.rate is not None:
            rate = f"{self.rate:,.1f}" if self.rate >= 1 else f"{self.rate:.2g}"
            return f"{rate} requests a second, {'Poisson' if self.poisson else 'constant'}"
        clients = f"{counted(self.clients, 'client')} in a closed loop"
        return f"{clients}, thinking {self.think:g} s" if self.think else clients


class Sample(NamedTuple):
    """What became of one request. Times are in seconds from the step's start."""

    planned: float
    sent: float
    done: float
    # When the next was due: the same client's, in a closed loop.
    next_due: float
    code: str
    # Always 0 in an open loop.
    client: int = 0
    run_id: str = ""
    usage: Usage = Usage()
    timing: Timing = Timing()
    # The address that answered.
    scorer: str = ""
    error: str = ""

    @property
    def latency_ms(self) -> float:
        """Counted from when it was due, so that a late generator hides no delay."""
        return (self.done - self.planned) * 1000


class _Player:
    """Plays game after game, with one request in flight at most, so that each keeps its order."""

    def __init__(self, games: Iterator[Game], ended: Ended) -> None:
        self._games, self._ended, self._run_id = games, ended, ""
        self._game: Game = iter(())
        self.retry: Request | None = None

    def next(self) -> Request:
        request, self.retry = self.retry or next(self._game, None), None
        while request is None:
            self._ended(self._run_id)
            self._game = next(self._games)
            request = next(self._game, None)
        self._run_id = request.run_id
        return request


class Driver:
    """Sends the requests of one step, and keeps a sample of each."""

    def __init__(
        self, send: Send, games: Iterator[Game], load: Load, ended: Ended = lambda _: None
    ) -> None:
        self._send, self._load = send, load
        self._new_player = partial(_Player, games, ended)
        self._random = random.Random(load.seed)
        self._loop = asyncio.get_running_loop()
        self._started = self._loop.time()
        self._end = load.warm_up + (load.duration or math.inf)
        self._left = load.requests or math.inf
        self.samples: list[Sample] = []
        self.in_flight = 0
        self._has_measured, self._counted_out = False, asyncio.Event()

    def now(self) -> float:
        return self._loop.time() - self._started

    async def run(self) -> None:
        """Send until the limit, and then wait until every request has its outcome."""
        try:
            async with asyncio.TaskGroup() as group:
                if self._load.rate is None:
                    for number in range(self._load.clients):
                        group.create_task(self._client(number))
                else:
                    await self._arrivals(self._load.rate, group)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _client(self, number: int) -> None:
        """One client of a closed loop. Think times vary, or clients would fall into step."""
        player, think = self._new_player(), self._load.think

        def next_due(pause: float) -> float:
            return self.now() + max(pause, think * self._random.uniform(0.5, 1.5))

        planned = self._random.uniform(0, think)
        while await self._wait_for_turn(planned):
            planned = await self._ask(player, planned, next_due, number)
        if not self._has_measured and self.now() >= self._end:
            # The warm-up's requests outlasted the test, which would have no latency to report.
            await self._ask(player, self.now(), next_due, number)

    async def _arrivals(self, rate: float, group: asyncio.TaskGroup) -> None:
        """An open loop. A request that is sent late keeps the time at which it was due."""
        idle = deque(self._new_player() for _ in range(self._load.clients))

        async def ask(planned: float, next_due: float) -> None:
            player = idle.popleft() if idle else self._new_player()
            await self._ask(player, planned, lambda _: next_due)
            idle.append(player)

        planned, number = 0.0, 0
        while self._claim_request(planned):
            await asyncio.sleep(planned - self.now())
            number += 1
            gap = self._random.expovariate(rate)
            next_due = planned + gap if self._load.poisson else number / rate
            if self.in_flight < _MOST_IN_FLIGHT:
                group.create_task(ask(planned, next_due))
            else:
                self.samples.append(Sample(planned, self.now(), self.now(), next_due, NOT_SENT))
            planned = next_due

    async def _wait_for_turn(self, planned: float) -> bool:
        """Claim a request only once it is due, or the last ones would meet a lighter load."""
        if planned < self._end:
            with suppress(TimeoutError):
                async with asyncio.timeout(planned - self.now()):
                    await self._counted_out.wait()
        return self._claim_request(planned)

    def _claim_request(self, planned: float) -> bool:
        """Count a request that is due then, unless the step is over."""
        if planned < self._load.warm_up:
            return True
        if planned >= self._end or self._left <= 0:
            return False
        self._left -= 1
        self._has_measured = True
        if not self._left:
            self._counted_out.set()
        return True

    async def _ask(
        self, player: _Player, planned: float, next_due: Callable[[float], float], client: int = 0
    ) -> float:
        """Send a player's next request, and return `next_due` of the pause that it calls for."""
        request, sent = player.next(), self.now()

        def keep(code: str, pause: float = 0, **outcome: Any) -> float:
            times = planned, sent, self.now(), next_due(pause)
            self.samples.append(Sample(*times, code, client, request.run_id, **outcome))
            return times[-1]

        self.in_flight += 1
        try:
            reply = await self._send(request)
        except asyncio.CancelledError:
            keep(UNFINISHED)
            raise
        except AccessDenied:
            raise
        except TallgrassError as error:
            code = "BAD_REPLY" if isinstance(error, BadReply) else status_of(error).grpc.name
            if isinstance(error, Unavailable):
                # It reached no cache, and a real game would ask it again.
                player.retry = request
            asked = error.retry_after if isinstance(error, Overloaded) else 0
            return keep(code, max(_PAUSE_AFTER_FAILURE, asked), error=sys.intern(str(error)))
        finally:
            self.in_flight -= 1
        return keep(OK, usage=reply.usage, timing=reply.timing, scorer=reply.scorer)
