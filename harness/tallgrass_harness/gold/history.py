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
        self.failures: dict[tuple[MapId, str], str | None] = {}

    def add(self, event: Event, place: MapId | None) -> None:
        """`place` is the map on which an overworld option was taken."""
        self.recent.append(event)
        if place:
            self.taken[place, event.label] += event.failure is None
            self.failures[place, event.label] = event.failure
