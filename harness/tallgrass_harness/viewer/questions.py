"""A request's questions with their answers, as bars."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from tallgrass.runs.records import ACTION, Line, ballots
from tallgrass_harness.plugins.panel import as_text, read_loosely

Shares = dict[str, float]


@dataclass(frozen=True)
class Bar:
    """An option, and its probability."""

    label: str
    description: str
    buttons: str
    # None if no answer came.
    share: float | None
    # Such as "2 of 3 votes". Empty if it got none, or there was no vote.
    votes: str


@dataclass(frozen=True)
class Question:
    """A question, with a bar for each option. The most probable comes first."""

    name: str
    instructions: str
    bars: list[Bar]
    # The model that answered, if one did.
    model: str
    # How many times it was asked, each with the options in another order.
    ballots: int


class _LoggedQuestion(Struct):
    instructions: Any = None
    criteria: dict[str, Any] = {}


def mean_shares(answers: Sequence[Shares]) -> Shares:
    """Each option's mean probability, over the orders in which a question was asked."""
    if len(answers) < 2:
        return answers[0] if answers else {}
    return {o: sum(one.get(o, 0) for one in answers) / len(answers) for o in answers[0]}


def shares_by_question(answers: Mapping[str, Shares]) -> dict[str, Shares]:
    return {**answers, ACTION: mean_shares(ballots(answers))}


def models_by_question(models: Mapping[str, str], usual: str) -> dict[str, str]:
    """Who answered each question: the `usual` model, unless a cascade passed it to another."""
    named = {question: model or usual for question, model in models.items()}
    return {**named, ACTION: " and ".join(dict.fromkeys(ballots(named)))}


def questions(line: Line) -> Iterator[Question]:
    """The decision's own question, and then its side questions."""
    asked = line.request.questions
    shares = shares_by_question({name: one.probabilities for name, one in line.answers.items()})
    models = models_by_question({name: one.model for name, one in line.answers.items()}, line.model)
    own = ballots({name: name for name in asked})
    for name in (ACTION, *(name for name in asked if name not in own)):
        question, given = read_loosely(asked.get(name), _LoggedQuestion), shares.get(name, {})
        buttons, votes = (line.buttons, line.votes) if name == ACTION else ({}, {})
        cast = sum(votes.values())
        bars = [
            Bar(
                label,
                as_text(description or ""),
                buttons.get(label, ""),
                given.get(label),
                f"{votes[label]} of {cast} votes" if label in votes else "",
            )
            for label, description in question.criteria.items()
        ]
        bars.sort(key=lambda bar: -(bar.share or 0))
        instructions = as_text(question.instructions or "")
        yield Question(name, instructions, bars, models.get(name, ""), max(1, cast))
