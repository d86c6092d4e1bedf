"""What can be reached from where the player stands, and by which route."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from tallgrass_harness.gold.observation import Field, Figure, Kind
from tallgrass_harness.gold.world import boulders
from tallgrass_harness.gold.world.field_moves import FieldMove
from tallgrass_harness.gold.world.geometry import DIRECTIONS, Direction, Tile
from tallgrass_harness.gold.world.maps import Environment, MapId, Sign, SignKind, Warp
from tallgrass_harness.gold.world.names import looks, numbered
from tallgrass_harness.gold.world.paths import Paths, Route
from tallgrass_harness.gold.world.terrain import GRASS, MATS, Collision, Step, can_warp

_FACING = {
    SignKind.FACING_UP: Direction.UP,
    SignKind.FACING_DOWN: Direction.DOWN,
    SignKind.FACING_LEFT: Direction.LEFT,
    SignKind.FACING_RIGHT: Direction.RIGHT,
}
_IN_THE_WAY = {
    Collision.TREE: (FieldMove.CUT, "the tree"),
    Collision.WHIRLPOOL: (FieldMove.WHIRLPOOL, "the whirlpool"),
}
WALK_IN_GRASS, WALK_IN_CAVE, SURF_ABOUT = "Walk in the tall grass", "Walk about", "Surf about"
USE_PC, FISH = "Examine the PC", "Fish"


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


class _Way(NamedTuple):
    """A route is only made for the cheapest."""

    cost: int
    # Where the route ends, and whether that leaves the map.
    spot: Tile
    leaves: bool
    tile: Tile
    facing: Direction | None = None
    then: Route = ()
    warp: Warp | None = None


class _Candidate(NamedTuple):
    label: str
    use: Use
    ways: Sequence[_Way]
    destination: MapId | None = None


def find_sites(field: Field, names: Mapping[MapId, str]) -> list[Site]:
    """Exits, people, fixtures, what field moves work on, and wild ground, in the map's order."""
    around = _Survey(field, names, field.figures)
    # Someone who wanders will move on, so what is only behind them can still be reached.
    standing = [figure for figure in field.figures if not figure.wanders]
    through = _Survey(field, names, standing) if around.meets_a_wanderer() else around
    labels = numbered(candidate.label for candidate in around.candidates)
    sites = [
        around.site(label, first) if first.ways else through.site(label, second)
        for label, first, second in zip(labels, around.candidates, through.candidates, strict=True)
        if first.ways or second.ways
    ]
    return [*sites, *around.pushes()]


def all_labels(field: Field, names: Mapping[MapId, str]) -> list[str]:
    """Of every site but the pushes, within reach or not."""
    return numbered(candidate.label for candidate in _Survey(field, names, ()).candidates)


