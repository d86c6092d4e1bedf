"""How much the harness does by itself: follow its marks, and otherwise choose at random."""

from tallgrass import Reply, Request
from tallgrass_harness.players.gold_text import (
    ACTION,
    STEP_PLACE,
    WHERE,
    having,
    is_gold,
    options_of,
    way_to,
)
from tallgrass_harness.players.random import RandomPlayer, answer

NAME = "markers"
# Against the others' shares, each of which is at most 1.
_CHOSEN = 1000


class MarkersPlayer(RandomPlayer):
    def score(self, request: Request) -> Reply:
        chosen = {}
        if is_gold(request):
            place = having(options_of(request, WHERE), STEP_PLACE)
            chosen = {WHERE: place, ACTION: way_to(options_of(request, ACTION), place)}
        weights = {}
        for name, question in request.questions.items():
            labels = list(options_of(request, name)) or [""] * question.size
            pairs = zip(labels, self.weights(question.size), strict=True)
            weights[name] = [_CHOSEN if label == chosen.get(name) else w for label, w in pairs]
        return answer(request, weights, NAME)
