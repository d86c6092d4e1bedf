"""When a GPU was up or down, and at what price. It knows nothing of runs."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from tallgrass._cost.statement import HOUR, MINUTE, Period


class Life(NamedTuple):
    """One server process."""

    id: int
    started: float
    ended: float
    price: float | None


class _Stretch(NamedTuple):
    start: float
    end: float
    # None for downtime.
    life: int | None
    price: float | None


class Uptime:
    def __init__(self, lives: Iterable[Life], hourly_before: int) -> None:
        """Slots are minutes, and hours before `hourly_before`."""
        self._hourly_before = hourly_before
        self._stretches: list[_Stretch] = []
        reached: Life | None = None
        for life in sorted(lives, key=lambda life: life.started):
            # The rent goes on at the price that was last known.
            if reached and life.started > reached.ended:
                self._stretches.append(_Stretch(reached.ended, life.started, None, reached.price))
            self._stretches.append(_Stretch(life.started, life.ended, life.id, life.price))
            reached = reached if reached and reached.ended > life.ended else life
        self._starts = [stretch.start for stretch in self._stretches]
        costs = ((s.end - s.start) * (s.price or 0) / HOUR for s in self._stretches)
        self._spent_before = list(accumulate(costs, initial=0.0))
        self.prices = {s.life: s.price for s in self._stretches if s.life is not None}

    def slot(self, time: float) -> tuple[int, int]:
        """The start and the end of the one that holds this time."""
        size = HOUR if time < self._hourly_before else MINUTE
        return (start := int(time // size * size)), start + size

    def covered(self, since: float, until: float) -> tuple[float, float] | tuple[None, None]:
        if inside := [s for s in self._stretches if s.end > since and s.start < until]:
            return max(since, inside[0].start), min(until, max(s.end for s in inside))
        return None, None

    def rent(self, start: float, end: float) -> float:
        """What the GPU cost between two times, whether it was busy, idle or down."""
        return self._spent_by(end) - self._spent_by(start)

    def periods(
        self, since: float, until: float, busy: Mapping[tuple[int, int], float]
    ) -> list[Period]:
        """`busy` has the seconds for each slot and life."""
        working = {slot // HOUR for (slot, _), seconds in busy.items() if seconds}
        paid_for = {slot // HOUR for (slot, life), s in busy.items() if s and self.prices[life]}
        sums: dict[int, Counter[str]] = defaultdict(Counter)
        for slot, seconds, stretch in self._pieces(since, until):
            if stretch.life is None:
                times = {"down": seconds}
            else:
                times = {"up": seconds, "busy": busy.get((slot, stretch.life), 0)}
            rate = (stretch.price or 0) / HOUR
            amounts = {f"{name}_seconds": time for name, time in times.items()}
            amounts |= {f"{name}_usd": time * rate for name, time in times.items()}
            if stretch.life is not None:
                amounts["unpriced_seconds"] = seconds * (stretch.price is None)
                amounts["unused_seconds"] = seconds * (slot // HOUR not in working)
                amounts["unused_usd"] = seconds * rate * (slot // HOUR not in paid_for)
            sums[slot].update(amounts)
        return [Period(slot, **amounts) for slot, amounts in sorted(sums.items())]

    def _pieces(self, since: float, until: float) -> Iterator[tuple[int, float, _Stretch]]:
        for stretch in self._stretches:
            time, end = max(since, stretch.start), min(until, stretch.end)
            while time < end:
                slot, slot_end = self.slot(time)
                yield slot, min(end, slot_end) - time, stretch
                time = slot_end

    def _spent_by(self, time: float) -> float:
        index = max(0, bisect_right(self._starts, time) - 1)
        start, end, _, price = self._stretches[index]
        return self._spent_before[index] + (min(time, end) - start) * (price or 0) / HOUR
