"""Holds requests in the gateway, where they can be ordered and dropped, until it is their turn."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from tallgrass.protocol.errors import Overloaded
from tallgrass.protocol.info import LIMITS
from tallgrass_server.gateway.fair_queue import Caller, FairQueue, Ticket
from tallgrass_server.monitoring.call_record import stage

# However short a question is, it has the template's tokens around it.
_FEWEST_TOKENS = 64
# A request that proves this many times larger than it looked is judged again.
_MISJUDGED = 4
# A request of several steps holds at most this part of the queue, since others pass between them.
_LONG_REQUEST_SHARE = 1 / 4
# The weight of the newest request in each running mean.
_NEWEST = 0.1
# A request that is let in should finish well before its deadline, or its work may be wasted.
_DEADLINE_SHARE = 0.8
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 30


@dataclass(eq=False)
class Turn:
    """A request's use of the slots: one at a time, given up between its steps."""

    ticket: Ticket
    # Of the step that it waits for or is in.
    tokens: int
    # Of that step and all before it, as counted.
    tokens_asked: int = 0
    waited: float = 0
    has_slot: asyncio.Event = field(default_factory=asyncio.Event)


class Admission:
    """The gateway's queue: it refuses what cannot fit, and gives the rest slots in fair order."""

    def __init__(
        self, most_tokens: int, slots: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        """`slots` requests at a time are compiled and passed on."""
        self.queue = FairQueue(most_tokens)
        self._free_slots, self._slots, self._clock = slots, slots, clock
        self._turns: dict[Ticket, Turn] = {}
        self._tokens_per_byte = 0.4
        # Running means of the time between answers while busy, and of their tokens.
        self._seconds = self._tokens = 0.0
        self._busy_since = 0.0

    def admit(
        self, caller: Caller, size: int, seconds_left: float | None, questions: int = 1
    ) -> Ticket:
        """Give a request a place or refuse it, by tokens estimated from its size."""
        queue = self.queue
        tokens = max(_FEWEST_TOKENS * max(1, questions), round(size * self._tokens_per_byte))
        # Beyond that it has several steps, or does not fit the model.
        tokens = min(tokens, LIMITS.max_prompt_tokens)
        if not (refusal := queue.refusal(caller, tokens)):
            ticket = queue.ticket(caller, tokens)
            if seconds_left is None or not queue.waiting:
                return ticket
            if self._time_for(queue.tokens_ahead(ticket) + tokens) < seconds_left * _DEADLINE_SHARE:
                return ticket
            refusal = "the wait in the scorer's queue would outlast this request's deadline"
        raise self._overloaded(refusal)

    @asynccontextmanager
    async def turn(self, ticket: Ticket) -> AsyncIterator[Turn]:
        """Wait for a slot, and hold it. Nothing may be awaited between `admit` and this."""
        if self._free_slots == self._slots:
            self._busy_since = self._clock()
        self.queue.add(ticket)
        turn = self._turns[ticket] = Turn(ticket, ticket.tokens)
        try:
            await self._wait_for_slot(turn)
            yield turn
            self._record_speed(turn)
        finally:
            self.queue.remove(ticket)
            self._free_slots += self._turns.pop(ticket).has_slot.is_set()
            self._fill_slots()

    async def step(self, turn: Turn, tokens: int, tokens_left: int) -> None:
        """Wait for the turn of one call to an engine. Others may be served first."""
        ticket, is_first = turn.ticket, not turn.tokens_asked
        turn.tokens_asked += tokens
        if is_first and not tokens_left and tokens <= _MISJUDGED * ticket.tokens:
            return
        room = tokens + tokens_left
        if tokens_left:
            room = min(room, round(self.queue.most_tokens * _LONG_REQUEST_SHARE))
        # Once work on it has begun it is never refused, and so cannot grow.
        if refusal := self.queue.resize(ticket, room if is_first else min(room, ticket.tokens)):
            raise self._overloaded(refusal)
        if not is_first:
            self._record_speed(turn)
        turn.tokens = tokens
        turn.has_slot.clear()
        self._free_slots += 1
        self.queue.wait_again(ticket, tokens)
        await self._wait_for_slot(turn)

    def learn(self, size: int, billed_tokens: int) -> None:
        """Refine the estimate of tokens. A floor keeps padding from widening the queue."""
        measured = min(max(billed_tokens / size, 0.15), 1)
        self._tokens_per_byte += (measured - self._tokens_per_byte) * _NEWEST

    async def _wait_for_slot(self, turn: Turn) -> None:
        started = self._clock()
        self._fill_slots()
        with stage("queue"):
            await turn.has_slot.wait()
        turn.waited += self._clock() - started

    def _record_speed(self, turn: Turn) -> None:
        now = self._clock()
        self._seconds += (now - self._busy_since - self._seconds) * _NEWEST
        self._tokens += (turn.tokens - self._tokens) * _NEWEST
        self._busy_since = now

    def _overloaded(self, refusal: str) -> Overloaded:
        pause = min(max(_SHORTEST_PAUSE, self._time_for(self.queue.tokens / 4)), _LONGEST_PAUSE)
        return Overloaded(f"{refusal}; try again in {pause:.2f} s", pause)

    def _time_for(self, tokens: float) -> float:
        return tokens * self._seconds / self._tokens if self._tokens else 0

    def _fill_slots(self) -> None:
        while self._free_slots and self.queue.waiting:
            self._free_slots -= 1
            self._turns[self.queue.next()].has_slot.set()