class _Survey:
    def __init__(
        self, field: Field, names: Mapping[MapId, str], obstacles: Sequence[Figure]
    ) -> None:
        self._field, self._terrain, self._names = field, field.terrain, names
        codes = {warp.tile: field.terrain.at(warp.tile) for warp in field.map.warps}
        self._warps = frozenset(
            t for t, code in codes.items() if can_warp(code) and code not in MATS
        )
        self._blocked = frozenset(tile for figure in obstacles for tile in figure.tiles)
        rocks = {figure.tiles[0] for figure in obstacles if figure.kind is Kind.ROCK}
        self._paths = Paths(
            self._terrain, field.tile, self._blocked, self._warps, field.moves, rocks
        )
        # With no ways, if it is out of reach.
        self.candidates = [
            *self._edges(),
            *self._doors(),
            *(found for figure in field.figures for found in self._figure(figure)),
            *self._signs(),
            *self._furniture(),
            *self._obstacles(),
            *self._waters(),
            *self._wild_ground(),
        ]

    def meets_a_wanderer(self) -> bool:
        """And so might reach more without them."""
        return not all(candidate.ways for candidate in self.candidates) and any(
            figure.wanders and _could_block(self._field, figure.tiles[0])
            for figure in self._field.figures
        )

    def site(self, label: str, candidate: _Candidate) -> Site:
        way = min(candidate.ways, key=lambda way: way.cost)
        route = (self._paths.route_out if way.leaves else self._paths.route_to)(way.spot) + way.then
        return Site(
            label, candidate.use, route, way.tile, way.facing, candidate.destination, way.warp
        )

    def pushes(self) -> Iterator[Site]:
        field, terrain = self._field, self._terrain
        for figure in field.figures if FieldMove.STRENGTH in field.moves else ():
            if figure.kind is not Kind.BOULDER:
                continue
            [at] = figure.tiles
            singles = list(boulders.pushes(terrain, self._paths, at, self._blocked))
            for route, _ in singles:
                label = f"Push the boulder at {at} {route[-1].direction.compass}"
                yield Site(label, Use.PUSH, route, at)
            if singles and any(terrain.tiles([Collision.PIT])):
                others = self._blocked - {at}
                for hole, route in boulders.into_holes(
                    terrain, field.tile, at, others, self._warps
                ).items():
                    yield Site(f"Push {figure.name} into the hole at {hole}", Use.PUSH, route, at)

    def _edges(self) -> Iterator[_Candidate]:
        """Each gap in an edge is its own exit: two can lead to parts of a map that do not meet."""
        terrain, out = self._terrain, self._paths.out
        beyond = {
            Direction.UP: [Tile(x, -1) for x in range(terrain.width)],
            Direction.DOWN: [Tile(x, terrain.height) for x in range(terrain.width)],
            Direction.LEFT: [Tile(-1, y) for y in range(terrain.height)],
            Direction.RIGHT: [Tile(terrain.width, y) for y in range(terrain.height)],
        }
        passable = {*terrain.land, *terrain.water}
        for direction, connection in self._field.map.connections.items():
            open_tiles = (
                tile
                for tile in beyond[direction]
                if terrain.at(inside := tile.step(direction.opposite)) in passable
                and Step(direction, tile) in terrain.steps(inside)
            )
            for gap in _adjoining(open_tiles):
                ways = [_Way(out[tile], tile, True, tile) for tile in gap if tile in out]
                label = f"Go {direction.compass} to {self._names[connection.to]}"
                yield _Candidate(label, Use.LEAVE, ways, connection.to)

    def _doors(self) -> Iterator[_Candidate]:
        doors: list[list[Warp]] = []
        for warp in self._field.map.warps:
            # One door can be two tiles wide, and many holes can drop to one place.
            same = (
                door
                for door in doors
                for other in door
                if other.destination == warp.destination
                and (other.tile.distance(warp.tile) <= 1 or other.entry == warp.entry)
            )
            if door := next(same, None):
                door.append(warp)
            elif can_warp(self._terrain.at(warp.tile)) or self._field.map.changes:
                doors.append([warp])
        to, out = self._paths.to, self._paths.out
        for door in doors:
            ways = []
            for warp in door:
                if (onward := MATS.get(self._terrain.at(tile := warp.tile))) and tile in to:
                    last = (Step(onward, tile.step(onward)),)
                    ways.append(_Way(to[tile], tile, False, tile, then=last, warp=warp))
                elif tile in out:
                    ways.append(_Way(out[tile], tile, True, tile, warp=warp))
            destination = door[0].destination or self._field.way_back
            name = self._names.get(destination) if destination else None
            label = f"Go to {name}" if name else "Go through the door"
            yield _Candidate(label, Use.LEAVE, ways, destination)

    def _figure(self, figure: Figure) -> Iterator[_Candidate]:
        ways = [way for tile in figure.tiles for way in self._beside(tile)]
        for direction in DIRECTIONS:
            between = figure.tiles[0].step(direction.opposite)
            if self._terrain.at(between) == Collision.COUNTER:
                ways += [w._replace(tile=figure.tiles[0]) for w in self._beside(between, direction)]
        if figure.kind is Kind.ROCK and FieldMove.ROCK_SMASH in self._field.moves:
            yield self._cleared(FieldMove.ROCK_SMASH, figure.name, ways)
        elif figure.kind is Kind.CREATURE and self._field.map.environment is not Environment.INDOOR:
            # A loose one runs from the side that it is approached on.
            for side in DIRECTIONS:
                label = f"Examine {figure.name} from the {side.compass}"
                yield _Candidate(label, Use.PRESS_A, [w for w in ways if w.facing is side.opposite])
        else:
            verb = "Talk to" if figure.kind is Kind.PERSON else "Examine"
            yield _Candidate(f"{verb} {figure.name}", Use.PRESS_A, ways)

    def _signs(self) -> Iterator[_Candidate]:
        # Those with one script, such as the tiles of a long bookcase, are one thing.
        by_script: dict[int, list[Sign]] = {}
        for sign in self._field.map.signs:
            if sign.kind not in (SignKind.HIDDEN_ITEM, SignKind.INERT):
                by_script.setdefault(sign.script, []).append(sign)
        for signs in by_script.values():
            look = looks("furniture").get(self._terrain.at(signs[0].tile))
            ways = [
                way
                for sign in signs
                if sign.flag is None
                or self._field.flag(sign.flag) == (sign.kind is SignKind.IF_FLAG_SET)
                for way in self._beside(sign.tile, _FACING.get(sign.kind))
            ]
            label = (
                "Read the sign" if self._field.map.outdoors else f"Examine the {look or 'object'}"
            )
            yield _Candidate(label, Use.PRESS_A, ways)

    def _furniture(self) -> Iterator[_Candidate]:
        """All pieces of one kind say the same, so the nearest stands for them."""
        special = {sign.tile for sign in self._field.map.signs}
        for code, look in looks("furniture").items():
            if pieces := [tile for tile in self._terrain.tiles([code]) if tile not in special]:
                ways = [way for tile in pieces for way in self._beside(tile, Direction.UP)]
                yield _Candidate(f"Examine the {look}", Use.PRESS_A, ways)

    def _obstacles(self) -> Iterator[_Candidate]:
        moves = self._field.moves
        for code, (move, name) in _IN_THE_WAY.items():
            for tile in self._terrain.tiles([code]) if move in moves else ():
                ways = [way for way in self._beside(tile) if self._step_of(way, move)]
                yield self._cleared(move, f"{name} at {tile}", ways)
        if FieldMove.HEADBUTT in moves:
            trees = self._terrain.tiles([Collision.HEADBUTT_TREE])
            yield self._cleared(
                FieldMove.HEADBUTT, "a tree", [w for t in trees for w in self._beside(t)]
            )

    def _waters(self) -> Iterator[_Candidate]:
        terrain, moves = self._terrain, self._field.moves
        afloat = terrain.at(self._field.tile) in terrain.water
        if not afloat:
            shore = [w for t in terrain.tiles(terrain.water) for w in self._beside(t)]
            shore = [way for way in shore if self._step_of(way, FieldMove.SURF)]
            yield _Candidate(FISH, Use.FACE, shore)
            if FieldMove.SURF in moves:
                yield self._entered(FieldMove.SURF, shore)
        if FieldMove.WATERFALL in moves:
            falls = terrain.tiles([Collision.WATERFALL])
            yield self._entered(
                FieldMove.WATERFALL, [w for t in falls for w in self._beside(t, Direction.UP)]
            )

    def _wild_ground(self) -> Iterator[_Candidate]:
        terrain = self._terrain
        yield self._pacing(WALK_IN_GRASS, terrain.tiles(GRASS))
        if self._field.map.has_wild_floor:
            yield self._pacing(WALK_IN_CAVE, terrain.tiles([Collision.FLOOR]))
        if terrain.at(self._field.tile) in terrain.water:
            yield self._pacing(SURF_ABOUT, terrain.tiles([Collision.WATER]))

    def _pacing(self, label: str, ground: Iterable[Tile]) -> _Candidate:
        """The nearest tile of it, and the direction of one beside it to step to and from."""
        to, steps = self._paths.to, self._terrain.steps
        patch = {tile for tile in ground if tile in to}
        ways = (
            _Way(to[tile], tile, False, tile, step.direction)
            for tile in sorted(patch, key=lambda tile: (to[tile], tile))
            for step in steps(tile)
            if step.to in patch and Step(step.direction.opposite, tile) in steps(step.to)
        )
        return _Candidate(label, Use.PACE, list(islice(ways, 1)))

    def _cleared(self, move: FieldMove, name: str, ways: Sequence[_Way]) -> _Candidate:
        ways = [
            w._replace(then=(Step(w.facing, w.spot, move),), facing=None) for w in ways if w.facing
        ]
        return _Candidate(f"Use {move} on {name}", Use.FOLLOW, ways)

    def _entered(self, move: FieldMove, ways: Sequence[_Way]) -> _Candidate:
        ways = [w._replace(then=(s,), facing=None) for w in ways if (s := self._step_of(w, move))]
        return _Candidate(f"Use {move}", Use.FOLLOW, ways)

    def _step_of(self, way: _Way, move: FieldMove) -> Step | None:
        steps = self._terrain.steps(way.spot)
        return next((s for s in steps if s.direction is way.facing and s.use is move), None)

    def _beside(self, tile: Tile, facing: Direction | None = None) -> list[_Way]:
        to = self._paths.to
        return [
            _Way(to[spot], spot, False, tile, direction)
            for direction in ([facing] if facing else DIRECTIONS)
            if (spot := Tile(tile.x - direction.dx, tile.y - direction.dy)) in to
        ]


def _could_block(field: Field, tile: Tile) -> bool:
    """Nobody can, who has open floor on all eight sides."""
    around = [Tile(tile.x + dx, tile.y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    others = {figure.tiles[0] for figure in field.figures} - {tile}
    return any(field.terrain.at(near) != Collision.FLOOR or near in others for near in around)


def _adjoining(tiles: Iterable[Tile]) -> list[list[Tile]]:
    groups: list[list[Tile]] = []
    for tile in tiles:
        if groups and groups[-1][-1].distance(tile) == 1:
            groups[-1].append(tile)
        else:
            groups.append([tile])
    return groups
