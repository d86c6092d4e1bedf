"""Which runs get series of their own. There is a cap, and no flood of run ids can take it all.

No run loses its place while it is active, so nothing that Prometheus has yet to read is lost.
"""

from collections import Counter, OrderedDict
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

from tallgrass_server.monitoring.series import EXPIRY_SECONDS, Labels

OTHER, LOAD_TESTS = "(other)", "(loadtest)"
# Every version of `tallgrass loadtest` sends this batch id.
_LOAD_TEST_BATCH = "loadtest"
# The places that are given at a run's first request: to one batch, to one key, and in all.
_MOST_OF_BATCH, _MOST_OF_KEY, _MOST_AT_ONCE = 500, 650, 800
# The rest are earned: the first 20 by 2 requests, the next 20 by 4, and so on. So a flood leaves
# room for every run that is longer than its own.
_MOST_EARNED, _EARNED_PER_DOUBLING = 200, 20
_MOST_WAITING = 20_000


class _Place(NamedTuple):
    used: float
    is_earned: bool


class Places:
    """The runs that have series of their own, and the count of requests of those that wait."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._lock = clock, Lock()
        # Both have the least recently used first.
        self._places: OrderedDict[Labels, _Place] = OrderedDict()
        self._waiting: OrderedDict[Labels, int] = OrderedDict()
        # The places that were given at once, by each of _groups.
        self._given: Counter[tuple[str, ...]] = Counter()
        self._earned = 0

    def labels_for(self, run: Labels, requests: int = 0) -> Labels:
        """The labels that a run counts under now, as it has `requests` more answered."""
        if run.batch == _LOAD_TEST_BATCH:
            return run._replace(run=LOAD_TESTS)
        with self._lock:
            self._expire(now := self._clock())
            if place := self._places.pop(run, None):
                self._places[run] = place._replace(used=now)
            elif run.run == OTHER or not self._admit(run, requests, now):
                # Only a full batch keeps its name, since there can be few of those.
                is_full = self._given[run.key, run.batch] >= _MOST_OF_BATCH
                return run._replace(run=OTHER, batch=run.batch if is_full else "")
            return run

    def _admit(self, run: Labels, requests: int, now: float) -> bool:
        requests += self._waiting.pop(run, 0)
        if all(self._given[group] < most for group, most in _groups(run).items()):
            self._places[run] = _Place(now, is_earned=False)
            self._given.update(_groups(run).keys())
        elif self._earned < _MOST_EARNED and requests >= 2 << self._earned // _EARNED_PER_DOUBLING:
            self._places[run] = _Place(now, is_earned=True)
            self._earned += 1
        else:
            self._waiting[run] = requests
            if len(self._waiting) > _MOST_WAITING:
                self._waiting.popitem(last=False)
        return run in self._places

    def _expire(self, now: float) -> None:
        while self._places and next(iter(self._places.values())).used < now - EXPIRY_SECONDS:
            run, place = self._places.popitem(last=False)
            if place.is_earned:
                self._earned -= 1
                continue
            for group in _groups(run):
                self._given[group] -= 1
                if not self._given[group]:
                    del self._given[group]


def _groups(run: Labels) -> dict[tuple[str, ...], int]:
    """The run's batch, its key and the whole scorer, each with its cap."""
    return {(run.key, run.batch): _MOST_OF_BATCH, (run.key,): _MOST_OF_KEY, (): _MOST_AT_ONCE}
