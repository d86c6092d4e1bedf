"""Tiles and directions. A tile is one step of the player; (0, 0) is a map's top left."""

from enum import Enum
from typing import NamedTuple


class Direction(Enum):
    # In the game's own order.
    DOWN = (0, 1)
    UP = (0, -1)
    LEFT = (-1, 0)
    RIGHT = (1, 0)

    @property
    def opposite(self) -> "Direction":
        return Direction((-self.value[0], -self.value[1]))


class Tile(NamedTuple):
    x: int
    y: int

    def step(self, direction: Direction) -> "Tile":
        dx, dy = direction.value
        return Tile(self.x + dx, self.y + dy)

    def distance(self, other: "Tile") -> int:
        return abs(self.x - other.x) + abs(self.y - other.y)

    def __str__(self) -> str:
        return f"({self.x}, {self.y})"
