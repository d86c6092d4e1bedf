"""The ways off a map."""

from collections.abc import Iterable, Iterator

from tallgrass_harness.games.gold.world.geometry import Tile
from tallgrass_harness.games.gold.world.maps import Warp
from tallgrass_harness.games.gold.world.sites.reach import Approach, Candidate, Reach, Use
from tallgrass_harness.games.gold.world.terrain import MATS, Step, can_warp

# The label and the number of one of several exits to one place.
NAMESAKE = "{} (exit {})"


def edges(reach: Reach) -> Iterator[Candidate]:
    """An exit for each gap in an edge, since two can lead to parts of a map that do not meet."""
    terrain, out = reach.terrain, reach.paths.out
    for direction, connection in reach.field.map.connections.items():
        for gap in _adjoining(terrain.beyond_edges[direction]):
            ways = [Approach(out[tile], tile, True, tile) for tile in gap if tile in out]
            label = f"Go {direction.compass} to {reach.names[connection.to]}"
            yield Candidate(label, Use.LEAVE, ways, connection.to)


def doors(reach: Reach) -> Iterator[Candidate]:
    found: list[list[Warp]] = []
    for warp in reach.field.map.warps:
        # One door can be two tiles wide, and many holes can drop to one place.
        same = (
            door
            for door in found
            for other in door
            if other.destination == warp.destination
            and (other.tile.distance(warp.tile) <= 1 or other.entry == warp.entry)
        )
        if door := next(same, None):
            door.append(warp)
        elif can_warp(reach.terrain.at(warp.tile)) or reach.field.map.changes:
            found.append([warp])
    to, out = reach.paths.to, reach.paths.out
    for door in found:
        ways = []
        for warp in door:
            if (onward := MATS.get(reach.terrain.at(tile := warp.tile))) and tile in to:
                last = (Step(onward, tile.step(onward)),)
                ways.append(Approach(to[tile], tile, False, tile, then=last, warp=warp))
            elif tile in out:
                ways.append(Approach(out[tile], tile, True, tile, warp=warp))
        destination = door[0].destination or reach.field.way_back
        name = reach.names.get(destination) if destination else None
        label = f"Go to {name}" if name else "Go through the door"
        yield Candidate(label, Use.LEAVE, ways, destination)


def _adjoining(tiles: Iterable[Tile]) -> list[list[Tile]]:
    groups: list[list[Tile]] = []
    for tile in tiles:
        if groups and groups[-1][-1].distance(tile) == 1:
            groups[-1].append(tile)
        else:
            groups.append([tile])
    return groups
