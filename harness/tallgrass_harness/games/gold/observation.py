"""What a player can know while the game waits. Nothing else is read into these."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from tallgrass_harness.games.gold.cartridge.tables import ItemData, MoveData
from tallgrass_harness.games.gold.machine.prompts import PromptKind
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Direction, Tile
from tallgrass_harness.games.gold.world.maps import Map, MapId
from tallgrass_harness.games.gold.world.terrain import Terrain

_FULL_POCKET = _FULL_BOX = 20
_FULL_PARTY = 6
_MOST_PP_A_RAISE = 7


@dataclass(frozen=True)
class Move:
    """A move that one of our Pokémon knows, with the PP left."""

    data: MoveData
    pp: int
    # How often its PP have been raised.
    raised: int = 0

    @property
    def max_pp(self) -> int:
        return self.data.pp + self.raised * min(self.data.pp // 5, _MOST_PP_A_RAISE)


@dataclass(frozen=True)
class Pokemon:
    """One of our Pokémon. Of an egg, only the name is known."""

    name: str
    level: int = 0
    hp: int = 0
    max_hp: int = 0
    status: str | None = None
    types: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()
    attack: int = 0
    special_attack: int = 0
    held: str | None = None
    # The machines that it can learn from.
    machines: frozenset[int] = frozenset()
    holds_mail: bool = False
    species: int = 0

    @property
    def is_egg(self) -> bool:
        return not self.max_hp

    @property
    def is_worn(self) -> bool:
        """Whether a nurse could do anything for it."""
        is_tired = any(move.pp < move.max_pp for move in self.moves)
        return is_tired or self.hp < self.max_hp or bool(self.status)

    @property
    def field_moves(self) -> list[int]:
        """The numbers of its field moves. They stand first in its menu."""
        return [move.data.number for move in self.moves if move.data.number in set(FieldMove)]


@dataclass(frozen=True)
class Opponent:
    """The opposing Pokémon, as the screen shows it. One that is only announced has only a name."""

    name: str
    level: int = 0
    bar_percent: int = 100
    status: str | None = None


class Pocket(IntEnum):
    """A pocket of the bag, by the game's own number."""

    ITEMS = 0
    BALLS = 1
    KEY_ITEMS = 2
    MACHINES = 3


@dataclass(frozen=True)
class Item:
    """An item in the bag, and how many there are."""

    data: ItemData
    count: int = 1


@dataclass(frozen=True)
class Machine:
    """A TM or HM in the bag."""

    index: int
    name: str
    move: MoveData


@dataclass(frozen=True)
class Battle:
    """The two sides of a battle, and what the game forbids in it."""

    wild: bool
    ours: Pokemon
    party_slot: int
    opponent: Opponent
    disabled_slot: int | None = None
    trapped: bool = False
    can_run: bool = False
    # In the Bug-Catching Contest a ball stands in the menu where the bag would.
    contest: bool = False
    is_confused: bool = False


@dataclass(frozen=True)
class Cursor:
    """A row and column of a menu, from 0."""

    row: int
    column: int


class MenuPage(Enum):
    """An entry of the start menu."""

    POKEDEX = auto()
    PARTY = auto()
    BAG = auto()
    POKEGEAR = auto()
    CARD = auto()
    SAVE = auto()
    OPTIONS = auto()


@dataclass(frozen=True)
class Cursors:
    """Where each menu that is closed would open."""

    pages: tuple[MenuPage, ...] = tuple(MenuPage)
    start: int = 0
    party: int = 0
    move: int = 0
    pocket: Pocket = Pocket.ITEMS
    in_pockets: tuple[int, ...] = (0,) * len(Pocket)
    # Where the battle menu has these.
    team: Cursor = Cursor(0, 1)
    bag: Cursor = Cursor(1, 0)


@dataclass(frozen=True)
class Entry:
    """An entry of the open menu."""

    at: Cursor
    text: str
    # The line below it, such as a price.
    detail: str = ""


@dataclass(frozen=True)
class Menu:
    """The menu that has the cursor."""

    entries: tuple[Entry, ...]
    cursor: Cursor
    can_go_back: bool = False
    more_above: bool = False
    more_below: bool = False
    # Where the menu is a pocket of the bag.
    pocket: Pocket | None = None
    # What a party menu asks for.
    purpose: "Purpose | None" = None


class Purpose(IntEnum):
    """What a party menu asks for, by the game's own numbers."""

    CHOOSE = 0
    USE_ITEM = 1
    SEND_OUT = 2
    TEACH = 3


class ObjectKind(Enum):
    """What an object on the map is, which decides the options for it."""

    PERSON = auto()
    CREATURE = auto()
    THING = auto()
    ROCK = auto()
    BOULDER = auto()


@dataclass(frozen=True)
class MapObject:
    """A person or thing that stands on the map."""

    name: str
    kind: ObjectKind
    tiles: tuple[Tile, ...]
    wanders: bool = False


@dataclass(frozen=True)
class Field:
    """The overworld around the player: the map, its objects and the means to get about."""

    map: Map
    terrain: Terrain
    tile: Tile
    facing: Direction
    objects: tuple[MapObject, ...] = ()
    # Where the exits that are set at run time lead.
    way_back: MapId | None = None
    # What has happened in the story. They tell what is on a map, and which step is due.
    flags: bytes = b""
    # Those that the party knows and has the badges for.
    moves: frozenset[FieldMove] = frozenset()
    # What the sprites look like that change in the story.
    variable_sprites: bytes = bytes(16)
    is_dark: bool = False
    on_bicycle: bool = False
    # The places to fly to that have been visited, by their index.
    fly_points: tuple[int, ...] = ()

    def flag(self, number: int) -> bool:
        return is_set(self.flags, number)


def is_set(flags: bytes, number: int) -> bool:
    return number < 8 * len(flags) and bool(flags[number // 8] >> number % 8 & 1)


@dataclass(frozen=True)
class Observation:
    """All that the player can know at one moment."""

    wait: Wait
    place: MapId
    # Johto's eight, and then Kanto's.
    badge_bits: int
    money: int
    party: tuple[Pokemon, ...]
    bag: Mapping[Pocket, tuple[Item, ...]]
    machines: tuple[Machine, ...] = ()
    cards: tuple[str, ...] = ()
    time: str = ""
    # The species, levels and moves in the PC's open box.
    box: tuple[Pokemon, ...] = ()
    flags: bytes = b""
    # The Pokédex's mark for each species that has been caught.
    caught: bytes = b""
    cursors: Cursors = Cursors()
    # Each of these is there only when the game shows it.
    screen: tuple[str, ...] = ()
    field: Field | None = None
    battle: Battle | None = None
    menu: Menu | None = None
    prompt_kind: PromptKind | None = None
    # What the prompt is about: a shop's goods, the most to buy or sell, a move and its pupil.
    goods: tuple[ItemData, ...] = ()
    most: int = 0
    move: MoveData | None = None
    pupil: Pokemon | None = None
    # The one whose moves are listed, for an item that works on one move.
    patient: Pokemon | None = None

    @property
    def badges(self) -> int:
        return self.badge_bits.bit_count()

    @property
    def is_party_full(self) -> bool:
        return len(self.party) >= _FULL_PARTY

    @property
    def is_box_full(self) -> bool:
        return len(self.box) >= _FULL_BOX

    @property
    def is_bag_full(self) -> bool:
        return len(self.bag.get(Pocket.ITEMS, ())) >= _FULL_POCKET
