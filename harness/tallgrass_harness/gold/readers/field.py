"""Reads the current map, and who stands on it."""

import struct
from collections.abc import Mapping
from functools import lru_cache

from tallgrass_harness.gold.cartridge.rom import Cartridge
from tallgrass_harness.gold.cartridge.tables import Tables
from tallgrass_harness.gold.machine.controls import Controls
from tallgrass_harness.gold.observation import Field, Figure
from tallgrass_harness.gold.world.geometry import Direction, Tile
from tallgrass_harness.gold.world.maps import Map, MapId
from tallgrass_harness.gold.world.names import looks
from tallgrass_harness.gold.world.terrain import BORDER_BLOCKS, Terrain

# A map's object: its slot among the moving sprites, its sprite, y, x and how it moves.
_OBJECT, _OBJECTS = struct.Struct("5B11x"), 16
_SLOT_SIZE, _SLOT_X, _NO_SLOT = 40, 16, 0xFF
# Sprites count their tiles from four to the left of the map and four above it.
_MARGIN = 4
_WANDERS = (0x02, 0x04, 0x05, 0x24)
_TWO_BY_TWO = (0x15, 0x20, 0x21)
_FIRST_POKEMON_SPRITE, _FIRST_DAY_CARE_SPRITE, _FIRST_VARIABLE_SPRITE = 0x80, 0xE0, 0xF0
_FLAG_BYTES = 256
_CODES = 256


def read_place(memory: Controls) -> MapId:
    return MapId(*memory.read("wMapGroup", 2))


def read_tile(memory: Controls) -> Tile:
    """Where the player stands or, from the first frame of a step, is going."""
    return _slot_tile(memory, 0)


def read_facing(memory: Controls) -> Direction:
    return list(Direction)[memory.byte("wPlayerDirection") >> 2 & 3]


def _slot_tile(memory: Controls, slot: int) -> Tile:
    x, y = memory.read("wObjectStructs", 2, slot * _SLOT_SIZE + _SLOT_X)
    return Tile(x - _MARGIN, y - _MARGIN)


class FieldReader:
    def __init__(self, cartridge: Cartridge, tables: Tables, maps: Mapping[MapId, Map]) -> None:
        self._cartridge, self._tables, self._maps = cartridge, tables, maps
        permissions = cartridge.read(cartridge.profile["CollisionPermissionTable"], _CODES)
        self._land = frozenset(code for code, kind in enumerate(permissions) if not kind & 0x0F)
        self._terrain = lru_cache(maxsize=4)(self._build_terrain)

    def read(self, memory: Controls) -> Field:
        """Only while the game waits for a step: other screens reuse the map's memory."""
        map_ = self._maps[read_place(memory)]
        size = (map_.width + 2 * BORDER_BLOCKS) * (map_.height + 2 * BORDER_BLOCKS)
        return Field(
            map_,
            self._terrain(map_.id, memory.read("wOverworldMapBlocks", size)),
            read_tile(memory),
            read_facing(memory),
            self._figures(memory),
            way_back=MapId(*memory.read("wBackupMapGroup", 2)),
            flags=memory.read("wEventFlags", _FLAG_BYTES),
        )

    def _build_terrain(self, place: MapId, blocks: bytes) -> Terrain:
        map_ = self._maps[place]
        return Terrain.from_blocks(blocks, map_.width, map_.height, map_.collisions, self._land)

    def _figures(self, memory: Controls) -> tuple[Figure, ...]:
        objects = _OBJECT.iter_unpack(memory.read("wMapObjects", _OBJECTS * _OBJECT.size))
        hidden = memory.read("wObjectMasks", _OBJECTS)
        figures = []
        for index, (slot, sprite, y, x, movement) in enumerate(objects):
            if index == 0 or not sprite or hidden[index]:
                continue
            # Only those near the player have a slot; the rest are where the map puts them.
            at = Tile(x - _MARGIN, y - _MARGIN) if slot == _NO_SLOT else _slot_tile(memory, slot)
            side = range(2 if movement in _TWO_BY_TWO else 1)
            tiles = tuple(Tile(at.x + dx, at.y + dy) for dy in side for dx in side)
            figures.append(Figure(*self._look(memory, sprite), tiles, movement in _WANDERS))
        return tuple(figures)

    def _look(self, memory: Controls, sprite: int) -> tuple[str, bool]:
        """What a sprite is called, and whether it is a person."""
        if sprite >= _FIRST_VARIABLE_SPRITE:
            [sprite] = memory.read("wVariableSprites", 1, sprite - _FIRST_VARIABLE_SPRITE)
        if sprite >= _FIRST_DAY_CARE_SPRITE:
            return "the Pokémon", False
        if sprite >= _FIRST_POKEMON_SPRITE:
            [species] = self._cartridge.row("SpriteMons", sprite - _FIRST_POKEMON_SPRITE, 1)
            return f"the {self._tables.species(species)}", False
        if thing := looks("things").get(sprite):
            return thing, False
        return looks("people").get(sprite, "someone"), True
