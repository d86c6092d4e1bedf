"""The ways from where the player stands, and what a site is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tallgrass_harness.gold.observation import Field, Figure, Kind
from tallgrass_harness.gold.world.geometry import DIRECTIONS, Direction, Tile
from tallgrass_harness.gold.world.maps import MapId, Warp
from tallgrass_harness.gold.world.paths import Paths, Route
from tallgrass_harness.gold.world.terrain import MATS, can_warp


class Use(Enum):
    LEAVE = auto()
    PRESS_A = auto()
    PACE = auto()
    # The route's own steps are all that there is to do.
    FOLLOW = auto()
    PUSH = auto()
    # Only go there and look that way, for what another action does next.
    FACE = auto()


@dataclass(frozen=True)
class Site:
    """Its label stays the same while people move about, so a site can be found again by it."""

    label: str
    use: Use
    route: Route
    tile: Tile
    # Which way to look at the end of the route.
    facing: Direction | None = None
    destination: MapId | None = None
    # For an exit: the warp that it takes, or else the edge that it crosses.
    warp: Warp | None = None


class Way(NamedTuple):
    """A route is only made for the cheapest."""

    cost: int
    # Where the route ends, and whether that leaves the map.
    spot: Tile
    leaves: bool
    tile: Tile
    facing: Direction | None = None
    then: Route = ()
    warp: Warp | None = None


class Candidate(NamedTuple):
    label: str
    use: Use
    ways: Sequence[Way]
    destination: MapId | None = None


class Reach:
    def __init__(
        self, field: Field, names: Mapping[MapId, str], obstacles: Sequence[Figure]
    ) -> None:
        self.field, self.terrain, self.names = field, field.terrain, names
        codes = {warp.tile: field.terrain.at(warp.tile) for warp in field.map.warps}
        self.warps = frozenset(
            t for t, code in codes.items() if can_warp(code) and code not in MATS
        )
        self.blocked = frozenset(tile for figure in obstacles for tile in figure.tiles)
        rocks = {figure.tiles[0] for figure in obstacles if figure.kind is Kind.ROCK}
        self.paths = Paths(self.terrain, field.tile, self.blocked, self.warps, field.moves, rocks)

    def site(self, label: str, candidate: Candidate) -> Site:
        way = min(candidate.ways, key=lambda way: way.cost)
        route = (self.paths.route_out if way.leaves else self.paths.route_to)(way.spot) + way.then
        return Site(
            label, candidate.use, route, way.tile, way.facing, candidate.destination, way.warp
        )

    def beside(self, tile: Tile, facing: Direction | None = None) -> list[Way]:
        to = self.paths.to
        return [
            Way(to[spot], spot, False, tile, direction)
            for direction in ([facing] if facing else DIRECTIONS)
            if (spot := Tile(tile.x - direction.dx, tile.y - direction.dy)) in to
        ]
