"""Asks each choice with its options in several orders, and averages the answers."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count as count_from
from typing import TypeVar

from tallgrass.cost.money import total_of
from tallgrass.protocol.content import compact, quote
from tallgrass.protocol.errors import InputError
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.reply import Answer, ChoiceAnswer, Cost, Reply, Timing, Usage
from tallgrass.protocol.request import Choice, Question, Request
from tallgrass.scorers.contract import Scorer

MOST_ORDERS = LIMITS.max_questions

_T = TypeVar("_T")


def check_orders(count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, int) or not 1 <= count <= MOST_ORDERS:
        raise InputError(f"orders must be a whole number, 1 to {MOST_ORDERS}, not {quote(count)}")


def rotations(options: list[_T], count: int) -> list[list[_T]]:
    """Evenly spaced orders. No option gets one place twice, so few options mean few orders.

    >>> ["".join(order) for order in rotations(list("abcdef"), 3)], len(rotations(list("ab"), 3))
    (['abcdef', 'cdefab', 'efabcd'], 2)
    """
    count = max(1, min(count, len(options)))
    starts = (len(options) * number // count for number in range(count))
    return [options[start:] + options[:start] for start in starts]


def orders_of(options: Sequence[_T], count: int) -> list[list[_T]]:
    """Up to `count` distinct orders, the same each time, starting with the given one.

    They are its rotations, then those of its reverse, then those of shuffles. So no option has a
    place more than once oftener than any other place.

    >>> ["".join(order) for order in orders_of("abc", 9)]
    ['abc', 'bca', 'cab', 'acb', 'cba', 'bac']
    """
    count = min(count, math.factorial(len(options)))
    orders: list[list[_T]] = []
    cycles = _cycles(len(options))
    while len(orders) < count:
        orders += rotations([options[index] for index in next(cycles)], count - len(orders))
    return orders


def _cycles(size: int) -> Iterator[list[int]]:
    """Orders that all start with 0, so that none is a rotation of another."""
    rest = list(range(1, size))
    seen = [rest, rest[::-1]]
    yield from ([0, *one] for one in seen)
    # Of the module's draws, only random() is kept the same between versions of Python.
    chance = random.Random(0)
    while True:
        if (shuffled := sorted(rest, key=lambda _: chance.random())) not in seen:
            seen.append(shuffled)
            yield [0, *shuffled]


@dataclass(frozen=True)
class Averaged:
    """The mean answers as one reply, with usage and cost summed, and each order's own answers.

    In `each`, the given order is first, and an answer's options stand as they were asked.
    """

    reply: Reply
    each: Mapping[str, Sequence[Answer]]


class Reordered:
    """The requests that ask a request's choices in several orders, and the way back.

    A noul's and a score's order is their meaning, so they are asked once.

    >>> [request] = Reordered(Request("Red.", {"do": Choice(["stop", "go"])}), 2).requests
    >>> {name: list(question.options) for name, question in request.questions.items()}
    {'do': ['stop', 'go'], 'do #2': ['go', 'stop']}
    """

    def __init__(self, request: Request, count: int) -> None:
        check_orders(count)
        asked = dict(request.questions)
        self._ids = {name: [name] for name in asked}
        for name, question in request.questions.items():
            if count > 1 and isinstance(question, Choice):
                free = (one for n in count_from(2) if (one := f"{name} #{n}") not in asked)
                for order in orders_of(list(question.options.items()), count)[1:]:
                    asked[new := next(free)] = Choice(dict(order), question.instructions)
                    self._ids[name].append(new)
        self._is_as_given = len(asked) == len(request.questions)
        self.requests = [request] if self._is_as_given else _split(request, asked)

    def average(self, replies: Sequence[Reply]) -> Averaged:
        """Put together the replies to `requests`."""
        answers = {name: one for reply in replies for name, one in reply.answers.items()}
        each = {name: [answers[one] for one in ids] for name, ids in self._ids.items()}
        first = replies[0]
        if self._is_as_given:
            return Averaged(first, each)
        reply = replace(
            first,
            answers={name: _mean(given, first.model) for name, given in each.items()},
            usage=sum((one.usage for one in replies), Usage()),
            timing=sum((one.timing for one in replies), Timing()),
            cost=_total([one.cost for one in replies]),
        )
        return Averaged(reply, each)


def score_in_orders(scorer: Scorer, request: Request, count: int) -> Averaged:
    """Ask any scorer a request, with each choice in up to `count` orders."""
    reordered = Reordered(request, count)
    return reordered.average([scorer.score(one) for one in reordered.requests])


def _split(request: Request, asked: Mapping[str, Question]) -> list[Request]:
    """As few requests as the limits allow, since each is billed for the state."""
    # A little is left for the model's name and the ids.
    room = LIMITS.max_request_bytes - len(compact(request.state).encode()) - 4096
    parts: list[dict[str, Question]] = []
    left = 0
    for name, question in asked.items():
        size = len(compact(Request("", {name: question}).to_json()).encode())
        if size > left or len(parts[-1]) == LIMITS.max_questions:
            parts.append({})
            left = room
        parts[-1][name] = question
        left -= size
    given = request.request_id
    ids = [given, *(given and f"{given[:120]}-{n}" for n in range(2, len(parts) + 1))]
    return [
        replace(request, questions=part, request_id=one)
        for part, one in zip(parts, ids, strict=True)
    ]


def _mean(answers: Sequence[Answer], cascade: str) -> Answer:
    choices = [one for one in answers if isinstance(one, ChoiceAnswer)]
    if len(choices) < 2:
        return answers[0]
    probabilities = {
        name: math.fsum(one.probabilities[name] for one in choices) / len(choices)
        for name in choices[0].probabilities
    }
    # A cascade can pass some orders to its strong model, and keep others.
    is_one_model = len({one.model for one in choices}) == 1
    return ChoiceAnswer(probabilities, choices[0].model if is_one_model else cascade)


def _total(costs: Sequence[Cost | None]) -> Cost | None:
    known = [cost for cost in costs if cost]
    if len(known) < len(costs):
        return None
    return Cost(sum(cost.gpu_seconds for cost in known), total_of([cost.usd for cost in known]))
