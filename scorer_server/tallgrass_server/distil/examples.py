"""The questions in a run's log, each with the probabilities to learn."""

import json
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tallgrass import Choice, Scorer
from tallgrass._content import Content, compact
from tallgrass._stored import Line, StoredRun
from tallgrass._system_one import request_from_json

# By question id and option.
Answers = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True, slots=True)
class Example:
    """As JSON, which takes a fraction of the memory of the objects."""

    state: str
    question: str
    probabilities: tuple[float, ...]
    # Of the game, the decision and the question.
    kind: str
    # The first word of the best option, which tells rare deeds from common ones.
    verb: str

    def asked(self) -> tuple[Content, Choice]:
        instructions, options = json.loads(self.question)
        return json.loads(self.state), Choice(options, instructions)


def logged_answers(run: StoredRun) -> Iterator[Answers]:
    for line in run.decisions():
        yield {name: one.get("probabilities", {}) for name, one in line["answers"].items()}


def answers_of(teacher: Scorer, run: StoredRun) -> Iterator[Answers]:
    for line in run.decisions():
        request = request_from_json(line["request"] | {"model": None}, "distil")
        yield {name: one.probabilities for name, one in teacher.score(request).choices.items()}


def examples_in(line: Line, answers: Answers, game: str) -> Iterator[Example]:
    """A question that was asked in several orders is one, with the mean of its answers."""
    request = request_from_json(line["request"])
    alike: dict[Any, list[str]] = {}
    for name, question in request.questions.items():
        if isinstance(question, Choice) and question.size > 1 and name in answers:
            key = compact(question.instructions), frozenset(question.options)
            alike.setdefault(key, []).append(name)
    state = compact(request.state)
    for names in alike.values():
        question = request.questions[names[0]]
        assert isinstance(question, Choice)
        shares = {o: statistics.fmean(answers[name][o] for name in names) for o in question.options}
        if not all(0 <= share <= 1 for share in shares.values()) or not any(shares.values()):
            raise ValueError(f"decision {line['n']} has probabilities that are none")
        total, best = sum(shares.values()), max(shares, key=shares.__getitem__)
        yield Example(
            state,
            compact([question.instructions, question.options]),
            tuple(share / total for share in shares.values()),
            f"{game} {line['kind']} {names[0]}",
            best.partition(" ")[0],
        )
