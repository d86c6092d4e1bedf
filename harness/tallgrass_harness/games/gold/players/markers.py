"""The `markers` player's rules: go the way that is marked, and otherwise choose at random."""

from tallgrass import Request
from tallgrass_harness.games.gold.players.options import ACTION, GOAL, is_gold, options_of, ways_for
from tallgrass_harness.plugins.rules import Chance

# Against the others' shares, each of which is at most 1.
_CHOSEN = 1000


def weigh(request: Request, seed: int, chance: Chance) -> dict[str, dict[str, float]]:
    if not (is_gold(request) and (options := options_of(request))):
        return {}
    marked = next(iter(ways_for(options, GOAL)), None)
    pairs = zip(options, chance.weights(len(options)), strict=True)
    return {ACTION: {label: _CHOSEN if label == marked else share for label, share in pairs}}
