"""Where one press of a direction takes the player."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import DIRECTIONS, Direction, Tile

DOWN, UP, LEFT, RIGHT = Direction


class Collision(IntEnum):
    """What a tile is to walk on, by the game's own codes."""

    FLOOR = 0x00
    TREE = 0x12
    LONG_GRASS = 0x14
    HEADBUTT_TREE = 0x15
    TALL_GRASS = 0x18
    ICE = 0x23
    WHIRLPOOL = 0x24
    WATER = 0x29
    CURRENT = 0x30
    WATERFALL = 0x33
    PIT = 0x60
    MAT_DOWN = 0x70
    DOOR = 0x71
    LADDER = 0x72
    MAT_LEFT = 0x76
    MAT_UP = 0x78
    STAIRS = 0x7A
    CAVE = 0x7B
    MAT_RIGHT = 0x7E
    COUNTER = 0x90
    PC = 0x93
    LEDGE = 0xA0
    FENCE = 0xB0
    BUOY = 0xC0
    VOID = 0xFF


GRASS = (Collision.TALL_GRASS, Collision.LONG_GRASS)
# A mat is left by walking on in its direction; every other warp works when it is stepped on.
MATS: Mapping[int, Direction] = {
    Collision.MAT_DOWN: DOWN,
    Collision.MAT_UP: UP,
    Collision.MAT_LEFT: LEFT,
    Collision.MAT_RIGHT: RIGHT,
}
# These push the player back down unless they warp.
DOORWAYS = (Collision.DOOR, Collision.STAIRS, Collision.CAVE)
OBSTACLES: Mapping[int, FieldMove] = {
    Collision.TREE: FieldMove.CUT,
    Collision.WHIRLPOOL: FieldMove.WHIRLPOOL,
}
# The low bits of a code give the sides that a ledge or a fence is on, or the way a current flows.
_SIDES = ({RIGHT}, {LEFT}, {UP}, {DOWN}, {DOWN, RIGHT}, {DOWN, LEFT}, {UP, RIGHT}, {UP, LEFT})
_FLOWS = (RIGHT, LEFT, UP, DOWN)
_FAMILY, _VOID = 0xF0, Collision.VOID
_FENCES = (Collision.FENCE, Collision.BUOY)
# The game keeps three blocks of the neighbouring maps around the current one.
BORDER_BLOCKS = 3
# In steps. Grass costs more for the battles in it.
_FIELD_MOVE, _IN_GRASS = 12, 2
_NOT_PLAIN = frozenset({Collision.ICE, *DOORWAYS})


class Step(NamedTuple):
    """One press of a direction, and where it leads."""

    direction: Direction
    # Where the player comes to rest, after any jump, slide or current.
    to: Tile
    # What has to be used first, on what lies ahead.
    use: FieldMove | None = None


# A step, its end, and its price if nothing but people and warps can bear on it; or else 0.
Edge = tuple[Step, Tile, int]

# Hundreds of maps are kept, and their tiles and steps are mostly the same: each is held once.
_tile = cache(Tile)


@cache
def _level_edges(tile: Tile) -> tuple[Edge, ...]:
    return tuple((Step(way, tile.step(way)), tile.step(way), 1) for way in DIRECTIONS)


def can_warp(code: int) -> bool:
    """Whether a warp that the map lists works on a tile with this code."""
    return code == Collision.PIT or code & _FAMILY == Collision.MAT_DOWN


def _sides(code: int, *families: Collision) -> Collection[Direction]:
    return _SIDES[code & 7] if code & _FAMILY in families else ()


