"""What the cartridge says of species, moves and items. Their numbers start at 1."""

from dataclasses import dataclass

from tallgrass_harness.gold.cartridge.rom import Cartridge
from tallgrass_harness.gold.cartridge.text import END, decode_name

_MOVES = 251
_ITEMS = 255
_SPECIES_NAME_SIZE = 10
_LONGEST_NAME = 13
_BASE_SIZE, _BASE_TYPES = 32, slice(7, 9)
_MOVE_SIZE, _MOVE_POWER, _MOVE_TYPE = 7, 2, 3
_ITEM_SIZE, _ITEM_MENUS = 7, 6


@dataclass(frozen=True)
class MoveData:
    name: str
    type: str
    power: int


class Tables:
    def __init__(self, cartridge: Cartridge) -> None:
        self._cartridge = cartridge
        self._moves = self._names("MoveNames", _MOVES)
        self._items = self._names("ItemNames", _ITEMS)

    def species(self, number: int) -> str:
        return decode_name(self._cartridge.row("PokemonNames", number - 1, _SPECIES_NAME_SIZE))

    def species_types(self, number: int) -> tuple[str, ...]:
        return self.types(self._cartridge.row("BaseData", number - 1, _BASE_SIZE)[_BASE_TYPES])

    def types(self, numbers: bytes) -> tuple[str, ...]:
        """A single type is stored twice."""
        return tuple(self._type(number) for number in dict.fromkeys(numbers))

    def move(self, number: int) -> MoveData:
        row = self._cartridge.row("Moves", number - 1, _MOVE_SIZE)
        return MoveData(self._moves[number - 1], self._type(row[_MOVE_TYPE]), row[_MOVE_POWER])

    def item(self, number: int) -> str:
        return self._items[number - 1]

    def usable_in_battle(self, item: int) -> bool:
        return bool(self._cartridge.row("ItemAttributes", item - 1, _ITEM_SIZE)[_ITEM_MENUS] & 0xF)

    def _type(self, number: int) -> str:
        name = self._cartridge.follow("TypeNames", self._cartridge.row("TypeNames", number, 2))
        return decode_name(self._cartridge.read(name, _LONGEST_NAME))

    def _names(self, table: str, count: int) -> list[str]:
        data = self._cartridge.read(self._cartridge.profile[table], count * _LONGEST_NAME)
        return [decode_name(name) for name in data.split(bytes([END]))[:count]]
