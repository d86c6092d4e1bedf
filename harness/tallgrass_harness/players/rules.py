"""The `reference` and `markers` players, which answer by the rules that each game has for them."""

from tallgrass import Choice, Reply, Request
from tallgrass_harness.players.random import RandomPlayer, answer
from tallgrass_harness.plugins.registry import installed_plugins


class _RulePlayer(RandomPlayer):
    """Asks each game's rules in turn. What none of them answers, it answers at random."""

    name: str

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        offered = (plugin.rule_players() for plugin in installed_plugins().values())
        self._seed, self._rules = seed, [one[self.name] for one in offered if self.name in one]

    def score(self, request: Request) -> Reply:
        given = (rules(request, self._seed, self) for rules in self._rules)
        weights = next(filter(None, given), {})
        shares = {}
        for name, question in request.questions.items():
            # Choices are equal whatever their order, so one that is asked again is answered alike.
            same = (weights[one] for one in weights if request.questions.get(one) == question)
            known = weights.get(name) or next(same, None)
            if known and isinstance(question, Choice):
                shares[name] = [known[label] for label in question.options]
            else:
                shares[name] = self.weights(question.size)
        return answer(request, shares, self.name)


class ReferencePlayer(_RulePlayer):
    """Plays to win, from a request's text alone. It shows that the facts and options suffice."""

    name = "reference"


class MarkersPlayer(_RulePlayer):
    """Follows a game's marked options, and else chance. It shows how much the harness does."""

    name = "markers"
