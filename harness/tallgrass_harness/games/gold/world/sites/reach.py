"""The ways from where the player stands, and what a site is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tallgrass_harness.games.gold.observation import Field, MapObject, ObjectKind
from tallgrass_harness.games.gold.world.geometry import DIRECTIONS, Direction, Tile
from tallgrass_harness.games.gold.world.maps import MapId, Warp
from tallgrass_harness.games.gold.world.paths import Paths, Route
from tallgrass_harness.games.gold.world.terrain import MATS, can_warp


class Use(Enum):
    """What the player does at the end of a site's route."""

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
    """Something on the map that the player can go to and use.

    Its label stays the same while people move about, so it can be found again by it.
    """

    label: str
    use: Use
    route: Route
    tile: Tile
    # Which way to look at the end of the route.
    facing: Direction | None = None
    destination: MapId | None = None
    # For an exit: the warp that it takes, or else the edge that it crosses.
    warp: Warp | None = None


class Approach(NamedTuple):
    """One way to get at a site, and its cost. A route is made only for the cheapest."""

    cost: int
    # Where the route ends, and whether that leaves the map.
    spot: Tile
    leaves: bool
    tile: Tile
    facing: Direction | None = None
    then: Route = ()
    warp: Warp | None = None


class Candidate(NamedTuple):
    """A possible site, with every way to it. One that is out of reach has none."""

    label: str
    use: Use
    ways: Sequence[Approach]
    destination: MapId | None = None


class Reach:
    """The paths from where the player stands, around the given objects."""

    def __init__(
        self, field: Field, names: Mapping[MapId, str], obstacles: Sequence[MapObject]
    ) -> None:
        self.field, self.terrain, self.names = field, field.terrain, names
        codes = {warp.tile: field.terrain.at(warp.tile) for warp in field.map.warps}
        self.warps = frozenset(
            t for t, code in codes.items() if can_warp(code) and code not in MATS
        )
        self.blocked = frozenset(tile for obj in obstacles for tile in obj.tiles)
        rocks = {obj.tiles[0] for obj in obstacles if obj.kind is ObjectKind.ROCK}
        self.paths = Paths(self.terrain, field.tile, self.blocked, self.warps, field.moves, rocks)

    def site(self, label: str, candidate: Candidate) -> Site:
        way = min(candidate.ways, key=lambda way: way.cost)
        route = (self.paths.route_out if way.leaves else self.paths.route_to)(way.spot) + way.then
        return Site(
            label, candidate.use, route, way.tile, way.facing, candidate.destination, way.warp
        )

    def beside(self, tile: Tile, facing: Direction | None = None) -> list[Approach]:
        to = self.paths.to
        return [
            Approach(to[spot], spot, False, tile, direction)
            for direction in ([facing] if facing else DIRECTIONS)
            if (spot := tile.step(direction.opposite)) in to
        ]
