"""Shortest routes from where the player stands."""

from collections.abc import Collection, Mapping
from heapq import heappop, heappush

from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Tile
from tallgrass_harness.games.gold.world.terrain import DOORWAYS, GRASS, Collision, Step, Terrain

Route = tuple[Step, ...]

# In steps. Grass costs more for the battles in it.
_FIELD_MOVE, _IN_GRASS = 12, 2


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
        frontier, codes, ice = [(0, start)], terrain.codes, Collision.ICE
        # No step onto these gives a cheaper route. One can slide over ice, or leave by the start.
        settled: set[Tile] = set()
        while frontier:
            cost, tile = heappop(frontier)
            if cost > self.to[tile]:
                continue
            if tile != start and codes.get(tile) != ice:
                settled.add(tile)
            for step in terrain.steps(tile):
                if (end := step.to) in settled:
                    continue
                if end in blocked:
                    if end not in rocks:
                        continue
                    step = step._replace(use=FieldMove.ROCK_SMASH)
                if step.use and step.use not in moves:
                    continue
                if (code := codes.get(end)) == ice:
                    step = terrain.slide(step, blocked)
                    end, code = step.to, codes.get(step.to)
                leaves = end in warps or not terrain.holds(end)
                if code in DOORWAYS and not leaves:
                    continue
                total = cost + (_FIELD_MOVE if step.use else _IN_GRASS if code in GRASS else 1)
                costs, links = (self.out, self._left) if leaves else (self.to, self._came)
                if total < costs.get(end, total + 1):
                    costs[end], links[end] = total, (tile, step)
                    if not leaves:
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
