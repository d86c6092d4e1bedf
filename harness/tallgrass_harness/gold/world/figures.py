"""What the people and things on a map are called."""

from collections.abc import Sequence

from tallgrass_harness.gold.cartridge.tables import Tables
from tallgrass_harness.gold.observation import Figure, Kind
from tallgrass_harness.gold.world.geometry import Tile
from tallgrass_harness.gold.world.maps import Placed
from tallgrass_harness.gold.world.names import looks, numbered

# The game's ways for a sprite to move.
_WANDERS = (0x02, 0x04, 0x05, 0x24)
_TWO_BY_TWO = (0x15, 0x20, 0x21)
_KINDS = {0x18: Kind.ROCK, 0x19: Kind.BOULDER}
_FIRST_POKEMON_SPRITE, _FIRST_DAY_CARE_SPRITE, FIRST_VARIABLE_SPRITE = 0x80, 0xE0, 0xF0
_CREATURE = "the Pokémon"


def name_figures(
    placed: Sequence[Placed], shown: Sequence[bool], disguises: bytes, tables: Tables
) -> tuple[Figure, ...]:
    """Those who are away are numbered too, so that nobody's name changes when another leaves."""
    described = [_look(one.sprite, disguises, tables) for one in placed]
    names = numbered(name for name, _ in described)
    return tuple(
        Figure(name, _KINDS.get(one.movement, kind), _tiles(one), one.movement in _WANDERS)
        for one, name, (_, kind), is_there in zip(placed, names, described, shown, strict=True)
        if is_there
    )


def _tiles(one: Placed) -> tuple[Tile, ...]:
    side = range(2 if one.movement in _TWO_BY_TWO else 1)
    return tuple(Tile(one.tile.x + dx, one.tile.y + dy) for dy in side for dx in side)


def _look(sprite: int, disguises: bytes, tables: Tables) -> tuple[str, Kind]:
    if sprite >= FIRST_VARIABLE_SPRITE:
        sprite = disguises[sprite - FIRST_VARIABLE_SPRITE]
    if sprite >= _FIRST_DAY_CARE_SPRITE:
        return _CREATURE, Kind.THING
    if sprite >= _FIRST_POKEMON_SPRITE:
        return f"the {tables.species_of_sprite(sprite - _FIRST_POKEMON_SPRITE)}", Kind.THING
    if thing := looks("things").get(sprite):
        return thing, Kind.CREATURE if thing == _CREATURE else Kind.THING
    return looks("people").get(sprite, "someone"), Kind.PERSON
