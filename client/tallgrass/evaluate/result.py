"""The result of an evaluation, made from the sides' answers, and its form as JSON."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tallgrass.evaluate.asking import Answers, Plan
from tallgrass.evaluate.cascade import Cascade, Model, cascade
from tallgrass.evaluate.cases import Case, Cases
from tallgrass.evaluate.costs import Rate, Spent, Unit, common_unit, rate, spent
from tallgrass.evaluate.estimates import Interval, gain, mean, share
from tallgrass.evaluate.expected import option_names
from tallgrass.evaluate.figures import (
    Bin,
    Figures,
    Graded,
    Grades,
    brier,
    by_group,
    figures,
    grade,
    log_loss,
    reliability,
)
from tallgrass.protocol.content import compact

_FORMAT_VERSION = 1
_MOST_EXAMPLES = 20
_LONGEST_TEXT = 400


class Example(Struct, frozen=True):
    """A question to look at, with each side's answer. Long texts are cut."""

    source: str
    id: Any
    question: str
    instructions: str
    state: str
    expected: str | None
    # For each side: its top option, and the probabilities of the options that are named here.
    answers: list[str]
    probabilities: list[dict[str, float]]


class Failure(Struct, frozen=True):
    """A request that the scorer gave no answer to."""

    source: str
    id: Any
    # Whether it was answered as given, and failed only with its options reordered.
    reordered: bool
    refused: bool
    error: str


class Orders(Struct, frozen=True):
    """Averaging over orders, beside one order. A change is the averaged figure less that one."""

    count: int
    one_order: Figures
    one_order_cost: Rate | None
    accuracy_change: float | None
    accuracy_change_interval: Interval | None
    brier_change: float | None
    brier_change_interval: Interval | None
    flip_rate_change: float | None
    flip_rate_change_interval: Interval | None


class SideResult(Struct, frozen=True):
    """All about one side. With several orders, its figures are those of the averaged answers."""

    # The model, and more if it takes more to tell the sides apart.
    name: str
    scorer: str
    model: str
    all: Figures
    by_type: dict[str, Figures]
    by_tag: dict[str, Figures]
    reliability: list[Bin]
    worst: list[Example]
    failures: list[Failure]
    orders: Orders | None
    # By purpose: given, reordered and timed.
    spent: dict[str, Spent]
    cost: Rate | None


class Comparison(Struct, frozen=True):
    """The first side beside the second. A question that either failed counts as a disagreement."""

    agreement: float | None
    agreement_interval: Interval | None
    # The first side's less the second's.
    accuracy_difference: float | None
    accuracy_difference_interval: Interval | None
    # Of a question, the most that any option's probability differs.
    mean_difference: float | None
    largest_difference: float | None
    largest_differences: list[Example]


class Floor(Struct, frozen=True):
    """The least that a figure may be."""

    figure: str
    least: float
    value: float
    met: bool


class Result(Struct, frozen=True):
    """A whole evaluation."""

    sides: list[SideResult]
    requests: int
    requests_available: int
    single_option_questions: int
    from_runs: bool
    seed: int
    # Of the sides' costs. They are isolated unless a timed request failed.
    cost_unit: Unit | None
    cost_is_isolated: bool
    comparison: Comparison | None
    cascade: Cascade | None
    floors: list[Floor]

    @property
    def passed(self) -> bool:
        return all(one.met for one in self.floors) and not any(s.failures for s in self.sides)

    def to_json(self) -> dict[str, Any]:
        """The first side's fields stand at the top, and the second's under `against`."""
        fields = msgspec.to_builtins(self)
        first, *others = fields.pop("sides")
        head = {"format_version": _FORMAT_VERSION, "passed": self.passed}
        return {**head, **first, "against": others[0] if others else None, **fields}


def summarise(
    cases: Cases, sides: Sequence[Answers], plan: Plan, max_loss: float, floors: dict[str, float]
) -> Result:
    """`floors` has the least accuracy and agreement, where they are asked for."""
    is_isolated = all(a.error is None for s in sides for one in s.timed.values() for a in one)
    averaged = [_grades(cases.cases, one, plan, averaged=True) for one in sides]
    single = averaged
    if plan.orders > 1:
        single = [_grades(cases.cases, one, plan, averaged=False) for one in sides]
    results = [
        _side(cases.cases, *one, plan, is_isolated)
        for one in zip(_names(sides), sides, averaged, single, strict=True)
    ]
    rates = [one.cost for one in results if one.cost]
    unit = common_unit(rates) if rates else None
    comparison = _compare(*averaged) if len(sides) == 2 else None
    values = {"accuracy": results[0].all.accuracy, "agreement": comparison and comparison.agreement}
    reached = {name: values[name] or 0.0 for name in floors}
    return Result(
        results,
        len(cases.cases),
        cases.available,
        cases.single_option,
        cases.has_runs,
        plan.seed,
        unit,
        is_isolated,
        comparison,
        _cascade(results, single, sides, unit, max_loss) if unit else None,
        [Floor(k, least, reached[k], reached[k] >= least) for k, least in floors.items()],
    )


def _model(answers: Answers) -> str:
    models = dict.fromkeys(one.model for one in answers.given if one.model)
    return ", ".join(models) or answers.side.model or answers.side.name


def _names(sides: Sequence[Answers]) -> list[str]:
    models = list(map(_model, sides))
    if len(set(models)) == len(sides):
        return models
    if sides[0].side.name != sides[1].side.name:
        return [f"{_model(one)} at {one.side.name}" for one in sides]
    return [models[0], f"{models[1]} again"]


