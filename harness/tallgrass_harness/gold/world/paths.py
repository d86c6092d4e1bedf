"""Shortest routes from where the player stands."""

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from tallgrass_harness.gold.world.geometry import Direction, Tile
from tallgrass_harness.gold.world.terrain import Terrain


class Step(NamedTuple):
    direction: Direction
    to: Tile


Route = tuple[Step, ...]


class Paths:
    """No route passes through a warp or over the map's edge: those end it."""

    def __init__(
        self, terrain: Terrain, start: Tile, blocked: Collection[Tile], warps: Collection[Tile]
    ) -> None:
        # To stand on a tile; and to leave by one, which from the warp underfoot means off and on.
        self.to: dict[Tile, Route] = {start: ()}
        self.out: dict[Tile, Route] = {}
        frontier = deque([start])
        while frontier:
            tile = frontier.popleft()
            for direction in Direction:
                end = terrain.move(tile, direction, blocked, warps)
                if end is None:
                    continue
                leaves = end in warps or not terrain.holds(end)
                routes = self.out if leaves else self.to
                if end not in routes:
                    routes[end] = (*self.to[tile], Step(direction, end))
                    if not leaves:
                        frontier.append(end)
