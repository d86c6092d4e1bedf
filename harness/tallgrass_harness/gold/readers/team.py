"""Reads the party, the bag and the two sides of a battle."""

import struct

from tallgrass_harness.gold.cartridge.tables import Tables
from tallgrass_harness.gold.cartridge.text import decode_name
from tallgrass_harness.gold.machine.controls import Controls
from tallgrass_harness.gold.observation import Battle, Item, Move, Opponent, Pocket, Pokemon

# Species, moves, PP, level, status, HP, most HP; and for a battler its types, which can change.
_PARTY_MEMBER = struct.Struct(">Bx4s17x4s4xBBxHH10x")
_BATTLER = struct.Struct(">Bx4s2x4sxBBxHH10x2s")
_NAME_SIZE = 11
_EGG = 0xFD
_PP_MASK = 0x3F
_STATUSES = {0x07: "asleep", 0x08: "poisoned", 0x10: "burned", 0x20: "frozen", 0x40: "paralyzed"}
_BAR_PIXELS = 48
_WILD, _CONTEST, _CANNOT_RUN = 1, 6, 0x80
# Each pocket is a count and then its entries, of an item and, but for key items, a quantity.
_POCKETS = {
    Pocket.ITEMS: ("wNumItems", 2),
    Pocket.BALLS: ("wNumBalls", 2),
    Pocket.KEY_ITEMS: ("wNumKeyItems", 1),
}


def read_party(memory: Controls, tables: Tables) -> tuple[Pokemon, ...]:
    party = []
    for slot, listed in enumerate(memory.read("wPartySpecies", memory.byte("wPartyCount"))):
        size = _PARTY_MEMBER.size
        species, *rest = _PARTY_MEMBER.unpack(memory.read("wPartyMons", size, slot * size))
        if listed == _EGG:
            party.append(Pokemon("EGG"))
        elif species:
            party.append(_ours(tables, species, tables.species_types(species), *rest))
    return tuple(party)


def _ours(
    tables: Tables,
    species: int,
    types: tuple[str, ...],
    moves: bytes,
    points: bytes,
    level: int,
    status: int,
    hp: int,
    max_hp: int,
) -> Pokemon:
    known = tuple(
        Move(tables.move(m), pp & _PP_MASK) for m, pp in zip(moves, points, strict=True) if m
    )
    return Pokemon(tables.species(species), level, hp, max_hp, _status(status), types, known)


def _status(bits: int) -> str | None:
    return next((word for mask, word in _STATUSES.items() if bits & mask), None)


def read_bag(memory: Controls, tables: Tables) -> dict[Pocket, tuple[Item, ...]]:
    bag = {}
    for pocket, (name, size) in _POCKETS.items():
        data = memory.read(name, memory.byte(name) * size, offset=1)
        counts = data[1::2] if size == 2 else [1] * len(data)
        bag[pocket] = tuple(
            Item(tables.item(number), count, tables.usable_in_battle(number))
            for number, count in zip(data[::size], counts, strict=True)
        )
    return bag


def read_battle(memory: Controls, tables: Tables) -> Battle | None:
    species, *rest, types = _BATTLER.unpack(memory.read("wBattleMon", _BATTLER.size))
    if not memory.byte("wBattleMode") or not species:
        return None
    disabled = memory.byte("wPlayerDisableCount") >> 4
    held = memory.byte("wPlayerWrapCount") or memory.byte("wEnemySubStatus5") & _CANNOT_RUN
    return Battle(
        wild=memory.byte("wBattleMode") == _WILD,
        ours=_ours(tables, species, tables.types(types), *rest),
        party_slot=memory.byte("wCurBattleMon"),
        opponent=_opponent(memory),
        disabled_slot=disabled - 1 if disabled else None,
        trapped=bool(held),
        contest=memory.byte("wBattleType") == _CONTEST,
    )


def _opponent(memory: Controls) -> Opponent:
    """Its HP goes no further than the pixels of its bar."""
    *_, level, status, hp, max_hp, _ = _BATTLER.unpack(memory.read("wEnemyMon", _BATTLER.size))
    pixels = max(1, hp * _BAR_PIXELS // max_hp) if hp and max_hp else 0
    name = decode_name(memory.read("wEnemyMonNickname", _NAME_SIZE))
    return Opponent(name, level, round(100 * pixels / _BAR_PIXELS), _status(status))
