"""What moves and items do, and so which items the game would refuse."""

from functools import cache, partial

from tallgrass_harness.games.gold.cartridge.profile import read_numbers
from tallgrass_harness.games.gold.cartridge.tables import ItemData, ItemUse, MoveData
from tallgrass_harness.games.gold.observation import Observation, Pocket, Pokemon

_section = partial(read_numbers, "effects.toml")


@cache
def _keys(section: str, number: int) -> tuple[str, ...]:
    return tuple(key for key, numbers in _section(section).items() if number in numbers)


def of_move(move: MoveData) -> str:
    """What a move does other than plain damage, or nothing."""
    return "".join(_keys("moves", move.effect))


def restores_pp(item: int) -> bool:
    return "pp" in _keys("items", item)


def helps(item: int, slot: int, seen: Observation) -> bool:
    """Whether the game would let the item of this number be used on a party member."""
    pokemon, battle = seen.party[slot], seen.battle
    if pokemon.is_egg:
        return False
    if (species := _section("stones").get(str(item))) is not None:
        return pokemon.species in species
    needs = {"pp"} if any(move.pp < move.max_pp for move in pokemon.moves) else set()
    if not pokemon.hp:
        needs.add("fainted")
    else:
        needs |= {"hp"} if pokemon.hp < pokemon.max_hp else set()
        needs |= {"status", pokemon.status} if pokemon.status else set()
        if battle and battle.is_confused and battle.party_slot == slot:
            needs |= {"status", "confused"}
    cures = _keys("items", item)
    return not cures or not needs.isdisjoint(cures)


def can_use(item: ItemData, pocket: Pocket, seen: Observation) -> bool:
    """Whether the game would let an item be used now, as far as a player can tell."""
    battle, field = seen.battle, seen.field
    if not (use := item.in_battle if battle else item.in_field):
        return False
    if pocket is Pocket.BALLS:
        return bool(battle and battle.wild) and not (seen.is_party_full and seen.is_box_full)
    if places := _keys("places", item.number):
        here = {"wild battle": battle and battle.wild, "cave": field and field.map.has_wild_floor}
        return any(here.get(place) for place in places)
    is_for_pokemon = use is ItemUse.ON_POKEMON or _keys("items", item.number)
    return not is_for_pokemon or any(helps(item.number, n, seen) for n in range(len(seen.party)))


def can_learn(seen: Observation, pokemon: Pokemon, move: MoveData) -> bool:
    able = any(m.move == move and m.index in pokemon.machines for m in seen.machines)
    return able and all(known.data != move for known in pokemon.moves)
