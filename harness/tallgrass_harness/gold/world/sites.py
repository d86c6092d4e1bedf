"""What can be reached on foot from where the player stands, and by which route."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tallgrass_harness.gold.observation import Field, Figure
from tallgrass_harness.gold.world.geometry import Direction, Tile
from tallgrass_harness.gold.world.maps import MapId, Sign, SignKind
from tallgrass_harness.gold.world.names import looks, numbered
from tallgrass_harness.gold.world.paths import Paths, Route, Step
from tallgrass_harness.gold.world.terrain import GRASS, MATS, Collision, can_warp

_COMPASS = {
    Direction.UP: "north",
    Direction.DOWN: "south",
    Direction.LEFT: "west",
    Direction.RIGHT: "east",
}
_FACING = {
    SignKind.FACING_UP: Direction.UP,
    SignKind.FACING_DOWN: Direction.DOWN,
    SignKind.FACING_LEFT: Direction.LEFT,
    SignKind.FACING_RIGHT: Direction.RIGHT,
}


class Use(Enum):
    LEAVE = auto()
    PRESS_A = auto()
    PACE = auto()


@dataclass(frozen=True)
class Way:
    route: Route
    tile: Tile
    # Which way to look at the end of the route.
    facing: Direction | None = None


@dataclass(frozen=True)
class Site:
    """Its label stays the same while people move about, so a site can be found again by it."""

    label: str
    use: Use
    way: Way
    destination: MapId | None = None


@dataclass(frozen=True)
class _Candidate:
    label: str
    use: Use
    ways: Sequence[Way]
    destination: MapId | None = None


def find_sites(field: Field, names: Mapping[MapId, str]) -> list[Site]:
    """Exits, people, fixtures and grass, each in the map's own order."""
    around = _survey(field, names, field.figures)
    # Someone who wanders will move on, so what is only behind them can still be reached.
    standing = [figure for figure in field.figures if not figure.wanders]
    cut_off = len(standing) < len(field.figures) and not all(c.ways for c in around)
    through = _survey(field, names, standing) if cut_off else around
    labels = numbered(candidate.label for candidate in around)
    return [
        Site(label, first.use, min(ways, key=lambda way: len(way.route)), first.destination)
        for label, first, second in zip(labels, around, through, strict=True)
        if (ways := first.ways or second.ways)
    ]


def _survey(
    field: Field, names: Mapping[MapId, str], obstacles: Sequence[Figure]
) -> list[_Candidate]:
    """Every site of the map, with no ways if it is out of reach."""
    codes = {warp.tile: field.terrain.at(warp.tile) for warp in field.map.warps}
    warps = {tile for tile, code in codes.items() if can_warp(code) and code not in MATS}
    blocked = {tile for figure in obstacles for tile in figure.tiles}
    paths = Paths(field.terrain, field.tile, blocked, warps)
    return [
        *_edges(field, paths, names),
        *_warps(field, paths, names),
        *(_figure(field, paths, figure) for figure in field.figures),
        *_signs(field, paths),
        *_furniture(field, paths),
        _grass(field, paths),
    ]


def _edges(field: Field, paths: Paths, names: Mapping[MapId, str]) -> Iterator[_Candidate]:
    """Each gap in an edge is its own exit: two can lead to parts of a map that do not meet."""
    terrain = field.terrain
    beyond = {
        Direction.UP: [Tile(x, -1) for x in range(terrain.width)],
        Direction.DOWN: [Tile(x, terrain.height) for x in range(terrain.width)],
        Direction.LEFT: [Tile(-1, y) for y in range(terrain.height)],
        Direction.RIGHT: [Tile(terrain.width, y) for y in range(terrain.height)],
    }
    for direction, destination in field.map.connections.items():
        open_tiles = (
            tile
            for tile in beyond[direction]
            if terrain.move(tile.step(direction.opposite), direction, (), ()) == tile
            and terrain.at(tile.step(direction.opposite)) in terrain.land
        )
        for gap in _adjoining(open_tiles):
            ways = [Way(paths.out[tile], tile) for tile in gap if tile in paths.out]
            label = f"Go {_COMPASS[direction]} to {names[destination]}"
            yield _Candidate(label, Use.LEAVE, ways, destination)


