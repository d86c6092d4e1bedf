"""Decides, step by step, which of several scorers gets a call. Its caller does the waiting."""

import logging
import time
from collections.abc import Callable, Container, Generator, Iterable, Mapping
from dataclasses import replace
from threading import Lock
from typing import Any, TypeVar

from tallgrass.pool.member import Member, difference
from tallgrass.pool.placement import Place, Placement
from tallgrass.protocol.errors import (
    BudgetSpent,
    DeadlineExceeded,
    InputError,
    Overloaded,
    TallgrassError,
    Unavailable,
    Unreached,
)
from tallgrass.protocol.info import Info
from tallgrass.transport import Transport, failures

# A scorer that is down, or that leaves a call unanswered, is checked this often.
CHECK_SECONDS = 2.0
# One that has not been heard from for this long is checked first: it may have new models.
FRESH_SECONDS = 5.0
# Before a report, far sooner: a scorer that has frozen would count it on waking, as would the next.
REPORT_FRESH_SECONDS = 0.1
# For how long a run waits out a full queue where it has a cache.
STAY_SECONDS = 10.0

_T = TypeVar("_T")
# Each step is a future, of a thread or of asyncio, to wait for a little while.
Steps = Generator[Any, None, _T]
# From an address and the seconds allowed to the future of a call there.
Start = Callable[[str, float], Any]


