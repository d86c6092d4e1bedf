"""What the people and things on a map are called."""

from collections.abc import Sequence

from tallgrass_harness.games.gold.cartridge.tables import Tables
from tallgrass_harness.games.gold.observation import MapObject, ObjectKind
from tallgrass_harness.games.gold.world.geometry import Tile
from tallgrass_harness.games.gold.world.maps import MapId, Placed
from tallgrass_harness.games.gold.world.names import given, looks, numbered

# The game's ways for a sprite to move.
_WANDERS = (0x02, 0x04, 0x05, 0x24)
_TWO_BY_TWO = (0x15, 0x20, 0x21)
_KINDS = {0x18: ObjectKind.ROCK, 0x19: ObjectKind.BOULDER}
_FIRST_POKEMON_SPRITE, _FIRST_DAY_CARE_SPRITE, FIRST_VARIABLE_SPRITE = 0x80, 0xE0, 0xF0
_CREATURE = "the Pokémon"


def name_objects(
    placed: Sequence[Placed],
    shown: Sequence[bool],
    variable_sprites: bytes,
    tables: Tables,
    place: MapId | None = None,
) -> tuple[MapObject, ...]:
    """Name a map's objects. Those away are numbered too, so no name changes when one leaves.

    Without the `place`, a Pokémon is named for its sprite, which many species share.
    """
    described = [_look(one.sprite, variable_sprites, tables) for one in placed]
    real = given("species").get(place, {}) if place else {}
    species = {int(n): f"the {tables.species(s)}" if s else _CREATURE for n, s in real.items()}
    names = numbered(species.get(n, name) for n, (name, _) in enumerate(described, 1))
    return tuple(
        MapObject(name, _KINDS.get(one.movement, kind), _tiles(one), one.movement in _WANDERS)
        for one, name, (_, kind), is_there in zip(placed, names, described, shown, strict=True)
        if is_there
    )


def _tiles(one: Placed) -> tuple[Tile, ...]:
    side = range(2 if one.movement in _TWO_BY_TWO else 1)
    return tuple(Tile(one.tile.x + dx, one.tile.y + dy) for dy in side for dx in side)


def _look(sprite: int, variable_sprites: bytes, tables: Tables) -> tuple[str, ObjectKind]:
    if sprite >= FIRST_VARIABLE_SPRITE:
        sprite = variable_sprites[sprite - FIRST_VARIABLE_SPRITE]
    if sprite >= _FIRST_DAY_CARE_SPRITE:
        return _CREATURE, ObjectKind.THING
    if sprite >= _FIRST_POKEMON_SPRITE:
        return f"the {tables.species_of_sprite(sprite - _FIRST_POKEMON_SPRITE)}", ObjectKind.THING
    if thing := looks("things").get(sprite):
        return thing, ObjectKind.CREATURE if thing == _CREATURE else ObjectKind.THING
    return looks("people").get(sprite, "someone"), ObjectKind.PERSON
