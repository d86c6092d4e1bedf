"""Reads an expected answer, as people write it, into the position of an option."""

import json
import re

from tallgrass.protocol.content import compact
from tallgrass.protocol.errors import InvalidRequest
from tallgrass.protocol.request import Choice, Noul, Question, Score

_TRUTH = {"false": 0, "no": 0, "0": 0, "true": 1, "yes": 1, "1": 1}


def option_names(question: Question) -> list[str]:
    """The options as text, in the order of an answer's probabilities."""
    if isinstance(question, Choice):
        return list(question.options)
    if isinstance(question, Noul):
        return ["false", "true"]
    return [level if isinstance(level, str) else compact(level) for level in question.levels]


def expected_position(question: Question, given: object) -> int:
    """Which option `given` means, from 0.

    >>> expected_position(Choice(["stop", "go"]), "go"), expected_position(Noul(), False)
    (1, 0)
    >>> [expected_position(Score(["low", "high"]), given) for given in (1, "high", {"score": 1})]
    [1, 1, 1]
    """
    if isinstance(given, dict) and not (isinstance(question, Score) and given in question.levels):
        return _from_answer(question, given)
    if isinstance(question, Choice):
        return _option(question, given)
    if isinstance(question, Score):
        return _level(question, given)
    if (position := _TRUTH.get(_as_text(given).strip().lower())) is None:
        raise InvalidRequest(f"the expected answer must be true or false, not {_shown(given)}")
    return position


def _from_answer(question: Question, answer: dict[str, object]) -> int:
    """The top option of an answer as `tallgrass score` writes it."""
    if answer.get("type", question.type) != question.type or question.type not in answer:
        raise InvalidRequest(
            f"the expected answer is no answer to a {question.type}: {_shown(answer)}"
        )
    value = answer[question.type]
    if isinstance(question, Choice):
        return _option(question, value)
    if isinstance(question, Noul):
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            raise InvalidRequest(f'the expected "noul" must be from 0 to 1, not {_shown(value)}')
        return int(value > 0.5)
    if (given := answer.get("probabilities")) is None:
        return _numbered(question, value)
    # The score is a mean, which can lie at a level that the model found unlikely.
    levels = [str(level) for level in range(question.size)]
    if (
        not isinstance(given, dict)
        or given.keys() != set(levels)
        or not all(isinstance(p, int | float) and 0 <= p <= 1 for p in given.values())
    ):
        raise InvalidRequest(
            f"the expected answer needs a probability for each level from 0 to {levels[-1]}"
        )
    return int(max(levels, key=given.__getitem__))


def _option(question: Choice, given: object) -> int:
    names = option_names(question)
    if _as_text(given) not in names:
        raise InvalidRequest(
            f"the expected answer {_shown(given)} is no option; the options are {_listed(names)}"
        )
    return names.index(_as_text(given))


def _level(question: Score, given: object) -> int:
    named = [number for number, level in enumerate(question.levels) if level == given]
    if len(named) > 1:
        raise InvalidRequest(
            f"the expected answer {_shown(given)} is the text of several levels; write the "
            f'number of one, as {{"score": {named[0]}}}'
        )
    if named:
        return named[0]
    # On a scale of "1 star" to "5 stars", 3 could be level 3 or "3 stars".
    names, text = option_names(question), _as_text(given)
    if text.isdecimal():
        alike = [n for n, name in enumerate(names) if re.match(rf"{text}(?!\d)", name)]
        if alike and text not in map(str, alike):
            raise InvalidRequest(
                f"the expected answer {_shown(given)} is ambiguous: levels count from 0, and "
                f"{_shown(names[alike[0]])} is level {alike[0]}. Write a level's text in quotes, "
                f'or its number as {{"score": {alike[0]}}}'
            )
    return _numbered(question, given)


def _numbered(question: Score, given: object) -> int:
    if _as_text(given) not in map(str, range(question.size)):
        raise InvalidRequest(
            f"the expected answer {_shown(given)} is no level; write a whole number from 0 to "
            f"{question.size - 1}, or one of {_listed(option_names(question))}"
        )
    return int(_as_text(given))


def _as_text(given: object) -> str:
    """A value as it would be written in quotes: 2 and 2.0 as "2", true as "true"."""
    return given if isinstance(given, str) else json.dumps(given).removesuffix(".0")


def _shown(given: object) -> str:
    text = json.dumps(given, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _listed(names: list[str]) -> str:
    return ", ".join(map(_shown, names[:10])) + ", ..." * (len(names) > 10)
