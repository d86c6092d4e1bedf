"""Written rules over a request's text. It shows that the facts and options are enough to win."""

from tallgrass import Choice, Info, Reply, Request
from tallgrass._reply import make_answer
from tallgrass_harness.players.random import RandomPlayer
from tallgrass_harness.players.reference import showdown

NAME = "reference"


class ReferencePlayer:
    def __init__(self, seed: int) -> None:
        self._chance = RandomPlayer(seed)

    def score(self, request: Request) -> Reply:
        """What it has no rules for, it answers at random."""
        weights = showdown.weigh(request)
        answers = {}
        for name, question in request.questions.items():
            if name in weights and isinstance(question, Choice):
                shares = [weights[name][label] for label in question.options]
            else:
                shares = self._chance.weights(question.size)
            answers[name] = make_answer(question, [share / sum(shares) for share in shares], NAME)
        return Reply(NAME, answers)

    def info(self) -> Info:
        return self._chance.info()

    def close(self) -> None:
        """There is nothing to let go of."""
