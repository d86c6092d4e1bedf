"""Works out what a cascade of two models would answer and cost, and which threshold to use."""

import math
import shlex
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from msgspec import Struct

from tallgrass.evaluate.estimates import Interval, gain, share
from tallgrass.evaluate.figures import Grades
from tallgrass.evaluate.replies import Asked
from tallgrass.protocol.content import compact

THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# The server's limits on what a cascade gives its fast model. A test holds the two alike.
FAST_OPTIONS = 64
FAST_TOKENS = {"bobcat-flash-1.1": 2_048, "bobcat-flash-1.1-fp8": 2_048}


class Model(NamedTuple):
    """One of the two models: its answers in the given order, and its cost for 1,000 questions."""

    name: str
    # As `serve` takes it.
    model: str
    grades: Grades
    replies: Sequence[Asked]
    cost: float


class Step(Struct, frozen=True):
    """The cascade at one threshold, or with none one of its models alone."""

    threshold: float | None
    # The share of questions that the strong model answers.
    to_strong: float
    # By the cascade's `measure`.
    value: float
    interval: Interval
    # How far the value is under the strong model's.
    loss: float
    loss_interval: Interval
    cost: float


class Cascade(Struct, frozen=True):
    """A fast and a strong model at each threshold, and what to serve."""

    fast: str
    strong: str
    # With no expected answers, agreement with the strong model.
    measure: Literal["accuracy", "agreement"]
    max_loss: float
    fast_alone: Step
    thresholds: list[Step]
    strong_alone: Step
    # None if neither model is shown to beat guessing.
    use: Literal["fast", "cascade", "strong"] | None
    threshold: float | None
    serve_flags: str | None
    # A cheaper way that seems as good, but on too few questions to be sure.
    promising: Step | None
    # The fewest requests that can show so small a loss, if the two never differ.
    requests_needed: int


class _Question(NamedTuple):
    # The fast model's top probability, or minus infinity if the cascade would not ask it.
    top: float
    is_fast_right: bool
    is_strong_right: bool
    is_measured: bool
    size: int


class _Request(NamedTuple):
    state_size: int
    questions: list[_Question]


def cascade(fast: Model, strong: Model, max_loss: float) -> Cascade:
    """Pick the cheapest way whose loss, at the far end of its interval, is at most `max_loss`.

    Thresholds are tried from the safest down, and the first that fails ends the search. So a low
    one that did well by luck is never picked, and trying many does not weaken the interval.
    """
    has_expected = any(q.expected is not None and q.probabilities for r in strong.grades for q in r)
    requests = _requests(fast, strong, has_expected)

    # The fast model reads the same at every threshold.
    fast_cost = fast.cost * _work(requests, lambda top: top > -math.inf)

    def cost_at(threshold: float) -> float:
        return fast_cost + strong.cost * _work(requests, lambda top: top < threshold)

    steps = [_step(requests, one, one, cost_at(one)) for one in THRESHOLDS]
    fast_alone = _step(requests, None, -math.inf, fast.cost)
    strong_alone = _step(requests, None, math.inf, strong.cost)
    ways = [*reversed(steps), fast_alone]

    def cheapest(good: Sequence[Step]) -> Step:
        # Of thresholds that cost the same, the highest; but one model is simpler than two.
        return min([strong_alone, *good], key=lambda one: (one.cost, one.threshold is not None))

    best = cheapest(list(takewhile(lambda one: one.loss_interval[1] <= max_loss, ways)))
    hopeful = cheapest(list(takewhile(lambda one: one.loss <= max_loss, ways)))
    names = [fast.model, strong.model] if fast.model != strong.model else ["FAST", "STRONG"]
    use: Literal["fast", "cascade", "strong"] = "cascade"
    flags = ["--cascade", *names, "--cascade-threshold", f"{best.threshold or 0:g}"]
    if best is fast_alone:
        use, flags = "fast", ["--model", fast.model]
    elif best is strong_alone:
        use, flags = "strong", ["--model", strong.model]
    return Cascade(
        fast.name,
        strong.name,
        "accuracy" if has_expected else "agreement",
        max_loss,
        fast_alone,
        steps,
        strong_alone,
        use,
        best.threshold,
        shlex.join(flags),
        hopeful if hopeful.cost < best.cost else None,
        math.ceil(1.96**2 * (1 - max_loss) / max_loss),
    )


def _requests(fast: Model, strong: Model, has_expected: bool) -> list[_Request]:
    requests, most_tokens = [], FAST_TOKENS.get(fast.model, math.inf)
    for ours, theirs, reply in zip(fast.grades, strong.grades, fast.replies, strict=True):
        document, questions = ours[0].case.request.to_json(), []
        for one, other in zip(ours, theirs, strict=True):
            is_unfit = one.question.size > FAST_OPTIONS or reply.prompt_length > most_tokens
            right = one.expected if has_expected else other.top
            questions.append(
                _Question(
                    # A request that the fast model fails, and does not refuse, fails the cascade.
                    -math.inf if is_unfit or reply.refused else max(one.probabilities, default=1),
                    one.top == right,
                    other.top == right,
                    # A failure of the strong model must not make the fast one look good.
                    right is not None and other.top is not None,
                    len(compact(document["questions"][one.name])),
                )
            )
        requests.append(_Request(len(compact(document["state"])), questions))
    return requests


def _step(
    requests: Sequence[_Request], threshold: float | None, kept_from: float, cost: float
) -> Step:
    """The figures if the fast model keeps each question whose top is at least `kept_from`."""
    pairs = [
        [
            (q.is_strong_right, q.is_fast_right if q.top >= kept_from else q.is_strong_right)
            for q in one.questions
            if q.is_measured
        ]
        for one in requests
    ]
    value, interval = share([[is_right for _, is_right in one] for one in pairs])
    loss, loss_interval = gain(pairs) if kept_from < math.inf else (0.0, (0.0, 0.0))
    assert value is not None
    assert loss is not None
    assert interval
    assert loss_interval
    tops = [q.top for one in requests for q in one.questions]
    to_strong = sum(top < kept_from for top in tops) / len(tops)
    return Step(threshold, to_strong, value, interval, loss, loss_interval, cost)


def _work(requests: Sequence[_Request], is_read: Callable[[float], bool]) -> float:
    """The share of all the text that a model reads, which is a state once for all its questions."""
    read = total = 0
    for state_size, questions in requests:
        sizes = sum(q.size for q in questions if is_read(q.top))
        read += sizes and state_size + sizes
        total += state_size + sum(q.size for q in questions)
    return read / total
