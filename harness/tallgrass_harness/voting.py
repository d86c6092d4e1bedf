"""One question asked several times, with its options in different orders, and the vote on it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile
from typing import TypeVar

T = TypeVar("T")

# The id of the question whose answer is carried out, or of its first ballot.
ACTION = "action"


def ballot_ids() -> Iterator[str]:
    yield ACTION
    yield from (f"{ACTION} {number}" for number in count(2))


def ballots(answers: Mapping[str, T]) -> list[T]:
    return [answers[name] for name in takewhile(answers.__contains__, ballot_ids())]


def orders(options: list[T], votes: int) -> list[list[T]]:
    """Evenly spaced rotations. No option gets one letter twice, so few options mean few orders.

    >>> ["".join(order) for order in orders(list("abcdef"), 3)], len(orders(list("ab"), 3))
    (['abcdef', 'cdefab', 'efabcd'], 2)
    """
    votes = min(votes, len(options))
    starts = (len(options) * number // votes for number in range(votes))
    return [options[start:] + options[:start] for start in starts]


def elect(probabilities: Sequence[Mapping[str, float]]) -> tuple[str, dict[str, int]]:
    """The option that comes first most often, and the votes. Summed probability breaks a tie.

    >>> elect([{"a": 0.6, "b": 0.4}, {"b": 0.9, "a": 0.1}])
    ('b', {'a': 1, 'b': 1})
    """
    votes = Counter(max(ballot, key=ballot.__getitem__) for ballot in probabilities)
    winner = max(votes, key=lambda label: (votes[label], sum(p[label] for p in probabilities)))
    return winner, dict(votes)
