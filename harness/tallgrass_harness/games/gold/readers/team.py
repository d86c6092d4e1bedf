"""Reads the party, the PC's box and the two sides of a battle."""

import struct

from tallgrass_harness.games.gold.cartridge.tables import SPECIES, Tables
from tallgrass_harness.games.gold.machine.controls import Controls
from tallgrass_harness.games.gold.machine.prompts import PromptKind
from tallgrass_harness.games.gold.observation import Battle, Move, Opponent, Pokemon

# Species, held item, moves, PP, level, status, HP, most HP, attack, special attack; and for a
# battler its types, which can change.
_PARTY_MEMBER = struct.Struct(">BB4s17x4s4xBBxHHH4xH2x")
_BATTLER = struct.Struct(">BB4s2x4sxBBxHHH4xH2x2s")
_BOXED = struct.Struct("2x4s25xB")
_BOX_SIZE, _NAME_SIZE = 20, 11
_EGG = Pokemon("EGG")
# A byte of PP also counts, above these, how often they have been raised.
_PP_VALUES = 0x40
# The game's numbers for these items.
_MAIL = (0x9E, *range(0xB5, 0xBE))
_STATUSES = {0x07: "asleep", 0x08: "poisoned", 0x10: "burned", 0x20: "frozen", 0x40: "paralyzed"}
_BAR_PIXELS = 48
_WILD, _CANNOT_RUN = 1, 0x80
# From the last of the opponent's five bytes of passing conditions, the third of ours.
_OUR_SUB_STATUS_3, _CONFUSED = -7, 0x80
# Kinds of battle.
_CONTEST, _NO_ESCAPE = 6, (7, 9)


def read_party(memory: Controls, tables: Tables) -> tuple[Pokemon, ...]:
    party = []
    for slot, listed in enumerate(memory.read("wPartySpecies", memory.byte("wPartyCount"))):
        size = _PARTY_MEMBER.size
        species, *rest = _PARTY_MEMBER.unpack(memory.read("wPartyMons", size, slot * size))
        if listed > SPECIES:
            party.append(_EGG)
        elif species:
            party.append(_ours(tables, species, tables.species_types(species), *rest))
    return tuple(party)


def read_box(memory: Controls, tables: Tables) -> tuple[Pokemon, ...]:
    count, *listed = memory.saved("sBoxCount", 1 + _BOX_SIZE)
    boxed = _BOXED.iter_unpack(memory.saved("sBoxMons", _BOXED.size * _BOX_SIZE))
    return tuple(
        Pokemon(
            tables.species(species),
            level,
            moves=tuple(Move(data, data.pp) for n in moves if (data := tables.moves.get(n))),
        )
        if species <= SPECIES
        else _EGG
        # Until the game first uses the box, it holds anything.
        for species, (moves, level) in zip(
            listed[: count * (count <= _BOX_SIZE)], boxed, strict=False
        )
    )


def _ours(
    tables: Tables,
    species: int,
    types: tuple[str, ...],
    item: int,
    moves: bytes,
    points: bytes,
    level: int,
    status: int,
    hp: int,
    max_hp: int,
    attack: int,
    special_attack: int,
) -> Pokemon:
    pairs = zip(moves, points, strict=True)
    return Pokemon(
        tables.species(species),
        level,
        hp,
        max_hp,
        _status(status),
        types,
        tuple(Move(tables.moves[m], pp % _PP_VALUES, pp // _PP_VALUES) for m, pp in pairs if m),
        attack,
        special_attack,
        held=tables.items[item].name if item else None,
        machines=tables.can_learn(species),
        holds_mail=item in _MAIL,
        species=species,
    )


def _status(bits: int) -> str | None:
    return next((word for mask, word in _STATUSES.items() if bits & mask), None)


def read_battle(memory: Controls, tables: Tables) -> Battle | None:
    species, *rest, types = _BATTLER.unpack(memory.read("wBattleMon", _BATTLER.size))
    if not memory.byte("wBattleMode") or not species:
        return None
    disabled, kind = memory.byte("wPlayerDisableCount") >> 4, memory.byte("wBattleType")
    held = bool(memory.byte("wPlayerWrapCount") or memory.byte("wEnemySubStatus5") & _CANNOT_RUN)
    wild = memory.byte("wBattleMode") == _WILD
    return Battle(
        wild=wild,
        ours=_ours(tables, species, tables.types(types), *rest),
        party_slot=memory.byte("wCurBattleMon"),
        opponent=_opponent(memory, tables),
        disabled_slot=disabled - 1 if disabled else None,
        trapped=held,
        can_run=wild and not held and kind not in _NO_ESCAPE,
        contest=kind == _CONTEST,
        is_confused=bool(memory.read("wEnemySubStatus5", 1, _OUR_SUB_STATUS_3)[0] & _CONFUSED),
    )


def _opponent(memory: Controls, tables: Tables) -> Opponent:
    """Read the opponent, with its HP no more exact than the pixels of its bar."""
    name = tables.name(memory.read("wEnemyMonNickname", _NAME_SIZE))
    if memory.prompts.asked is PromptKind.NEXT_OPPONENT:
        return Opponent(name)
    level, status, hp, max_hp = _BATTLER.unpack(memory.read("wEnemyMon", _BATTLER.size))[4:8]
    pixels = max(1, hp * _BAR_PIXELS // max_hp) if hp and max_hp else 0
    return Opponent(name, level, round(100 * pixels / _BAR_PIXELS), _status(status))