@dataclass(frozen=True, eq=False)
class Terrain:
    """The map as it stands now: scripts open doors and change blocks. Sizes are in tiles."""

    width: int
    height: int
    # For the map and its border. Anywhere else is void.
    codes: Mapping[Tile, int]
    land: Collection[int]
    water: Collection[int] = ()
    _edges: dict[Tile, tuple[Edge, ...]] = field(default_factory=dict)

    @classmethod
    def from_blocks(
        cls, blocks: bytes, width: int, height: int, collisions: bytes, permissions: bytes
    ) -> "Terrain":
        """Make it from the game's buffer of blocks, for a map of this size in blocks."""
        codes = {}
        for index, block in enumerate(blocks):
            row, column = divmod(index, width + 2 * BORDER_BLOCKS)
            x, y = 2 * (column - BORDER_BLOCKS), 2 * (row - BORDER_BLOCKS)
            if block and -2 <= x <= 2 * width and -2 <= y <= 2 * height:
                for corner in range(4):
                    codes[_tile(x + corner % 2, y + corner // 2)] = collisions[4 * block + corner]
        land, water = ({c for c, kind in enumerate(permissions) if kind & 15 == n} for n in (0, 1))
        return cls(2 * width, 2 * height, codes, land, water)

    def at(self, tile: Tile) -> int:
        return self.codes.get(tile, _VOID)

    def holds(self, tile: Tile) -> bool:
        return 0 <= tile.x < self.width and 0 <= tile.y < self.height

    def tiles(self, codes: Collection[int]) -> Iterator[Tile]:
        return (tile for code in codes for tile in self._by_code.get(code, ()))

    def steps(self, tile: Tile) -> list[Step]:
        """The steps from a tile, with nobody in the way, every field move, and no slide on ice."""
        return [step for step, _, _ in self.edges(tile)]

    def edges(self, tile: Tile) -> tuple[Edge, ...]:
        """The same steps, as a search wants them."""
        if (edges := self._edges.get(tile)) is None:
            edges = self._edges[tile] = tuple(self._find_edges(tile))
        return edges

    def price(self, step: Step) -> int:
        return _FIELD_MOVE if step.use else _IN_GRASS if self.at(step.to) in GRASS else 1

    def slide(self, step: Step, blocked: Collection[Tile]) -> Step:
        end = step.to
        while self.at(end) == Collision.ICE:
            on = self._step(end, step.direction)
            if on is None or on.use or on.to in blocked:
                break
            end = on.to
        return step if end == step.to else step._replace(to=end)

    @cached_property
    def all_codes(self) -> frozenset[int]:
        return frozenset(self.codes.values())

    @cached_property
    def shore(self) -> list[tuple[Tile, Step]]:
        """Each step from land onto the map's water, and the tile from which it is taken."""
        return [
            (spot, step)
            for tile in self.tiles(self.water)
            for direction in DIRECTIONS
            if self.at(spot := tile.step(direction.opposite)) not in self.water
            and (step := self._step(spot, direction))
            and step.use is FieldMove.SURF
        ]

    @cached_property
    def beyond_edges(self) -> Mapping[Direction, list[Tile]]:
        """By side, the tiles off the map that one step leads onto."""
        beyond = {
            UP: [Tile(x, -1) for x in range(self.width)],
            DOWN: [Tile(x, self.height) for x in range(self.width)],
            LEFT: [Tile(-1, y) for y in range(self.height)],
            RIGHT: [Tile(self.width, y) for y in range(self.height)],
        }
        passable = {*self.land, *self.water}
        return {
            side: [
                tile
                for tile in tiles
                if self.at(inside := tile.step(side.opposite)) in passable
                and self._step(inside, side) == Step(side, tile)
            ]
            for side, tiles in beyond.items()
        }

    @cached_property
    def _by_code(self) -> Mapping[int, list[Tile]]:
        found: dict[int, list[Tile]] = {}
        for tile in filter(self.holds, self.codes):
            found.setdefault(self.codes[tile], []).append(tile)
        return found

    @cached_property
    def _level(self) -> Collection[int]:
        return {Collision.FLOOR, Collision.WATER} & {*self.land, *self.water}

    @cached_property
    def _by_fences(self) -> Collection[Tile]:
        """The tiles that have a fence, and those beside them."""
        codes = {code for code in self.all_codes if _sides(code, *_FENCES)}
        fences = [tile for tile, code in self.codes.items() if code in codes]
        return {*fences, *(tile.step(side) for tile in fences for side in DIRECTIONS)}

    def _find_edges(self, tile: Tile) -> Iterator[Edge]:
        # Most steps lead on over the same kind of ground, and need no further look.
        here, (x, y) = self.at(tile), tile
        is_inner = 0 < x < self.width - 1 and 0 < y < self.height - 1
        is_level = is_inner and here in self._level and tile not in self._by_fences
        for edge in _level_edges(tile):
            if is_level and self.codes.get(edge[1]) == here:
                yield edge
            elif step := self._step(tile, edge[0].direction):
                is_plain = self.holds(step.to) and self.at(step.to) not in _NOT_PLAIN
                yield step, step.to, self.price(step) if is_plain and not step.use else 0

    def _step(self, tile: Tile, direction: Direction) -> Step | None:
        here, code = self.at(tile), self.at(ahead := tile.step(direction))
        afloat = here in self.water
        if not self._fenced(tile, direction):
            if code in self.land:
                return Step(direction, ahead)
            if code == Collision.TREE or (code == Collision.WHIRLPOOL and afloat):
                return Step(direction, ahead, OBSTACLES[code])
            if code & _FAMILY == Collision.CURRENT:
                return self._ride(tile, direction) if afloat else None
            if code in self.water and code != Collision.WHIRLPOOL:
                return Step(direction, ahead, None if afloat else FieldMove.SURF)
        if direction in _sides(here, Collision.LEDGE):
            return Step(direction, ahead.step(direction))
        return None

    def _ride(self, tile: Tile, direction: Direction) -> Step | None:
        end, passed = tile.step(direction), set()
        climbs = direction is UP and self.at(end) == Collision.WATERFALL
        while (code := self.at(end)) & _FAMILY == Collision.CURRENT and end not in passed:
            passed.add(end)
            end = end.step(UP if climbs else _FLOWS[code & 3])
        if end == tile or end in passed:
            return None
        return Step(direction, end, FieldMove.WATERFALL if climbs else None)

    def _fenced(self, tile: Tile, direction: Direction) -> bool:
        if tile not in self._by_fences:
            return False
        if direction in _sides(self.at(tile), *_FENCES):
            return True
        # As in the game: a neighbour's fence that faces this tile bars the way down, and only that.
        return direction is DOWN and any(
            side.opposite in _sides(self.at(tile.step(side)), *_FENCES) for side in DIRECTIONS
        )
