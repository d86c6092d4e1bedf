"""The party in words. What a battle wears down stands apart from what lasts, and comes later."""

from collections.abc import Collection, Sequence
from typing import Any

from tallgrass_harness.games.gold.cartridge.tables import MoveData
from tallgrass_harness.games.gold.observation import Pokemon
from tallgrass_harness.games.gold.situations import effects
from tallgrass_harness.games.gold.world.names import numbered

# As a share of the highest level in the party.
_FAR_BEHIND = 0.5


def levels(count: int) -> str:
    return "1 level" if count == 1 else f"{count} levels"


def names(party: Sequence[Pokemon]) -> list[str]:
    return numbered(pokemon.name for pokemon in party)


def is_strong(pokemon: Pokemon, party: Sequence[Pokemon]) -> bool:
    return pokemon.level >= _FAR_BEHIND * max(other.level for other in party)


def roster(party: Sequence[Pokemon], in_full: Collection[Pokemon]) -> list[str]:
    """Each member in words: these with stats and moves, and the other strong ones with attacks."""
    lines = []
    for name, one in zip(names(party), party, strict=True):
        about = f"{name}, level {one.level}, {'/'.join(one.types).lower()}, {one.max_hp} HP"
        known, moves = [move.data for move in one.moves], []
        if one in in_full:
            about += f", attack {one.attack}, special attack {one.special_attack}"
            moves = [f"{data.name} ({move(data)})" for data in known]
        elif is_strong(one, party):
            moves = [f"{data.name} ({_damage(data)})" for data in known if data.power]
        about += f", holds {one.held}" if one.held else ""
        lines.append(f"{name}, not hatched" if one.is_egg else "; ".join([about, *moves]))
    return lines


def wear(party: Sequence[Pokemon], but: int | None = None) -> dict[str, Any]:
    """The fact that lists who has lost HP or PP, leaving out the slot `but`."""
    worn = [
        f"{name}, {health(pokemon)}"
        for slot, (name, pokemon) in enumerate(zip(names(party), party, strict=True))
        if slot != but and pokemon.is_worn
    ]
    return {"hurt or tired": worn} if worn else {}


def health(pokemon: Pokemon) -> str:
    """A Pokémon's HP and status, and the PP of each move that it has used."""
    spent = [f"{m.data.name} {m.pp}/{m.max_pp}" for m in pokemon.moves if m.pp < m.max_pp]
    return _hit_points(pokemon) + (f"; PP left: {', '.join(spent)}" if spent and pokemon.hp else "")


def condition(pokemon: Pokemon) -> str:
    return "not hatched" if pokemon.is_egg else f"level {pokemon.level}, {_hit_points(pokemon)}"


def telling_apart(pokemon: Pokemon, among: Sequence[Pokemon]) -> str | None:
    """The description for a Pokémon's option: its level, if it has a namesake."""
    has_namesake = sum(other.name == pokemon.name for other in among) > 1
    return f"level {pokemon.level}" if has_namesake else None


def move(data: MoveData) -> str:
    damage = _damage(data) if data.power else "no direct damage"
    accuracy = f"hits {data.accuracy}%" if data.accuracy < 100 else ""
    return ", ".join(filter(None, [damage, effects.of_move(data), accuracy, f"{data.pp} PP"]))


def _damage(data: MoveData) -> str:
    # The table gives a power of 1 to moves whose damage is worked out in some other way.
    return f"{data.type.lower()}, power {'varies' if data.power == 1 else data.power}"


def _hit_points(pokemon: Pokemon) -> str:
    status = f", {pokemon.status}" if pokemon.status else ""
    return f"HP {pokemon.hp}/{pokemon.max_hp}{status}" if pokemon.hp else "fainted"
