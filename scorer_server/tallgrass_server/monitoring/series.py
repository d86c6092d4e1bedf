"""Figures by run, kept so that they expire and Prometheus misses none of them."""

import math
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

EXPIRY_SECONDS = 600


class Labels(NamedTuple):
    """The labels of one run's series."""

    key: str
    run: str
    batch: str
    # One more, of which there are only a few values: a model, or an outcome.
    kind: str = ""


@dataclass
class _Figures:
    born: float
    changed: float
    values: dict[str, float] = field(default_factory=dict)


class RunSeries:
    """Series by run, each until it has been quiet for a while."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._lock = clock, Lock()
        # When a series was last born, and when one last changed.
        self.newest = -math.inf, -math.inf
        # The least recently changed first.
        self._runs: OrderedDict[Labels, _Figures] = OrderedDict()

    def add(
        self,
        labels: Labels,
        amounts: Mapping[str, float],
        levels: Mapping[str, float] | None = None,
    ) -> None:
        """Add to a run's amounts, and replace its `levels`."""
        with self._lock:
            now = self._expire()
            figures = self._runs.setdefault(labels, _Figures(now, now))
            self._runs.move_to_end(labels)
            figures.changed = now
            self.newest = max(self.newest[0], figures.born), now
            for name, amount in amounts.items():
                figures.values[name] = figures.values.get(name, 0) + amount
            figures.values.update(levels or {})

    def read(self, only_key: str, new_after: float) -> dict[Labels, Mapping[str, float]]:
        """Each series' values. A new one reads 0, since increase() ignores a first sample."""
        with self._lock:
            self._expire()
            return {
                labels: dict.fromkeys(f.values, 0) if f.born > new_after else dict(f.values)
                for labels, f in self._runs.items()
                if only_key in ("", labels.key)
            }

    def _expire(self) -> float:
        now = self._clock()
        while self._runs and next(iter(self._runs.values())).changed < now - EXPIRY_SECONDS:
            self._runs.popitem(last=False)
        return now
