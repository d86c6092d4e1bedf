"""What has happened in this game, as a player would remember it."""

from collections import Counter, deque
from dataclasses import dataclass

from tallgrass_harness.gold.world.maps import MapId

_RECENT = 3


@dataclass(frozen=True)
class Event:
    label: str
    said: str
    failure: str | None


class History:
    def __init__(self) -> None:
        self.visited: set[MapId] = set()
        self.recent: deque[Event] = deque(maxlen=_RECENT)
        # By map and option, for options in the overworld.
        self.taken: Counter[tuple[MapId, str]] = Counter()
        # Those since the option last worked.
        self.failures: dict[tuple[MapId, str], list[str]] = {}

    def add(self, event: Event, place: MapId | None) -> None:
        """`place` is the map on which an overworld option was taken."""
        self.recent.append(event)
        if place is None:
            return
        key = (place, event.label)
        if event.failure:
            self.failures.setdefault(key, []).append(event.failure)
        else:
            self.taken[key] += 1
            self.failures.pop(key, None)
