"""Where one press of a direction takes a player on foot."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from tallgrass_harness.gold.world.geometry import Direction, Tile

DOWN, UP, LEFT, RIGHT = Direction


class Collision(IntEnum):
    FLOOR = 0x00
    LONG_GRASS = 0x14
    TALL_GRASS = 0x18
    ICE = 0x23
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
    LEDGE = 0xA0
    FENCE = 0xB0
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
_DOORWAYS = (Collision.DOOR, Collision.STAIRS, Collision.CAVE)
# The low bits of a ledge's or a fence's code give the sides of the tile that it is on.
_SIDES = ({RIGHT}, {LEFT}, {UP}, {DOWN}, {DOWN, RIGHT}, {DOWN, LEFT}, {UP, RIGHT}, {UP, LEFT})
_FAMILY = 0xF0
# The game keeps three blocks of the neighbouring maps around the current one.
BORDER_BLOCKS = 3


def can_warp(code: int) -> bool:
    """A warp that the map lists works only while its tile is one of these."""
    return code == Collision.PIT or code & _FAMILY == Collision.MAT_DOWN


def _sides(code: int, family: Collision) -> Collection[Direction]:
    return _SIDES[code & 7] if code & _FAMILY == family else ()


@dataclass(frozen=True)
class Terrain:
    """The map as it stands now: scripts open doors and change blocks. Sizes are in tiles."""

    width: int
    height: int
    # For the map and its border. Anywhere else is void.
    codes: Mapping[Tile, int]
    land: Collection[int]

    @classmethod
    def from_blocks(
        cls, blocks: bytes, width: int, height: int, collisions: bytes, land: Collection[int]
    ) -> "Terrain":
        """From the game's buffer of blocks, for a map of this size in blocks."""
        codes = {}
        for index, block in enumerate(blocks):
            row, column = divmod(index, width + 2 * BORDER_BLOCKS)
            x, y = 2 * (column - BORDER_BLOCKS), 2 * (row - BORDER_BLOCKS)
            for corner in range(4 if block else 0):
                codes[Tile(x + corner % 2, y + corner // 2)] = collisions[4 * block + corner]
        return cls(2 * width, 2 * height, codes, land)

    def at(self, tile: Tile) -> int:
        return self.codes.get(tile, Collision.VOID)

    def holds(self, tile: Tile) -> bool:
        return 0 <= tile.x < self.width and 0 <= tile.y < self.height

    def tiles(self, codes: Collection[int]) -> Iterator[Tile]:
        return (tile for tile, code in self.codes.items() if code in codes and self.holds(tile))

    def move(
        self, tile: Tile, direction: Direction, blocked: Collection[Tile], warps: Collection[Tile]
    ) -> Tile | None:
        """Where the player comes to rest, after any jump or slide. None if that is no move."""
        end = self._step(tile, direction, blocked)
        while end and self.at(end) == Collision.ICE and (on := self._step(end, direction, blocked)):
            end = on
        return None if end and self.at(end) in _DOORWAYS and end not in warps else end

    def _step(self, tile: Tile, direction: Direction, blocked: Collection[Tile]) -> Tile | None:
        ahead = tile.step(direction)
        if (
            self.at(ahead) in self.land
            and ahead not in blocked
            and not self._fenced(tile, direction)
        ):
            return ahead
        return (
            ahead.step(direction) if direction in _sides(self.at(tile), Collision.LEDGE) else None
        )

    def _fenced(self, tile: Tile, direction: Direction) -> bool:
        if direction in _sides(self.at(tile), Collision.FENCE):
            return True
        # As in the game: a neighbour's fence that faces this tile bars the way down, and only that.
        return direction is DOWN and any(
            side.opposite in _sides(self.at(tile.step(side)), Collision.FENCE) for side in Direction
        )
