"""Tiles and directions. A tile is one step of the player; (0, 0) is a map's top left."""

from enum import Enum
from functools import cache, cached_property
from typing import NamedTuple


class Direction(Enum):
    """One of the four ways to step, with its compass name."""

    # In the game's own order.
    DOWN = (0, 1, "south")
    UP = (0, -1, "north")
    LEFT = (-1, 0, "west")
    RIGHT = (1, 0, "east")

    def __init__(self, dx: int, dy: int, compass: str) -> None:
        self.dx, self.dy, self.compass = dx, dy, compass

    # Enum's own is written in Python, and steps are hashed by the thousand.
    __hash__ = object.__hash__

    @cached_property
    def opposite(self) -> "Direction":
        return DIRECTIONS[DIRECTIONS.index(self) ^ 1]


DIRECTIONS = tuple(Direction)


class Tile(NamedTuple):
    """A position on a map, in steps from its top left."""

    x: int
    y: int

    @cache  # noqa: B019 (there are a few thousand tiles, and making one is slow)
    def step(self, direction: Direction) -> "Tile":
        return Tile(self.x + direction.dx, self.y + direction.dy)

    def distance(self, other: "Tile") -> int:
        return abs(self.x - other.x) + abs(self.y - other.y)

    def __str__(self) -> str:
        return f"({self.x}, {self.y})"
