"""Grades each answer, and sums the grades up as accuracy, calibration and flips."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from tallgrass.evaluate.asking import other_order
from tallgrass.evaluate.cases import Case
from tallgrass.evaluate.estimates import BINS, Interval, bin_of, calibration_error, mean, share
from tallgrass.evaluate.replies import Asked
from tallgrass.protocol.request import Question


class Graded(NamedTuple):
    """One question and its answer. If its request failed, there are no probabilities and no top."""

    case: Case
    name: str
    expected: int | None
    probabilities: Sequence[float]
    top: int | None
    # None where the options were not reordered.
    flipped: bool | None

    @property
    def question(self) -> Question:
        return self.case.request.questions[self.name]

    @property
    def is_right(self) -> bool:
        return self.top is not None and self.top == self.expected


# The questions of each request.
Grades = Sequence[Sequence[Graded]]


class Figures(Struct, frozen=True):
    """How good the answers to some questions are. A figure is None where it is unknown."""

    questions: int
    # How many of them have an expected answer, were lost to a failed request, and were reordered.
    expected: int
    failed: int
    reordered: int
    # The accuracy of guessing.
    chance: float | None
    accuracy: float | None
    accuracy_interval: Interval | None
    brier: float | None
    brier_interval: Interval | None
    log_loss: float | None
    log_loss_interval: Interval | None
    calibration_error: float | None
    calibration_error_interval: Interval | None
    flip_rate: float | None
    flip_rate_interval: Interval | None

    @property
    def may_be_guessing(self) -> bool:
        interval = self.accuracy_interval
        return bool(interval and self.chance and interval[0] <= self.chance)


class Bin(Struct, frozen=True):
    """A point of a reliability diagram: the answers with a top probability in one range."""

    low: float
    high: float
    questions: int
    probability: float
    accuracy: float


def grade(
    case: Case, given: Asked, reordered: Asked | None, orders: int, *, averaged: bool
) -> list[Graded]:
    """The case's questions, by the mean of `orders` orders or by the first of them alone."""
    answers = given.averaged if averaged else given.one_order
    others = (reordered.averaged if averaged else reordered.one_order) if reordered else {}
    graded = []
    for name, question in case.request.questions.items():
        probabilities, flipped = answers.get(name, ()), None
        top = _top(probabilities) if probabilities else None
        if name in others:
            flipped = other_order(question.size, averaged=orders > 1)[_top(others[name])] != top
        graded.append(Graded(case, name, case.expected.get(name), probabilities, top, flipped))
    return graded


def _top(probabilities: Sequence[float]) -> int:
    """A tie goes to the earlier option, as it does in a reply."""
    return probabilities.index(max(probabilities))


def figures(grades: Grades, seed: int) -> Figures:
    """A question whose request failed counts as wrong, and has no part in the other figures."""
    expected = [kept for one in grades if (kept := [q for q in one if q.expected is not None])]
    answered = [one for one in expected if one[0].probabilities]
    flips = [[q.flipped for q in one if q.flipped is not None] for one in grades]
    chances = [1 / q.question.size for one in expected for q in one]
    forecasts = [[(max(q.probabilities), q.is_right) for q in one] for one in answered]
    return Figures(
        sum(map(len, grades)),
        len(chances),
        sum(len(one) for one in grades if not one[0].probabilities),
        sum(map(len, flips)),
        fmean(chances) if chances else None,
        *share([[q.is_right for q in one] for one in expected]),
        *mean([list(map(brier, one)) for one in answered], least=0, most=2),
        *mean([list(map(log_loss, one)) for one in answered], least=0),
        *calibration_error(forecasts, seed),
        *share(flips),
    )


def brier(answer: Graded) -> float:
    """The squared errors of all the options' probabilities, summed: from 0 to 2."""
    return sum((p - (n == answer.expected)) ** 2 for n, p in enumerate(answer.probabilities))


def log_loss(answer: Graded) -> float:
    """In nats. A probability of 0 counts as 2.2e-16, as in scikit-learn, and so gives 36."""
    assert answer.expected is not None
    return abs(math.log(max(answer.probabilities[answer.expected], sys.float_info.epsilon)))


def by_group(
    grades: Grades, groups_of: Callable[[Graded], Iterable[str]], seed: int
) -> dict[str, Figures]:
    """The figures of each group. A question can be in several groups, or in none."""
    groups: dict[str, dict[int, list[Graded]]] = defaultdict(lambda: defaultdict(list))
    for number, request in enumerate(grades):
        for question in request:
            for name in groups_of(question):
                groups[name][number].append(question)
    return {name: figures(list(groups[name].values()), seed) for name in sorted(groups)}


def reliability(grades: Grades) -> list[Bin]:
    """The bins that the calibration error is made of, less the empty ones."""
    bins = defaultdict(list)
    for question in (q for one in grades for q in one):
        if question.probabilities and question.expected is not None:
            bins[bin_of(max(question.probabilities))].append(question)
    return [
        Bin(
            number / BINS,
            (number + 1) / BINS,
            len(inside),
            fmean(max(q.probabilities) for q in inside),
            fmean(q.is_right for q in inside),
        )
        for number, inside in sorted(bins.items())
    ]
