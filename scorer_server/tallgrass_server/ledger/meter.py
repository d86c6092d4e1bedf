"""One GPU's clock. It is told of each call to an engine, and has no time of its own.

A call's tokens, and the part of it that was work, are known only when it ends. So time is final up
to the oldest call that is still out, and after that is an estimate.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tallgrass.cost.statement import MINUTE
from tallgrass_server.ledger.shares import Span, shares


class Account(NamedTuple):
    """Who pays for a request, and for which model."""

    key: str
    run: str
    batch: str
    model: str


class Charge(NamedTuple):
    """A share of the time from `start` to `end`, which lie in one minute."""

    account: Account
    start: float
    end: float
    seconds: float


@dataclass(eq=False)
class Call:
    """One call to an engine, and the time in which the GPU worked on it."""

    account: Account
    # The name of its engine, if that runs one batch of calls at a time, in their order.
    lane: str | None
    sent: float
    tokens: int
    # None while it waits behind another in its lane.
    start: float | None
    end: float | None = None


class Meter:
    """Turns the calls to a GPU's engines into charges."""

    def __init__(self, started: float) -> None:
        self.final_until = started
        # In the order in which they were sent.
        self._out: list[Call] = []
        self._ended: list[Call] = []

    def send(self, account: Account, lane: str | None, expected_tokens: int, now: float) -> Call:
        waits = lane is not None and any(other.lane == lane for other in self._out)
        self._out.append(call := Call(account, lane, now, expected_tokens, None if waits else now))
        return call

    def finish(
        self, call: Call, now: float, tokens: int, queued: float, computed: float, share: float = 1
    ) -> float:
        """End a call, and return its seconds. Time that the engine does not claim was transit.

        `share` is its part of its batch, whose other calls may not have come back yet.
        """
        transit = max(0, now - call.sent - queued - computed) / 2
        call.tokens, call.end = tokens, now - transit
        call.start = max(call.sent, call.end - computed)
        self._end(call, now)
        start = call.start
        others = self._out + [c for c in self._ended if (c.end or 0) > start and c is not call]
        if share < 1:
            others = [other for other in others if other.lane != call.lane]
        batch = Span(call.start, call.end, round(tokens / share))
        spans = [batch, *(span for other in others if (span := _span(other, now)))]
        return shares(spans, call.start, call.end)[0] * share

    def abandon(self, call: Call, now: float) -> None:
        """End a call that failed or was cancelled. Its estimate stands."""
        call.end = now
        if call.start is None:
            self._out.remove(call)
        else:
            self._end(call, now)

    def settle(self, now: float) -> list[Charge]:
        """The charges that have become final since this was last asked."""
        since, self.final_until = self.final_until, self._out[0].sent if self._out else now
        charges = list(self._charges(since, self.final_until))
        self._ended = [call for call in self._ended if (call.end or 0) > self.final_until]
        return charges

    def estimate(self, now: float) -> list[Charge]:
        """The charges that are not final, as they would be if every open call failed now."""
        return list(self._charges(self.final_until, now))

    def _end(self, call: Call, now: float) -> None:
        self._out.remove(call)
        self._ended.append(call)
        if call.lane and (following := next((c for c in self._out if c.lane == call.lane), None)):
            following.start = now

    def _charges(self, since: float, until: float) -> Iterator[Charge]:
        calls = [(c, span) for c in self._out + self._ended if (span := _span(c, until))]
        spans = [span for _, span in calls]
        while spans and since < until:
            cut = min(until, (since // MINUTE + 1) * MINUTE)
            for (call, span), seconds in zip(calls, shares(spans, since, cut), strict=True):
                if seconds:
                    yield Charge(call.account, max(since, span.start), min(cut, span.end), seconds)
            since = cut


def _span(call: Call, now: float) -> Span | None:
    if call.start is None:
        return None
    return Span(call.start, now if call.end is None else call.end, call.tokens)
