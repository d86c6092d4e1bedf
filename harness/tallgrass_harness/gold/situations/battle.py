"""One turn of a battle."""

from collections.abc import Iterator
from typing import Any

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.gold.actions.action import Action
from tallgrass_harness.gold.actions.menus import BAG, FIGHT, RUN, Pick, Switch, UseItem, UseMove
from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.observation import Battle, Move, Observation, Pocket
from tallgrass_harness.gold.situations import facts
from tallgrass_harness.gold.situations.labels import distinct

KIND = "battle"


def decide(seen: Observation, battle: Battle, history: History) -> Decision[Action]:
    options = [*_moves(battle), *_switches(seen, battle), *_items(seen, battle)]
    if battle.wild and not battle.trapped:
        options.append(Option("Run away", None, Pick(RUN)))
    question = "You are playing Pokémon Gold. What do you do this turn?"
    return Decision(KIND, battle_facts(seen, battle, history), question, distinct(options))


def battle_facts(seen: Observation, battle: Battle, history: History) -> dict[str, Any]:
    opponent = battle.opponent
    health = f"HP bar at {opponent.bar_percent}%" if opponent.bar_percent else "fainted"
    words = [opponent.name, f"level {opponent.level}", health, opponent.status]
    return {
        "battle": "against a wild Pokémon" if battle.wild else "against a trainer",
        "party": facts.party(seen),
        "yours": f"{battle.ours.name}, {facts.condition(battle.ours)}",
        "opponent": ", ".join(filter(None, words)),
        "levels": _compare(battle.ours.level - opponent.level),
        "recent": facts.recent(history),
    }


def _compare(lead: int) -> str:
    """In words, since the model is weak at arithmetic."""
    if not lead:
        return "the same"
    count = "1 level" if abs(lead) == 1 else f"{abs(lead)} levels"
    return f"yours is {count} {'above' if lead > 0 else 'below'} the opponent"


def _moves(battle: Battle) -> list[Option[Action]]:
    usable: list[Option[Action]] = [
        Option(f"Use {move.data.name}", _describe(move), UseMove(slot))
        for slot, move in enumerate(battle.ours.moves)
        if move.pp and slot != battle.disabled_slot
    ]
    return usable or [Option("Struggle", "no move can be used", Pick(FIGHT))]


def _describe(move: Move) -> str:
    # The table gives a power of 1 to moves whose damage is worked out in some other way.
    power = {0: "no direct damage", 1: "power varies"}.get(move.data.power)
    return f"{move.data.type}, {power or f'power {move.data.power}'}, {move.pp} PP left"


def _switches(seen: Observation, battle: Battle) -> Iterator[Option[Action]]:
    for slot, pokemon in enumerate(seen.party):
        if pokemon.hp and slot != battle.party_slot and not battle.trapped:
            yield Option(f"Switch to {pokemon.name}", facts.condition(pokemon), Switch(slot))


def _items(seen: Observation, battle: Battle) -> Iterator[Option[Action]]:
    if battle.contest:
        yield Option("Throw a contest ball", None, Pick(BAG))
        return
    for pocket, items in seen.bag.items():
        verb = "Throw" if pocket is Pocket.BALLS else "Use the item"
        for index, item in enumerate(items):
            if item.usable_in_battle:
                yield Option(f"{verb} {item.name}", f"{item.count} left", UseItem(pocket, index))
