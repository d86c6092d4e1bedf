"""The questions in a request, each with the probabilities to learn."""

import json
import statistics
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tallgrass import Choice, InvalidRequest, Request
from tallgrass.protocol.content import Content, compact
from tallgrass.runs.records import BadRun, Line

# By question id and option.
Answers = Mapping[str, Mapping[str, float]]


class Example(NamedTuple):
    """A question and its teacher's answer. JSON text takes a fraction of the memory of objects."""

    state: str
    question: str
    probabilities: Sequence[float]
    # Of the game, the decision and the question.
    kind: str = ""
    # The first word of the best option, and the state's fields. They tell rare cases from common.
    verb: str = ""
    fields: str = ""
    # The share of probability that its player misplaced, where that was not its teacher.
    error: float | None = None


def request_in(line: Line, model: str | None = None) -> Request:
    """A decision's request, for this model in place of the one that it was sent to."""
    try:
        return Request.from_json(line.request_json | {"model": model}, run_id="distil")
    except InvalidRequest as error:
        raise BadRun(f"{line.source} is damaged: {error}") from None


def logged_answers(line: Line, request: Request | None) -> Answers:
    """A decision's probabilities. Given its request, they are checked against the choices."""
    answers = {name: answer.probabilities for name, answer in line.answers.items()}
    if request is None:
        return answers
    for name, shares in answers.items():
        if isinstance(question := request.questions.get(name), Choice) and not (
            shares.keys() == question.options.keys()
            and all(0 <= share <= 1 for share in shares.values())
            and any(shares.values())
        ):
            raise BadRun(f"{line.source} is damaged: its probabilities do not fit its options")
    return answers


def choice_in(question: str) -> Choice:
    instructions, options = json.loads(question)
    return Choice(options, instructions)


def ballots_in(request: Request) -> dict[str, list[str]]:
    """Each choice as JSON, and the ids under which it is asked, in whatever order."""
    texts, ids = dict[Any, str](), dict[str, list[str]]()
    for name, question in request.questions.items():
        if isinstance(question, Choice) and question.size > 1:
            key = compact(question.instructions), frozenset(question.options)
            text = texts.setdefault(key, compact([question.instructions, question.options]))
            ids.setdefault(sys.intern(text), []).append(name)
    return ids


def mean_of(ballots: Sequence[Mapping[str, float]], options: Sequence[str]) -> dict[str, float]:
    shares = {option: statistics.fmean(one[option] for one in ballots) for option in options}
    total = sum(shares.values())
    return {option: share / total for option, share in shares.items()}


def fields_in(state: Content) -> dict[tuple[str, ...], Content]:
    """A state's fields by path. A key with a capital is a name, and so part of a field's value.

    >>> fields_in({"plan": {"do": ["Climb"]}, "team": {"Owl": 9}})
    {('plan', 'do'): ['Climb'], ('team',): {'Owl': 9}}
    """
    found: dict[tuple[str, ...], Content] = {}
    for key, part in state.items() if isinstance(state, dict) else ():
        if part and isinstance(part, dict) and all(name[:1].islower() for name in part):
            found |= {(key, name): value for name, value in part.items()}
        else:
            found[key,] = part
    return found
