"""Puts the cases to each side: as given, with the options reordered, and a few for their cost."""

import random
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event

from tallgrass.bulk.ordered_map import ordered_map
from tallgrass.evaluate.cases import Case
from tallgrass.evaluate.replies import Asked, SavedReplies, digest
from tallgrass.evaluate.sides import Side, naming_variables
from tallgrass.loadtest.workloads import marked
from tallgrass.protocol.errors import (
    BudgetSpent,
    DeadlineExceeded,
    InputError,
    InvalidRequest,
    Overloaded,
    TallgrassError,
    Unavailable,
)
from tallgrass.protocol.reply import Answer, ChoiceAnswer, NoulAnswer
from tallgrass.protocol.request import Choice, Request
from tallgrass.scorers.lookup import EMBEDDED
from tallgrass.scorers.orders import score_in_orders
from tallgrass.scorers.retry import DEFAULT_WAIT, Retrier

TIMED_REQUESTS = 20
# So that a ledger can tell evaluations from games.
_BATCH = "eval"
# So many requests in a row that find the scorer away are an outage, even if it lists its models.
_MOST_MISSES = 8


@dataclass(frozen=True)
class Plan:
    """How the cases are asked."""

    orders: int = 1
    flips: bool = True
    jobs: int = 1
    seed: int = 0
    # Seconds for which a scorer may be away.
    wait: float | None = None


@dataclass
class Answers:
    """All that one side answered. `given` and `reordered` have an entry for each case."""

    side: Side
    given: list[Asked] = field(default_factory=list)
    reordered: list[Asked | None] = field(default_factory=list)
    # By the number of orders, the replies to the timed requests.
    timed: dict[int, list[Asked]] = field(default_factory=dict)


def other_order(size: int, *, averaged: bool) -> list[int]:
    """The order in which flips are looked for: reversed, with no option left in its place.

    >>> [other_order(size, averaged=False) for size in (2, 3, 4, 5)]
    [[1, 0], [2, 0, 1], [3, 2, 1, 0], [4, 3, 1, 2, 0]]
    """
    order, middle = list(range(size))[::-1], size // 2
    # Three options all move only in a rotation, which an average over rotations cannot notice.
    if size % 2 and not (averaged and size == 3):
        order[middle], order[middle + 1] = order[middle + 1], order[middle]
    return order


def reordered(request: Request, orders: int) -> Request | None:
    """The request's choices, with their options in the other order. None if it has no choice."""
    questions = {}
    for name, question in request.questions.items():
        if isinstance(question, Choice):
            options = list(question.options.items())
            order = other_order(question.size, averaged=orders > 1)
            questions[name] = Choice(dict(options[n] for n in order), question.instructions)
    return replace(request, questions=questions) if questions else None


