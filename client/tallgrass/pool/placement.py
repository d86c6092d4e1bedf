"""Which scorer each run stays with. It does no I/O, and takes no lock."""

import math
import random
from collections import Counter, OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

# A run that has asked nothing for this long no longer counts as a load.
_ACTIVE_SECONDS = 60
_MOST_RUNS = 10_000


@dataclass
class Place:
    """A run's scorer, and when it last asked there."""

    address: str
    asked: float = -math.inf
    # Until when it waits out a full queue, for its cache. None while its requests are answered.
    stays_until: float | None = -math.inf


class Placement:
    """Gives each new run the scorer that has the fewest runs, and takes turns among equals."""

    def __init__(self, addresses: Sequence[str]) -> None:
        self._places: OrderedDict[str, Place] = OrderedDict()
        # In a random order, so that programs which know nothing of each other spread too.
        order = random.sample(addresses, len(addresses))
        self._last_turn = {address: turn for turn, address in enumerate(order)}
        self._turns = count(len(order))
        self.in_flight: Counter[str] = Counter()

    def place(self, run_id: str, usable: Sequence[str], now: float) -> Place:
        """The run's place, which is a new one unless its scorer is usable.

        A request of no run goes where the fewest are in flight: so one after another they stay.
        """
        if not run_id:
            return Place(min(usable, key=lambda one: (self.in_flight[one], self._last_turn[one])))
        place = self._places.pop(run_id, None)
        if place is None or place.address not in usable:
            since = now - _ACTIVE_SECONDS
            runs = Counter(one.address for one in self._places.values() if one.asked > since)
            place = Place(min(usable, key=lambda one: (runs[one], self._last_turn[one])))
            self._last_turn[place.address] = next(self._turns)
        self._places[run_id] = place
        if len(self._places) > _MOST_RUNS:
            self._places.popitem(last=False)
        return place

    def release(self, run_id: str) -> None:
        """The run has ended. It is no load any more, but its last report finds its scorer."""
        if place := self._places.get(run_id):
            place.asked = -math.inf