def _cascade(
    results: Sequence[SideResult],
    grades: Sequence[Grades],
    sides: Sequence[Answers],
    unit: Unit,
    max_loss: float,
) -> Cascade | None:
    """None unless each of two sides is one served model."""
    models = []
    for result, graded, answers in zip(results, grades, sides, strict=True):
        cost = result.orders.one_order_cost if result.orders else result.cost
        if cost and result.model != "cascade" and ", " not in result.model:
            models.append(
                Model(result.name, result.model, graded, answers.given, cost.amount(unit))
            )
    if len(models) < 2:
        return None
    # Waiting times are too rough to overrule the order in which the user named the two.
    if unit != "seconds" and models[1].cost < models[0].cost / 2:
        models.reverse()
    found = cascade(models[0], models[1], max_loss)
    if all(one.all.may_be_guessing for one in results):
        return replace(found, use=None, threshold=None, serve_flags=None, promising=None)
    return found


def _grades(cases: Sequence[Case], answers: Answers, plan: Plan, *, averaged: bool) -> Grades:
    each = zip(cases, answers.given, answers.reordered, strict=True)
    return [grade(*one, plan.orders, averaged=averaged) for one in each]


def _side(
    cases: Sequence[Case],
    name: str,
    answers: Answers,
    grades: Grades,
    single: Grades,
    plan: Plan,
    is_isolated: bool,
) -> SideResult:
    timed = answers.timed if is_isolated or not answers.timed else {plan.orders: answers.given}
    wrong = (
        q for one in grades for q in one if q.expected not in (None, q.top) and q.probabilities
    )
    return SideResult(
        name,
        answers.side.name,
        _model(answers),
        figures(grades, plan.seed),
        by_group(grades, lambda one: [one.question.type], plan.seed),
        by_group(grades, lambda one: one.case.tags, plan.seed),
        reliability(grades),
        [_example(one) for one in heapq.nlargest(_MOST_EXAMPLES, wrong, key=log_loss)],
        list(_failures(cases, answers)),
        _orders(grades, single, plan, rate(timed.get(1, ()))) if plan.orders > 1 else None,
        {
            "given": spent(answers.given),
            "reordered": spent(answers.reordered),
            "timed": spent(one for each in answers.timed.values() for one in each),
        },
        rate(timed.get(plan.orders, ())),
    )


def _failures(cases: Sequence[Case], answers: Answers) -> Iterator[Failure]:
    for case, given, reordered in zip(cases, answers.given, answers.reordered, strict=True):
        for one in (given, reordered):
            if one and one.error is not None:
                yield Failure(case.source, case.id, one is reordered, one.refused, one.error)


def _paired(ours: Grades, theirs: Grades) -> list[list[tuple[Graded, Graded]]]:
    return [list(zip(*pair, strict=True)) for pair in zip(ours, theirs, strict=True)]


def _rights(pairs: list[list[tuple[Graded, Graded]]]) -> list[list[tuple[bool, bool]]]:
    return [[(a.is_right, b.is_right) for a, b in one if a.expected is not None] for one in pairs]


def _orders(averaged: Grades, single: Grades, plan: Plan, cost: Rate | None) -> Orders:
    pairs = _paired(averaged, single)
    briers = [
        [brier(a) - brier(b) for a, b in one if a.expected is not None and a.probabilities]
        for one in pairs
    ]
    flips = [
        [(a.flipped, b.flipped) for a, b in one if a.flipped is not None and b.flipped is not None]
        for one in pairs
    ]
    one_order = figures(single, plan.seed)
    return Orders(plan.orders, one_order, cost, *gain(_rights(pairs)), *mean(briers), *gain(flips))


def _compare(ours: Grades, theirs: Grades) -> Comparison:
    pairs = _paired(ours, theirs)
    differences = [
        (max(abs(p - q) for p, q in zip(a.probabilities, b.probabilities, strict=True)), a, b)
        for one in pairs
        for a, b in one
        if a.probabilities and b.probabilities
    ]
    largest = heapq.nlargest(_MOST_EXAMPLES, differences, key=lambda one: one[0])
    return Comparison(
        *share([[a.top is not None and a.top == b.top for a, b in one] for one in pairs]),
        *gain(_rights(pairs)),
        mean([[size for size, _, _ in differences]]).value,
        largest[0][0] if largest else None,
        [_example(a, b) for size, a, b in largest if size],
    )


def _example(*sides: Graded) -> Example:
    first = sides[0]
    names, tops = option_names(first.question), [one.top or 0 for one in sides]
    gaps = [max(each) - min(each) for each in zip(*(s.probabilities for s in sides), strict=True)]
    widest = gaps.index(max(gaps)) if max(gaps) else None
    shown = [n for n in dict.fromkeys([*tops, first.expected, widest]) if n is not None]
    return Example(
        first.case.source,
        first.case.id,
        first.name,
        _cut(first.question.instructions or ""),
        _cut(first.case.request.state),
        None if first.expected is None else names[first.expected],
        [names[top] for top in tops],
        [{names[n]: one.probabilities[n] for n in shown} for one in sides],
    )


def _cut(content: object) -> str:
    """Its start and its end, where a state has what changes most."""
    text, half = content if isinstance(content, str) else compact(content), _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]} ... {text[-half:]}"
