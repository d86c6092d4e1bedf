"""What the cartridge says of species, moves and items. Their numbers start at 1."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import count
from typing import NamedTuple

from tallgrass_harness.games.gold.cartridge.rom import Cartridge, word
from tallgrass_harness.games.gold.cartridge.text import END

SPECIES = _MOVES = 251
_ITEMS = 255
_SPECIES_NAME_SIZE = 10
# In bytes, of which a Hangul syllable takes two.
_LONGEST_NAME = 21
_BASE_SIZE, _BASE_TYPES = 32, slice(7, 9)
_BASE_MACHINES = slice(24, 32)
_MOVE_SIZE, _ITEM_SIZE = 7, 7
MACHINES, _TECHNICAL_MACHINES = 57, 50
_FLY_POINTS, _SPAWN_SIZE = 24, 4


@dataclass(frozen=True)
class MoveData:
    """A move's entry in the cartridge's table."""

    name: str
    type: str
    power: int
    accuracy: int = 100
    pp: int = 0
    number: int = 0
    # The game's number for what it does besides, or in place of, plain damage.
    effect: int = 0


class ItemUse(IntEnum):
    """How an item can be used, by the game's own numbers."""

    NONE = 0
    # From the bag, which stays open or closes; or on a Pokémon.
    IN_BAG = 4
    ON_POKEMON = 5
    IN_FIELD = 6


@dataclass(frozen=True)
class ItemData:
    """An item's entry in the cartridge's table."""

    name: str
    price: int = 0
    in_battle: ItemUse = ItemUse.NONE
    in_field: ItemUse = ItemUse.NONE
    works_when_held: bool = False
    number: int = 0


class FlyPoint(NamedTuple):
    """A place that can be flown to, with the map and tile of the landing."""

    landmark: int
    # Its bit among the places that have been visited.
    spawn: int
    group: int
    number: int
    x: int
    y: int


class Tables:
    """A cartridge's species, moves, items, machines and fly points."""

    def __init__(self, cartridge: Cartridge) -> None:
        self._cartridge, self.name = cartridge, cartridge.name
        self.language = cartridge.profile.language
        self.moves = dict(enumerate(map(self._move, self._names("MoveNames", _MOVES), count(1)), 1))
        self.items = dict(enumerate(map(self._item, self._names("ItemNames", _ITEMS), count(1)), 1))
        self.machines = [self.moves[n] for n in cartridge.row("TMHMMoves", 0, MACHINES)]
        points = (cartridge.row("Flypoints", index, 2) for index in range(_FLY_POINTS))
        self.fly_points = [
            FlyPoint(landmark, spawn, *cartridge.row("SpawnPoints", spawn, _SPAWN_SIZE))
            for landmark, spawn in points
        ]
        self.species, self.types = cache(self._species), cache(self._types)

    def species_of_sprite(self, index: int) -> str:
        return self.species(self._cartridge.row("SpriteMons", index, 1)[0])

    def menu(self, name: str) -> list[str]:
        """A menu's entries. They are stored after its flags and their count."""
        return self._names(name, self._cartridge.row(name, 1, 1)[0], offset=2)

    def can_learn(self, species: int) -> frozenset[int]:
        """The machines that a species can learn from, counted from 0."""
        row = self._cartridge.row("BaseData", species - 1, _BASE_SIZE)
        bits = int.from_bytes(row[_BASE_MACHINES], "little")
        return frozenset(machine for machine in range(MACHINES) if bits >> machine & 1)

    def _species(self, number: int) -> str:
        return self.name(self._cartridge.row("PokemonNames", number - 1, _SPECIES_NAME_SIZE))

    def species_types(self, number: int) -> tuple[str, ...]:
        return self.types(self._cartridge.row("BaseData", number - 1, _BASE_SIZE)[_BASE_TYPES])

    def _types(self, numbers: bytes) -> tuple[str, ...]:
        """The names of these types. A single type is stored twice."""
        return tuple(self._type(number) for number in dict.fromkeys(numbers))

    def _move(self, name: str, number: int) -> MoveData:
        row = self._cartridge.row("Moves", number - 1, _MOVE_SIZE)
        _, effect, power, kind, accuracy, pp, _ = row
        percent = round(accuracy * 100 / 255)
        return MoveData(name, self._type(kind), power, percent, pp, number, effect)

    def _item(self, name: str, number: int) -> ItemData:
        row = self._cartridge.row("ItemAttributes", number - 1, _ITEM_SIZE)
        in_field, in_battle = map(ItemUse, divmod(row[6], 16))
        return ItemData(name, word(row), in_battle, in_field, bool(row[2]), number)

    def _type(self, number: int) -> str:
        name = self._cartridge.follow("TypeNames", self._cartridge.row("TypeNames", number, 2))
        return self.name(self._cartridge.read(name, _LONGEST_NAME))

    def _names(self, table: str, number: int, offset: int = 0) -> list[str]:
        data = self._cartridge.read(
            self._cartridge.profile[table].plus(offset), number * _LONGEST_NAME
        )
        return [self.name(name) for name in data.split(bytes([END]))[:number]]


def machine_name(index: int) -> str:
    """The name of a TM or HM, from its index.

    >>> machine_name(0), machine_name(52)
    ('TM01', 'HM03')
    """
    hidden = index - _TECHNICAL_MACHINES
    return f"TM{index + 1:02}" if hidden < 0 else f"HM{hidden + 1:02}"
