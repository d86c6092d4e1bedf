"""From the scorer's probabilities to the option that is taken: votes, noise and rules."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from tallgrass import Choice, InputError, Request
from tallgrass.runs.records import ACTION, Settings
from tallgrass_harness.game import Decision, Effect, WithDefaults

# The rule that takes the first option when a game cannot wait for the scorer.
TIMER = "timer"

# The options' probabilities, for each order in which they were asked.
Ballots = Sequence[Mapping[str, float]]


@dataclass(frozen=True)
class Chosen:
    """The option to take, the rule that overrode the scorer if one did, and the votes."""

    label: str
    rule: str | None
    votes: dict[str, int]


def choose(decision: Decision[Any], ballots: Ballots, noise: Mapping[str, str]) -> Chosen:
    """The elected option; or, if a rule sets that aside, the most probable one that is allowed."""
    if not ballots:
        return Chosen(decision.options[0].label, TIMER, {})
    elected, votes = elect(ballots)
    wanted = noise.get(ACTION, elected)
    if not (rule := decision.set_aside.get(wanted)):
        return Chosen(wanted, None, votes)
    allowed = (o.label for o in decision.options if o.label not in decision.set_aside)
    best = max(allowed, key=lambda o: sum(b[o] for b in ballots), default=wanted)
    return Chosen(best, rule, votes)


def carry_out(
    game: WithDefaults, decision: Decision[Any], taken: str, answers: Mapping[str, str]
) -> Effect:
    """Hand the game the answers to its side questions, and then the option with this label."""
    for name, side in decision.side_questions.items():
        if name in answers:
            side.keep(answers[name])
    if not (option := decision.option(taken)):
        raise InputError(f"the game does not offer {taken!r}")
    return game.act(option)


def elect(ballots: Ballots) -> tuple[str, dict[str, int]]:
    """The option that comes first most often, and the votes. Summed probability breaks a tie.

    >>> elect([{"a": 0.6, "b": 0.4}, {"b": 0.9, "a": 0.1}])
    ('b', {'a': 1, 'b': 1})
    """
    votes = Counter(max(ballot, key=ballot.__getitem__) for ballot in ballots)
    winner = max(votes, key=lambda label: (votes[label], sum(b[label] for b in ballots)))
    return winner, dict(votes)


def mistakes(
    decision: Decision[Any],
    request: Request,
    ballots: Ballots,
    settings: Settings,
    seed: int,
    number: int,
) -> dict[str, str]:
    """By question, the option that noise of either kind puts in place of the scorer's answer."""
    fixed = draw_fixed_noise(decision, ballots, settings.fixed_noise, seed)
    return fixed | draw_noise(request, settings.noise, seed, number)


def draw_fixed_noise(
    decision: Decision[Any], ballots: Ballots, share: float, seed: int
) -> dict[str, str]:
    """A model's kind of mistake: the same wrong option each time that a situation recurs."""
    labels = [option.label for option in decision.options]
    if not (share and ballots and len(labels) > 1):
        return {}
    situation = decision.situation or [decision.kind, decision.facts, labels]

    def chance(*label: str) -> float:
        return random.Random(msgspec.json.encode([seed, situation, *label])).random()

    if chance() >= share:
        return {}
    elected, _ = elect(ballots)
    return {ACTION: min((label for label in labels if label != elected), key=chance)}


def draw_noise(request: Request, share: float, seed: int, decision: int) -> dict[str, str]:
    """Mistakes on purpose: by question, a random option that replaces the scorer's answer.

    It depends on the decision's number alone, so a resumed run errs where an unbroken one would.
    """
    chance = random.Random(f"noise {seed} {decision}")
    return {
        name: chance.choice(list(question.options))
        for name, question in request.questions.items()
        if isinstance(question, Choice) and chance.random() < share
    }
