"""Facts that several situations state, in words."""

from typing import Any

from tallgrass_harness.gold.history import Event, History
from tallgrass_harness.gold.observation import Observation, Pokemon

# The end of a speech holds its point. The latest one also holds the question that is being asked.
_LATEST_CHARACTERS, _EARLIER_CHARACTERS = 400, 100


def condition(pokemon: Pokemon) -> str:
    if pokemon.is_egg:
        return "not hatched"
    health = f"HP {pokemon.hp}/{pokemon.max_hp}" if pokemon.hp else "fainted"
    status = pokemon.status if pokemon.hp else None
    words = [f"level {pokemon.level}", "/".join(pokemon.types), health, status]
    return ", ".join(filter(None, words))


def party(seen: Observation) -> list[str]:
    return [f"{pokemon.name}, {condition(pokemon)}" for pokemon in seen.party]


def belongings(seen: Observation) -> dict[str, Any]:
    items = [item for pocket in seen.bag.values() for item in pocket]
    return {
        "badges": seen.badges,
        "money": seen.money,
        "bag": [f"{item.name} x{item.count}" if item.count > 1 else item.name for item in items],
        "party": party(seen),
    }


def recent(history: History) -> list[dict[str, str]]:
    """The last few options taken, oldest first, with what the game said and what failed."""
    latest = len(history.recent) - 1
    return [
        _event(event, _LATEST_CHARACTERS if index == latest else _EARLIER_CHARACTERS)
        for index, event in enumerate(history.recent)
    ]


def _event(event: Event, characters: int) -> dict[str, str]:
    said = event.said
    if len(said) > characters:
        said = "… " + said[-characters:].partition(" ")[2]
    fields = {"did": event.label, "failed": event.failure, "text": said}
    return {name: text for name, text in fields.items() if text}
