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
_FAMILY = 0xF0
_FENCES = (Collision.FENCE, Collision.BUOY)
# The game keeps three blocks of the neighbouring maps around the current one.
BORDER_BLOCKS = 3


class Step(NamedTuple):
    """One press of a direction, and where it leads."""

    direction: Direction
    # Where the player comes to rest, after any jump, slide or current.
    to: Tile
    # What has to be used first, on what lies ahead.
    use: FieldMove | None = None


# Hundreds of maps are kept, and their tiles and steps are mostly the same: each is held once.
_tile = cache(Tile)


@cache
def _shared(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    return tuple(step._replace(to=_tile(*step.to)) for step in steps)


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
    _steps: dict[Tile, tuple[Step, ...]] = field(default_factory=dict)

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
        return self.codes.get(tile, Collision.VOID)

    def holds(self, tile: Tile) -> bool:
        return 0 <= tile.x < self.width and 0 <= tile.y < self.height

    def tiles(self, codes: Collection[int]) -> Iterator[Tile]:
        return (tile for code in codes for tile in self._by_code.get(code, ()))

    def steps(self, tile: Tile) -> tuple[Step, ...]:
        """The steps from a tile, with nobody in the way, every field move, and no slide on ice."""
        if (steps := self._steps.get(tile)) is None:
            found = (self._step(tile, direction) for direction in DIRECTIONS)
            steps = self._steps[_tile(*tile)] = _shared(tuple(filter(None, found)))
        return steps

    def slide(self, step: Step, blocked: Collection[Tile]) -> Step:
        end = step.to
        while self.at(end) == Collision.ICE:
            on = self._step(end, step.direction)
            if on is None or on.use or on.to in blocked:
                break
            end = on.to
        return step._replace(to=end)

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
            for step in self.steps(spot)
            if step.direction is direction and step.use is FieldMove.SURF
        ]

    @cached_property
    def _by_code(self) -> Mapping[int, list[Tile]]:
        found: dict[int, list[Tile]] = {}
        for tile in filter(self.holds, self.codes):
            found.setdefault(self.codes[tile], []).append(tile)
        return found

    @cached_property
    def _has_fences(self) -> bool:
        return any(_sides(code, *_FENCES) for code in self.all_codes)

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
        if not self._has_fences:
            return False
        if direction in _sides(self.at(tile), *_FENCES):
            return True
        # As in the game: a neighbour's fence that faces this tile bars the way down, and only that.
        return direction is DOWN and any(
            side.opposite in _sides(self.at(tile.step(side)), *_FENCES) for side in DIRECTIONS
        )
