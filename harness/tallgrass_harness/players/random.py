"""The floor: every option is as likely to be taken as any other."""

import random

from tallgrass import Info, Reply, Request
from tallgrass._install import version
from tallgrass._reply import make_answer

NAME = "random"


class RandomPlayer:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"{NAME} {seed}")

    def score(self, request: Request) -> Reply:
        answers = {}
        for name, question in request.questions.items():
            weights = self.weights(question.size)
            answers[name] = make_answer(question, [w / sum(weights) for w in weights], NAME)
        return Reply(NAME, answers)

    def weights(self, count: int) -> list[float]:
        """Equal probabilities would always pick the first option, so each gets a random share."""
        return [1 - self._random.random() for _ in range(count)]

    def info(self) -> Info:
        return Info(version(), models=())

    def close(self) -> None:
        """There is nothing to let go of."""
