"""Mistakes on purpose, to show whether a game offers the way back from them."""

import random

from tallgrass import Choice, Request


def slips(request: Request, share: float, seed: int, decision: int) -> dict[str, str]:
    """By question, the option that replaces the scorer's answer.

    It depends on the decision's number alone, so a resumed run slips where an unbroken one would.
    """
    chance = random.Random(f"noise {seed} {decision}")
    return {
        name: chance.choice(list(question.options))
        for name, question in request.questions.items()
        if isinstance(question, Choice) and chance.random() < share
    }
