"""What a player can know while the game waits. Nothing else is read into these."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from tallgrass_harness.gold.cartridge.tables import MoveData
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.world.geometry import Direction, Tile
from tallgrass_harness.gold.world.maps import Map, MapId
from tallgrass_harness.gold.world.terrain import Terrain


@dataclass(frozen=True)
class Move:
    data: MoveData
    pp: int


@dataclass(frozen=True)
class Pokemon:
    """One of our own. Of an egg, only the name is known."""

    name: str
    level: int = 0
    hp: int = 0
    max_hp: int = 0
    status: str | None = None
    types: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()

    @property
    def is_egg(self) -> bool:
        return not self.max_hp


@dataclass(frozen=True)
class Opponent:
    """What its box on the screen shows."""

    name: str
    level: int
    bar_percent: int
    status: str | None


class Pocket(IntEnum):
    ITEMS = 0
    BALLS = 1
    KEY_ITEMS = 2
    MACHINES = 3


@dataclass(frozen=True)
class Item:
    name: str
    count: int
    usable_in_battle: bool


@dataclass(frozen=True)
class Battle:
    wild: bool
    ours: Pokemon
    party_slot: int
    opponent: Opponent
    disabled_slot: int | None = None
    trapped: bool = False
    # In the Bug-Catching Contest a ball stands in the menu where the bag would.
    contest: bool = False


@dataclass(frozen=True)
class Cursor:
    row: int
    column: int


@dataclass(frozen=True)
class Entry:
    at: Cursor
    text: str
    # The line below it, such as a price.
    detail: str = ""


@dataclass(frozen=True)
class Menu:
    entries: tuple[Entry, ...]
    cursor: Cursor
    can_go_back: bool = False
    more_above: bool = False
    more_below: bool = False
    # Where the menu is a pocket of the bag.
    pocket: Pocket | None = None
    # A party menu that asks who is to fight.
    sends_out: bool = False


@dataclass(frozen=True)
class Figure:
    """A person or thing that stands on the map."""

    name: str
    person: bool
    tiles: tuple[Tile, ...]
    wanders: bool = False


@dataclass(frozen=True)
class Field:
    map: Map
    terrain: Terrain
    tile: Tile
    facing: Direction
    figures: tuple[Figure, ...] = ()
    # Where the exits that are set at run time lead.
    way_back: MapId | None = None
    # Only to tell which fixtures are there; no fact is made from them.
    flags: bytes = b""

    def flag(self, number: int) -> bool:
        return bool(self.flags[number // 8] >> number % 8 & 1)


@dataclass(frozen=True)
class Observation:
    wait: Wait
    place: MapId
    badges: int
    money: int
    party: tuple[Pokemon, ...]
    bag: Mapping[Pocket, tuple[Item, ...]]
    # Each of these is there only when the game shows it.
    screen: tuple[str, ...] = ()
    field: Field | None = None
    battle: Battle | None = None
    menu: Menu | None = None
