"""Reads the current map, and who stands on it."""

import struct
from collections.abc import Sequence

from tallgrass_harness.games.gold.machine.controls import Controls
from tallgrass_harness.games.gold.observation import Field, MapObject, Pokemon, is_set
from tallgrass_harness.games.gold.world import field_moves
from tallgrass_harness.games.gold.world.atlas import Atlas
from tallgrass_harness.games.gold.world.geometry import DIRECTIONS, Direction, Tile
from tallgrass_harness.games.gold.world.maps import SPRITE_MARGIN, MapId, Placed
from tallgrass_harness.games.gold.world.objects import name_objects
from tallgrass_harness.games.gold.world.terrain import BORDER_BLOCKS

# A map's object: its slot among the moving sprites, its sprite, y, x and how it moves.
_OBJECT, _OBJECTS = struct.Struct("5B11x"), 16
_SLOT_SIZE, _SLOT_X, _NO_SLOT = 40, 16, 0xFF
_FLAG_BYTES, _VARIABLE_SPRITES, _SPAWN_BYTES = 256, 16, 4
_DARKNESS, _ON_BICYCLE = 0xFF, 1


def read_place(memory: Controls) -> MapId:
    return MapId(*memory.read("wMapGroup", 2))


def read_tile(memory: Controls) -> Tile:
    """Where the player stands or, from the first frame of a step, is going."""
    return _slot_tile(memory, 0)


def read_facing(memory: Controls) -> Direction:
    return DIRECTIONS[memory.byte("wPlayerDirection") >> 2 & 3]


def read_flags(memory: Controls) -> bytes:
    return memory.read("wEventFlags", _FLAG_BYTES)


def read_badges(memory: Controls) -> int:
    return memory.byte("wJohtoBadges") | memory.byte("wKantoBadges") << 8


def read_field(memory: Controls, atlas: Atlas, party: Sequence[Pokemon]) -> Field:
    """Read the overworld, only while the game waits for a step: other screens reuse its memory."""
    map_, variable_sprites = (
        atlas.maps[read_place(memory)],
        memory.read("wVariableSprites", _VARIABLE_SPRITES),
    )
    size = (map_.width + 2 * BORDER_BLOCKS) * (map_.height + 2 * BORDER_BLOCKS)
    known = {move.data.number for pokemon in party for move in pokemon.moves}
    return Field(
        map_,
        atlas.terrain(map_.id, memory.read("wOverworldMapBlocks", size)),
        read_tile(memory),
        read_facing(memory),
        _objects(memory, atlas, variable_sprites),
        way_back=MapId(*memory.read("wBackupMapGroup", 2)),
        flags=read_flags(memory),
        moves=field_moves.usable(known, read_badges(memory)),
        variable_sprites=variable_sprites,
        is_dark=memory.byte("wTimeOfDayPalset") == _DARKNESS,
        on_bicycle=memory.byte("wPlayerState") == _ON_BICYCLE,
        fly_points=_fly_points(memory, atlas),
    )


def _slot_tile(memory: Controls, slot: int) -> Tile:
    x, y = memory.read("wObjectStructs", 2, slot * _SLOT_SIZE + _SLOT_X)
    return Tile(x - SPRITE_MARGIN, y - SPRITE_MARGIN)


def _objects(memory: Controls, atlas: Atlas, variable_sprites: bytes) -> tuple[MapObject, ...]:
    entries = _OBJECT.iter_unpack(memory.read("wMapObjects", _OBJECTS * _OBJECT.size))
    hidden = memory.read("wObjectMasks", _OBJECTS)
    placed, shown = [], []
    for index, (slot, sprite, y, x, movement) in enumerate(entries):
        if index and sprite:
            # Only those near the player have a slot; the rest are where the map puts them.
            home = Tile(x - SPRITE_MARGIN, y - SPRITE_MARGIN)
            placed.append(
                Placed(sprite, home if slot == _NO_SLOT else _slot_tile(memory, slot), movement)
            )
            shown.append(not hidden[index])
    return name_objects(placed, shown, variable_sprites, atlas.tables, read_place(memory))


def _fly_points(memory: Controls, atlas: Atlas) -> tuple[int, ...]:
    points, spawns = atlas.tables.fly_points, memory.read("wVisitedSpawns", _SPAWN_BYTES)
    return tuple(index for index, point in enumerate(points) if is_set(spawns, point.spawn))
