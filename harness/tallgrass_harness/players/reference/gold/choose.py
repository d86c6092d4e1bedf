"""Picks the rules for a request, and turns their choice into weights."""

from tallgrass import Request
from tallgrass_harness.players.gold_text import ACTION, WHERE, options_of
from tallgrass_harness.players.random import RandomPlayer
from tallgrass_harness.players.reference.gold import battle, overworld, prompts
from tallgrass_harness.players.reference.gold.reading import Reading

_CHOSEN = 1000
# Where its choice is set aside or it has none, it looks around, and leaves its things alone.
_HARMLESS = ("Go ", "Talk ", "Wait", "Keep ", "It is done", "Close it")
_OTHERS = 0.001


def weigh(request: Request, seed: int, chance: RandomPlayer) -> dict[str, dict[str, float]]:
    if not isinstance(request.state, dict):
        return {}
    reading = Reading(request.state, options_of(request, ACTION), seed)
    chosen: dict[str, str | None] = {}
    if "screen" in reading.state:
        chosen[ACTION] = prompts.answer(reading)
    elif "battle" in reading.state:
        chosen[ACTION] = battle.turn(reading)
    elif "open" in reading.state:
        chosen[ACTION] = overworld.in_menu(reading)
    elif "tile" in reading.state:
        chosen[WHERE], chosen[ACTION] = overworld.move_on(reading, options_of(request, WHERE))
    else:
        chosen[ACTION] = overworld.new_lead(reading, trains=True)
    weights = {}
    for name, choice in chosen.items():
        labels = options_of(request, name)
        weights[name] = {
            label: _CHOSEN
            if label == choice
            else share * (1 if label.startswith(_HARMLESS) else _OTHERS)
            for label, share in zip(labels, chance.weights(len(labels)), strict=True)
        }
    return weights
