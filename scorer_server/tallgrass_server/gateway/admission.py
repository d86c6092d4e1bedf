"""Holds requests in the gateway, where they can be ordered and dropped, until it is their turn."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from tallgrass._errors import Overloaded
from tallgrass_server.gateway.fair_queue import Caller, FairQueue, Ticket

# However short a request is, it costs a round trip through the engine.
_FEWEST_TOKENS = 64
# The weight of the newest request in each running mean.
_NEWEST = 0.1
# A request that is let in should finish well before its deadline, or its work may be wasted.
_DEADLINE_SHARE = 0.8
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 30


class Admission:
    def __init__(
        self, most_tokens: int, slots: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        """`slots` requests at a time are compiled and passed on."""
        self.queue = FairQueue(most_tokens)
        self._free_slots, self._slots, self._clock = slots, slots, clock
        self._turns: dict[Ticket, asyncio.Event] = {}
        self._tokens_per_byte = 0.4
        # Running means of the time between answers while busy, and of their tokens.
        self._seconds = self._tokens = 0.0
        self._busy_since = 0.0

    def admit(self, caller: Caller, size: int, seconds_left: float | None) -> Ticket:
        """Refuse now or never. Tokens are estimated from the size, since counting is not cheap."""
        tokens = max(_FEWEST_TOKENS, round(size * self._tokens_per_byte))
        queue = self.queue
        if not (refusal := queue.refusal(caller, tokens)):
            ticket = queue.ticket(caller, tokens)
            if seconds_left is None or not queue.waiting:
                return ticket
            if self._time_for(queue.tokens_ahead(ticket) + tokens) < seconds_left * _DEADLINE_SHARE:
                return ticket
            refusal = "the wait in the scorer's queue would outlast this request's deadline"
        pause = min(max(_SHORTEST_PAUSE, self._time_for(queue.tokens / 4)), _LONGEST_PAUSE)
        raise Overloaded(f"{refusal}; try again in {pause:.2f} s", pause)

    @asynccontextmanager
    async def turn(self, ticket: Ticket) -> AsyncIterator[None]:
        """Wait for a slot, and hold it. Nothing may be awaited between `admit` and this."""
        if self._free_slots == self._slots:
            self._busy_since = self._clock()
        self.queue.add(ticket)
        turn = self._turns[ticket] = asyncio.Event()
        try:
            self._fill_slots()
            await turn.wait()
            yield
            now = self._clock()
            self._seconds += (now - self._busy_since - self._seconds) * _NEWEST
            self._tokens += (ticket.tokens - self._tokens) * _NEWEST
            self._busy_since = now
        finally:
            self.queue.remove(ticket)
            self._free_slots += self._turns.pop(ticket).is_set()
            self._fill_slots()

    def learn(self, size: int, billed_tokens: int) -> None:
        """From an answered request. Its floor keeps padded requests from widening the queue."""
        measured = min(max(billed_tokens / size, 0.15), 1)
        self._tokens_per_byte += (measured - self._tokens_per_byte) * _NEWEST

    def _time_for(self, tokens: float) -> float:
        return tokens * self._seconds / self._tokens if self._tokens else 0

    def _fill_slots(self) -> None:
        while self._free_slots and self.queue.waiting:
            self._free_slots -= 1
            self._turns[self.queue.next()].set()