def _warps(field: Field, paths: Paths, names: Mapping[MapId, str]) -> Iterator[_Candidate]:
    by_destination: dict[MapId | None, list[Tile]] = {}
    for warp in field.map.warps:
        by_destination.setdefault(warp.destination or field.way_back, []).append(warp.tile)
    for destination, tiles in by_destination.items():
        # One door can be two tiles wide.
        for door in _adjoining(tiles):
            ways = []
            for tile in door:
                if (onward := MATS.get(field.terrain.at(tile))) and tile in paths.to:
                    ways.append(Way((*paths.to[tile], Step(onward, tile.step(onward))), tile))
                elif tile in paths.out:
                    ways.append(Way(paths.out[tile], tile))
            name = names.get(destination) if destination else None
            label = f"Go to {name}" if name else "Go through the door"
            yield _Candidate(label, Use.LEAVE, ways, destination)


def _figure(field: Field, paths: Paths, figure: Figure) -> _Candidate:
    ways = [way for tile in figure.tiles for way in _beside(paths, tile)]
    for direction in Direction:
        between = figure.tiles[0].step(direction.opposite)
        if field.terrain.at(between) == Collision.COUNTER:
            across = _beside(paths, between, direction)
            ways += [Way(way.route, figure.tiles[0], direction) for way in across]
    verb = "Talk to" if figure.person else "Examine"
    return _Candidate(f"{verb} {figure.name}", Use.PRESS_A, ways)


def _signs(field: Field, paths: Paths) -> Iterator[_Candidate]:
    # Those with one script, such as the tiles of a long bookcase, are one thing.
    by_script: dict[int, list[Sign]] = {}
    for sign in field.map.signs:
        if sign.kind not in (SignKind.HIDDEN_ITEM, SignKind.INERT):
            by_script.setdefault(sign.script, []).append(sign)
    for signs in by_script.values():
        look = looks("furniture").get(field.terrain.at(signs[0].tile))
        ways = [
            way
            for sign in signs
            if _is_there(sign, field)
            for way in _beside(paths, sign.tile, _FACING.get(sign.kind))
        ]
        label = "Read the sign" if field.map.outdoors else f"Examine the {look or 'object'}"
        yield _Candidate(label, Use.PRESS_A, ways)


def _is_there(sign: Sign, field: Field) -> bool:
    return sign.flag is None or field.flag(sign.flag) == (sign.kind is SignKind.IF_FLAG_SET)


def _furniture(field: Field, paths: Paths) -> Iterator[_Candidate]:
    """All pieces of one kind say the same, so the nearest stands for them."""
    special = {sign.tile for sign in field.map.signs}
    for code, look in looks("furniture").items():
        if pieces := [tile for tile in field.terrain.tiles([code]) if tile not in special]:
            ways = [way for tile in pieces for way in _beside(paths, tile, Direction.UP)]
            yield _Candidate(f"Examine the {look}", Use.PRESS_A, ways)


def _grass(field: Field, paths: Paths) -> _Candidate:
    """A tile of grass, and the direction of one beside it to step to and from."""
    grass = [tile for tile in field.terrain.tiles(GRASS) if tile in paths.to]
    patch = set(grass)
    ways = [
        Way(paths.to[tile], tile, direction)
        for tile in grass
        for direction in Direction
        if tile.step(direction) in patch
    ]
    return _Candidate("Walk in the tall grass", Use.PACE, ways)


def _beside(paths: Paths, tile: Tile, facing: Direction | None = None) -> list[Way]:
    return [
        Way(paths.to[spot], tile, direction)
        for direction in ([facing] if facing else Direction)
        if (spot := tile.step(direction.opposite)) in paths.to
    ]


def _adjoining(tiles: Iterable[Tile]) -> list[list[Tile]]:
    groups: list[list[Tile]] = []
    for tile in tiles:
        group = next((g for g in groups if any(tile.distance(other) <= 1 for other in g)), None)
        if group is None:
            groups.append([tile])
        else:
            group.append(tile)
    return groups
