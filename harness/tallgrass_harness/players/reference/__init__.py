"""Written rules over a request's text. It shows that the facts and options are enough to win."""

from tallgrass import Choice, Info, Reply, Request
from tallgrass_harness.players.gold_text import is_gold
from tallgrass_harness.players.random import RandomPlayer, answer
from tallgrass_harness.players.reference import showdown
from tallgrass_harness.players.reference.gold import choose

NAME = "reference"


class ReferencePlayer:
    def __init__(self, seed: int) -> None:
        self._seed, self._chance = seed, RandomPlayer(seed)

    def score(self, request: Request) -> Reply:
        """What it has no rules for, it answers at random."""
        is_of_gold = is_gold(request)
        weights = (
            choose.weigh(request, self._seed, self._chance)
            if is_of_gold
            else showdown.weigh(request)
        )
        shares = {}
        for name, question in request.questions.items():
            if name in weights and isinstance(question, Choice):
                shares[name] = [weights[name][label] for label in question.options]
            else:
                shares[name] = self._chance.weights(question.size)
        return answer(request, shares, NAME)

    def info(self) -> Info:
        return self._chance.info()

    def close(self) -> None:
        """There is nothing to let go of."""
