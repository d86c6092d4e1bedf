"""Which exit starts the shortest way to a place, over any number of maps."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

from tallgrass_harness.games.gold.world.atlas import Exit, Region, Spot
from tallgrass_harness.games.gold.world.maps import MapId

# In steps: what a change of map is worth, in time and in decisions.
_EXIT = 10


@dataclass(frozen=True)
class Goal:
    """A place to reach, or a thing to get within reach of."""

    # None for any place.
    place: MapId | None
    # One of these has to be within reach there, which tells a map's parts apart.
    labels: Collection[str] = ()

    def is_met(self, journey: "Journey") -> bool:
        if self.place not in (None, journey.place):
            return False
        return not self.labels or any(label in journey.region.sites for label in self.labels)


class Journey(NamedTuple):
    """The shortest way to a region of a map: its first exit, and how many exits it takes."""

    place: MapId
    region: Region
    # None when the player is there.
    first_exit: str | None
    maps: int


def journeys_from(
    start: Spot,
    here: Region,
    region_at: Callable[[Spot], Region],
    flights_from: Callable[[MapId], Sequence[Exit]],
    shut: Collection[tuple[MapId, str]] = (),
) -> Iterator[Journey]:
    """The shortest journey to each spot at which a map can be entered, the nearest first."""
    best: dict[Spot, int] = {}
    frontier: list[tuple[int, Spot, str, int]] = [(0, start, "", 0)]
    while frontier:
        cost, spot, first, maps = heappop(frontier)
        if first and cost > best[spot]:
            continue
        region = region_at(spot) if first else here
        yield Journey(spot.place, region, first or None, maps)
        for label, steps, arrival in (*region.exits, *flights_from(spot.place)):
            if (spot.place, label) in shut:
                continue
            if (total := cost + steps + _EXIT) < best.get(arrival, total + 1):
                best[arrival] = total
                heappush(frontier, (total, arrival, first or label, maps + 1))