class Asker:
    """Asks for each reply that is not saved yet. A request that fails is noted as failed."""

    def __init__(self, sides: Sequence[Side], plan: Plan, saved: SavedReplies) -> None:
        self._sides, self._plan, self._saved = sides, plan, saved
        self._misses = [0] * len(sides)
        self._stop, wait = Event(), DEFAULT_WAIT if plan.wait is None else plan.wait
        self._retriers = [Retrier(wait, self._stop, is_embedded=s.name == EMBEDDED) for s in sides]
        self.answers = [Answers(side) for side in sides]

    def close(self) -> None:
        """End the waits of calls that are still in flight."""
        self._stop.set()

    def ask_all(self, cases: Sequence[Case], advance: Callable[[], None]) -> None:
        # A local player's random answers depend on the order in which it is asked.
        jobs = 1 if any(side.is_local for side in self._sides) else self._plan.jobs
        with closing(ordered_map(self._ask_each_side, _keyed(cases), jobs)) as outcomes:
            for outcome in outcomes:
                for answers, (given, other) in zip(self.answers, outcome, strict=True):
                    answers.given.append(given)
                    answers.reordered.append(other)
                advance()

    def to_time(self, cases: Sequence[Case]) -> list[Case]:
        """A sample of the cases that every side answered, if there are costs to compare."""
        if len(self._sides) == self._plan.orders == 1 or all(s.is_local for s in self._sides):
            return []
        answered = [
            case
            for number, case in enumerate(cases)
            if all(answers.given[number].error is None for answers in self.answers)
        ]
        return random.Random(self._plan.seed).sample(answered, min(TIMED_REQUESTS, len(answered)))

    def time(self, cases: Sequence[Case], advance: Callable[[], None]) -> None:
        """Ask these again, one at a time and each behind a random mark.

        The other requests share the GPU, and may find their states in a cache, so their costs and
        latencies do not compare. If one of these fails, the rest are not asked.
        """
        served = [
            (n, answers) for n, answers in enumerate(self.answers) if not answers.side.is_local
        ]
        for key, case in _keyed(cases):
            for orders in sorted({1, self._plan.orders}):
                outcomes = []
                for number, answers in served:
                    state = marked(case.request.state, secrets.token_hex(4))
                    request = replace(case.request, state=state)
                    outcomes.append(self._ask(number, request, orders, [key, "timed"]))
                    answers.timed.setdefault(orders, []).append(outcomes[-1])
                if any(one.error is not None for one in outcomes):
                    return
            advance()

    def _ask_each_side(self, keyed: tuple[str, Case]) -> list[tuple[Asked, Asked | None]]:
        (key, case), orders, outcomes = keyed, self._plan.orders, []
        other = reordered(case.request, orders) if self._plan.flips else None
        for number in range(len(self._sides)):
            given, again = self._ask(number, case.request, orders, [key, "given"]), None
            if other and given.error is None:
                again = self._ask(number, other, orders, [key, "reordered"])
            outcomes.append((given, again))
        return outcomes

    def _ask(self, number: int, request: Request, orders: int, purpose: list[str]) -> Asked:
        side = self._sides[number]
        # A side that is set against itself must be asked twice.
        is_twin = number and side.identity == self._sides[0].identity
        key = digest(side.identity, bool(is_twin), orders, *purpose)
        if saved := self._saved.get(key):
            return saved
        asked = self._retriers[number].call(partial(self._try, number, request, orders))
        if asked.error is None and not side.is_local:
            self._saved.add(key, asked)
        return asked

    def _try(self, number: int, request: Request, orders: int) -> Asked:
        """Raises what is no fault of this request, such as an outage or a wrong key."""
        side = self._sides[number]
        try:
            with naming_variables(side.has_own_credentials):
                asked = _score(side, request, orders)
        except InvalidRequest as error:
            return Asked(error=str(error), refused=True)
        except (InputError, BudgetSpent, Overloaded):
            raise
        except (Unavailable, DeadlineExceeded) as error:
            self._misses[number] += 1
            if self._misses[number] >= _MOST_MISSES:
                raise
            # Raises if the whole scorer is away.
            side.models()
            return Asked(error=str(error))
        except TallgrassError as error:
            return Asked(error=str(error))
        self._misses[number] = 0
        return asked


def _keyed(cases: Sequence[Case]) -> Iterator[tuple[str, Case]]:
    """Each case under a key that outlasts edits to the rest of its file."""
    seen: Counter[str] = Counter()
    for case in cases:
        seen[key := digest(case.request.to_json())] += 1
        yield f"{key} {seen[key]}", case


def _score(side: Side, request: Request, orders: int) -> Asked:
    request = replace(request, model=side.model or request.model, batch_id=_BATCH)
    started = time.perf_counter()
    result = score_in_orders(side.scorer, request, orders)
    seconds, reply = time.perf_counter() - started, result.reply
    prompts = sum(map(len, result.each.values()))
    return Asked(
        {name: _probabilities(each[0]) for name, each in result.each.items()},
        {name: _probabilities(answer) for name, answer in reply.answers.items()},
        reply.model,
        reply.usage,
        reply.cost,
        seconds,
        # Other servers tell only what they bill, which holds the state once.
        reply.usage.prompt_tokens / prompts or reply.usage.billed_tokens,
    )


def _probabilities(answer: Answer) -> list[float]:
    if isinstance(answer, NoulAnswer):
        return [1 - answer.noul, answer.noul]
    if isinstance(answer, ChoiceAnswer):
        return list(answer.probabilities.values())
    return list(answer.probabilities)