class Router:
    """Keeps each run with one scorer until that fails, and never moves it back."""

    def __init__(self, checks: Mapping[str, Transport], timeout: float) -> None:
        """`checks` has a blocking connection for each address. `timeout` is for messages."""
        self._members = {one: Member(one, checks[one], self._verify) for one in checks}
        self._placement, self._timeout, self._lock = Placement(list(checks)), timeout, Lock()
        self._first: tuple[str, Info] | None = None
        self._has_begun = False
        # Those that were said to be left out, and whether for a refusal.
        self._told: dict[str, bool] = {}
        self.say: Callable[[str], None] = logging.getLogger("tallgrass").warning

    def route(
        self, run_id: str, start: Start, seconds: float, *, is_scoring: bool
    ) -> Steps[tuple[str, Any]]:
        """Try the run's scorer, and then each other that is up. Gives who answered, and what."""
        deadline = time.monotonic() + seconds
        yield from self._prepare(deadline)
        errors: dict[str, TallgrassError] = {}
        fresh = FRESH_SECONDS if is_scoring else REPORT_FRESH_SECONDS
        while place := self._place(run_id, errors, is_scoring=is_scoring):
            member = self._members[place.address]
            try:
                result = yield from self._try(member, start, deadline, fresh)
            except Overloaded as error:
                member.heard, errors[member.address] = time.monotonic(), error
                if not is_scoring or _stays(place):
                    raise
            except (Unavailable, BudgetSpent) as error:
                member.error = errors[member.address] = member.error or error
            except DeadlineExceeded:
                # No time is left for this call, but the run's next one goes elsewhere.
                with self._lock:
                    member.check()
                    if is_scoring and (others := self._usable([member.address])):
                        self._placement.place(run_id, others, time.monotonic())
                raise
            else:
                member.heard = time.monotonic()
                if is_scoring:
                    place.stays_until = None
                self._tell(member if is_scoring else None, errors)
                return member.address, result
            finally:
                with self._lock:
                    self._placement.in_flight[member.address] -= 1
        raise _no_answer([m.error or errors.get(one) for one, m in self._members.items()])

    def info(self, seconds: float) -> Steps[Info]:
        """What the scorers that are up have in common. It has a price only if they all do."""
        yield from self._prepare(time.monotonic() + seconds)
        if not (found := [m.info for m in self._members.values() if m.is_up and m.info]):
            raise _no_answer([member.error for member in self._members.values()])
        self._tell(None, {})
        is_priced = all(info.gpu_hour_price is not None for info in found)
        return found[0] if is_priced else replace(found[0], gpu_hour_price=None)

    def release(self, run_id: str) -> None:
        with self._lock:
            self._placement.release(run_id)

    def close(self) -> None:
        for member in self._members.values():
            member.close()

    def _prepare(self, deadline: float) -> Steps[None]:
        """At the start, and while none is up, wait for a check of each."""
        members = self._members.values()
        if self._has_begun and any(member.is_up for member in members):
            return
        yield from self._check(members, deadline)
        if not self._has_begun:
            # Other models, a wrong key or certificate: better said now than once another fails.
            for member in members:
                if isinstance(member.error, InputError):
                    raise type(member.error)(str(member.error))
            self._has_begun = any(member.is_up for member in members)

    def _check(self, members: Iterable[Member], deadline: float) -> Steps[None]:
        """Wait for their checks, but leave half of the time for a call."""
        with self._lock:
            checks = [member.check() for member in members]
        until = (time.monotonic() + deadline) / 2
        for check in checks:
            while not check.done() and time.monotonic() < until:
                yield check

    def _usable(self, tried: Container[str]) -> list[str]:
        return [one for one, member in self._members.items() if member.is_up and one not in tried]

    def _place(self, run_id: str, tried: Container[str], *, is_scoring: bool) -> Place | None:
        """Where to try next, with the call counted as in flight there."""
        with self._lock:
            self._check_those_down()
            if not (usable := self._usable(tried)):
                return None
            place = self._placement.place(run_id, usable, now := time.monotonic())
            place.asked = now if is_scoring else place.asked
            self._placement.in_flight[place.address] += 1
            return place

    def _try(self, member: Member, start: Start, deadline: float, fresh: float) -> Steps[Any]:
        """One call. It is given up if the scorer is found to be down, and another is up."""
        if time.monotonic() > member.heard + fresh:
            yield from self._check([member], deadline)
            if member.error:
                raise Unavailable(str(member.error))
        if (began := time.monotonic()) >= deadline:
            raise failures.too_late(member.address, self._timeout)
        call = start(member.address, deadline - began)
        try:
            while True:
                yield call
                if call.done():
                    return call.result()
                if time.monotonic() > max(began, member.heard) + CHECK_SECONDS:
                    with self._lock:
                        member.check(CHECK_SECONDS)
                        self._check_those_down()
                    if member.error and any(one.is_up for one in self._members.values()):
                        raise Unavailable(str(member.error))
        finally:
            call.cancel()

    def _check_those_down(self) -> None:
        for member in self._members.values():
            if not member.is_up:
                member.check(CHECK_SECONDS)

    def _verify(self, address: str, info: Info) -> None:
        with self._lock:
            first, known = self._first = self._first or (address, info)
        if found := difference(known, info):
            was = f"{first} and {address}" if first != address else f"{first} before and now"
            raise InputError(
                f"the scorers at {was} host different models: {found}. Start them all with the "
                "same models, or leave one out"
            )

    def _tell(self, answered: Member | None, errors: Mapping[str, TallgrassError]) -> None:
        """Say once that a scorer is left out, when there is another to go on with.

        `errors` are this call's: a scorer whose budget is spent passes its next check.
        """
        with self._lock:
            if answered and answered.is_up and self._told.pop(answered.address, None) is not None:
                self.say(f"The scorer at {answered.address} is back")
            for address, member in self._members.items():
                own = errors.get(address)
                error = member.error or (None if isinstance(own, Overloaded) else own)
                is_refused = isinstance(error, InputError)
                if error and self._told.get(address) != is_refused:
                    self._told[address] = is_refused
                    self.say(f"Going on without {address}: {error}")


def _stays(place: Place) -> bool:
    """Whether a run that meets a full queue should wait there."""
    if place.stays_until is None:
        place.stays_until = time.monotonic() + STAY_SECONDS
    return time.monotonic() < place.stays_until


def _no_answer(found: Iterable[TallgrassError | None]) -> TallgrassError:
    """One error for all the scorers' own, of the kind that says best what to do."""
    errors = [error or Unavailable("one has only just come back") for error in found]
    if full := [error for error in errors if isinstance(error, Overloaded)]:
        return Overloaded(str(full[0]), min(error.retry_after for error in full))
    text = f"none of the {len(errors)} scorers can answer: {'; '.join(map(str, errors))}"
    kinds = [type(error) for error in errors]
    refusals = [kind for kind in kinds if issubclass(kind, InputError)]
    return next(k for k in (*refusals, Unavailable, Unreached, *kinds) if k in kinds)(text)
