"""Picks the rules for a request, and turns the order of their wishes into weights."""

from tallgrass import Request
from tallgrass_harness.games.gold.players.options import ACTION, is_gold, options_of
from tallgrass_harness.games.gold.players.reference import battle, overworld, prompts
from tallgrass_harness.games.gold.players.reference.parsing import ParsedRequest
from tallgrass_harness.plugins.rules import Chance

# Its first wish, and the later ones, which matter when a rule sets that aside.
_FIRST, _LATER = 1000, 10
# With no wish left it looks around, and leaves its things alone.
_HARMLESS = ("Go ", "Talk ", "Wait", "It is done", "Close it", "Put ", "Next pocket")
_OTHERS = 0.001


def weigh(request: Request, seed: int, chance: Chance) -> dict[str, dict[str, float]]:
    if not (is_gold(request) and isinstance(request.state, dict) and options_of(request)):
        return {}
    parsed = ParsedRequest(request.state, options_of(request), seed)
    if {"the game asks", "screen"} & parsed.state.keys():
        wishes = prompts.answer(parsed)
    elif "battle" in parsed.state:
        wishes = battle.turn(parsed)
    elif "open" in parsed.state:
        wishes = overworld.in_menu(parsed)
    else:
        wishes = overworld.move_on(parsed)
    weights = {
        label: share * (1 if label.startswith(_HARMLESS) else _OTHERS)
        for label, share in zip(parsed.options, chance.weights(len(parsed.options)), strict=True)
    }
    ranked = list(dict.fromkeys(str(wish) for wish in wishes if wish in weights))
    for rank, label in enumerate(ranked):
        weights[label] = 1 + _LATER / rank if rank else _FIRST
    # A student then learns which of its mistakes matter.
    for label, nearness in battle.near_equals(parsed, ranked[0]).items() if ranked else ():
        weights[label] += nearness * _FIRST / 2
    return {ACTION: weights}
