"""The people and things that answer to A."""

import re
from collections.abc import Iterable, Iterator

from tallgrass_harness.gold.observation import Figure, Kind
from tallgrass_harness.gold.world.field_moves import FieldMove
from tallgrass_harness.gold.world.geometry import DIRECTIONS, Direction, Tile
from tallgrass_harness.gold.world.maps import Environment, Sign, SignKind
from tallgrass_harness.gold.world.names import looks
from tallgrass_harness.gold.world.sites.ground import cleared
from tallgrass_harness.gold.world.sites.reach import Candidate, Reach, Use
from tallgrass_harness.gold.world.terrain import Collision

_FACING = {
    SignKind.FACING_UP: Direction.UP,
    SignKind.FACING_DOWN: Direction.DOWN,
    SignKind.FACING_LEFT: Direction.LEFT,
    SignKind.FACING_RIGHT: Direction.RIGHT,
}
USE_PC = "Examine the PC"
_SEARCH = re.compile(r"Search at \(([0-9]+), ([0-9]+)\)")


def of_figure(reach: Reach, figure: Figure) -> Iterator[Candidate]:
    ways = [way for tile in figure.tiles for way in reach.beside(tile)]
    for direction in DIRECTIONS:
        between = figure.tiles[0].step(direction.opposite)
        if reach.terrain.at(between) == Collision.COUNTER:
            ways += [w._replace(tile=figure.tiles[0]) for w in reach.beside(between, direction)]
    if figure.kind is Kind.ROCK and FieldMove.ROCK_SMASH in reach.field.moves:
        yield cleared(FieldMove.ROCK_SMASH, figure.name, ways)
    elif figure.kind is Kind.CREATURE and reach.field.map.environment is not Environment.INDOOR:
        # A loose one runs from the side that it is approached on.
        for side in DIRECTIONS:
            label = f"Examine {figure.name} from the {side.compass}"
            yield Candidate(label, Use.PRESS_A, [w for w in ways if w.facing is side.opposite])
    else:
        verb = "Talk to" if figure.kind is Kind.PERSON else "Examine"
        yield Candidate(f"{verb} {figure.name}", Use.PRESS_A, ways)


def signs(reach: Reach) -> Iterator[Candidate]:
    # Those with one script, such as the tiles of a long bookcase, are one thing.
    by_script: dict[int, list[Sign]] = {}
    for sign in reach.field.map.signs:
        if sign.kind not in (SignKind.HIDDEN_ITEM, SignKind.INERT):
            by_script.setdefault(sign.script, []).append(sign)
    for parts in by_script.values():
        look = looks("furniture").get(reach.terrain.at(parts[0].tile))
        ways = [
            way
            for sign in parts
            if sign.flag is None
            or reach.field.flag(sign.flag) == (sign.kind is SignKind.IF_FLAG_SET)
            for way in reach.beside(sign.tile, _FACING.get(sign.kind))
        ]
        label = "Read the sign" if reach.field.map.outdoors else f"Examine the {look or 'object'}"
        yield Candidate(label, Use.PRESS_A, ways)


def searches(reach: Reach, labels: Iterable[str]) -> Iterator[Candidate]:
    """Any tile can be searched, so only those that are asked for by their labels are listed."""
    for label in labels:
        if found := _SEARCH.fullmatch(label):
            yield Candidate(label, Use.PRESS_A, reach.beside(Tile(*map(int, found.groups()))))


def furniture(reach: Reach) -> Iterator[Candidate]:
    """All pieces of one kind say the same, so the nearest stands for them."""
    special = {sign.tile for sign in reach.field.map.signs}
    for code, look in looks("furniture").items():
        if pieces := [tile for tile in reach.terrain.tiles([code]) if tile not in special]:
            ways = [way for tile in pieces for way in reach.beside(tile, Direction.UP)]
            yield Candidate(f"Examine the {look}", Use.PRESS_A, ways)
