"""Shortest routes from where the player stands."""

from collections.abc import Collection, Mapping
from heapq import heappop, heappush

from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Tile
from tallgrass_harness.games.gold.world.terrain import DOORWAYS, Step, Terrain

Route = tuple[Step, ...]

# More than any route costs.
_FAR = 10**9


class Paths:
    """The cheapest route from one tile to every other. A warp or the map's edge ends a route."""

    def __init__(
        self,
        terrain: Terrain,
        start: Tile,
        blocked: Collection[Tile],
        warps: Collection[Tile],
        moves: Collection[FieldMove] = (),
        rocks: Collection[Tile] = (),
    ) -> None:
        # The cost to stand on a tile; and to leave by one, which for the warp underfoot means off
        # and on again.
        self.to: dict[Tile, int] = {start: 0}
        self.out: dict[Tile, int] = {}
        self._came: dict[Tile, tuple[Tile, Step]] = {}
        self._left: dict[Tile, tuple[Tile, Step]] = {}
        to, came, unusual = self.to, self._came, {*blocked, *warps}
        frontier = [(0, start)]
        while frontier:
            cost, tile = heappop(frontier)
            if cost > to[tile]:
                continue
            for step, end, price in terrain.edges(tile):
                if not price or end in unusual:
                    if end in blocked:
                        if end not in rocks:
                            continue
                        step = step._replace(use=FieldMove.ROCK_SMASH)
                    if step.use and step.use not in moves:
                        continue
                    step = terrain.slide(step, blocked)
                    end, price = step.to, terrain.price(step)
                    if end in warps or not terrain.holds(end):
                        if cost + price < self.out.get(end, _FAR):
                            self.out[end], self._left[end] = cost + price, (tile, step)
                        continue
                    if terrain.at(end) in DOORWAYS:
                        continue
                if (total := cost + price) < to.get(end, _FAR):
                    to[end], came[end] = total, (tile, step)
                    heappush(frontier, (total, end))

    def route_to(self, tile: Tile) -> Route:
        return _back(self._came, tile)

    def route_out(self, tile: Tile) -> Route:
        before, step = self._left[tile]
        return (*self.route_to(before), step)


def _back(links: Mapping[Tile, tuple[Tile, Step]], tile: Tile) -> Route:
    steps = []
    while tile in links:
        tile, step = links[tile]
        steps.append(step)
    return tuple(reversed(steps))
