"""Figures over questions, each with a 95% interval that takes a request as one observation.

Each function takes the questions' values grouped by request, since those of one request share a
state and tend to be right or wrong together.
"""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from tallgrass.report.intervals import student, wilson

BINS = 10
_RESAMPLES = 1000
# The bootstrap draws from at most so many random groups of requests, to stay quick at any size.
_GROUPS = 100

Interval = tuple[float, float]
# The probability of the top answer, and whether that answer was right.
Forecast = tuple[float, bool]


class Estimate(NamedTuple):
    """A figure and its interval. Either is None where there is too little to tell."""

    value: float | None = None
    interval: Interval | None = None


def share(requests: Sequence[Sequence[bool]]) -> Estimate:
    """The share that is true, with Wilson's interval at the effective number of questions.

    >>> once = share([[True]] * 8 + [[False]] * 2)
    >>> twice = share([[True, True]] * 8 + [[False, False]] * 2)
    >>> [round(end, 3) for end in (*once.interval, *twice.interval)]
    [0.49, 0.943, 0.49, 0.943]
    """
    if not (count := sum(map(len, requests))):
        return Estimate()
    value, variance = _mean_and_variance(requests)
    if value in (0, 1):
        # Nothing shows how alike a request's questions are, so take them as all alike.
        effective = count**2 / sum(len(one) ** 2 for one in requests)
    elif sum(map(bool, requests)) == 1:
        effective = 1
    else:
        effective = min(count, value * (1 - value) / variance) if variance else count
    return Estimate(value, wilson(value * effective, effective))


def gain(requests: Sequence[Sequence[tuple[bool, bool]]]) -> Estimate:
    """The first share less the second, on the same questions.

    The interval joins those of the questions gained and lost (Zou and Donner's MOVER), so it keeps
    a width when few questions differ, or none.

    >>> [round(end, 3) for end in gain([[(True, True)]] * 60).interval]
    [-0.06, 0.06]
    """
    won, won_ends = share([[a and not b for a, b in one] for one in requests])
    lost, lost_ends = share([[b and not a for a, b in one] for one in requests])
    if won is None or lost is None or not won_ends or not lost_ends:
        return Estimate()
    # A question that is gained cannot be lost too.
    link = math.sqrt(won * lost / ((1 - won) * (1 - lost))) if won and lost else 0

    def joined(a: float, b: float) -> float:
        return math.sqrt(a**2 + b**2 + 2 * link * a * b)

    below = joined(won - won_ends[0], lost_ends[1] - lost)
    above = joined(won_ends[1] - won, lost - lost_ends[0])
    return Estimate(won - lost, (won - lost - below, won - lost + above))


def mean(
    requests: Sequence[Sequence[float]], least: float = -math.inf, most: float = math.inf
) -> Estimate:
    """The mean, with Student's interval on a cluster-robust error. One request gives none."""
    if not (count := sum(map(bool, requests))):
        return Estimate()
    value, variance = _mean_and_variance(requests)
    if count == 1:
        return Estimate(value)
    half = student(count - 1) * math.sqrt(variance * count / (count - 1))
    return Estimate(value, (max(least, value - half), min(most, value + half)))


def _mean_and_variance(requests: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The mean of all values, and the variance of that mean."""
    sums, sizes = list(map(sum, requests)), list(map(len, requests))
    value = math.fsum(sums) / (count := sum(sizes))
    residuals = (total - value * size for total, size in zip(sums, sizes, strict=True))
    return value, math.fsum(one * one for one in residuals) / count**2


def bin_of(probability: float) -> int:
    """Which of the equal bins a probability is in. An edge belongs to the bin above it."""
    return min(BINS - 1, int(probability * BINS))


def calibration_error(requests: Sequence[Sequence[Forecast]], seed: int) -> Estimate:
    """The expected calibration error: the mean gap between each bin's accuracy and probability.

    Chance alone opens gaps, so the figure errs upward and a plain bootstrap would never reach 0.
    The lower end takes off all that chance can add to the bins' gaps, and the upper end adds what
    it can take from their sum.
    """
    if not (requests := [one for one in requests if one]):
        return Estimate()
    chance = random.Random(seed)
    # For each group, the summed gap of each bin, and last the number of questions.
    groups = [[0.0] * (BINS + 1) for _ in requests[:_GROUPS]]
    for number, forecasts in enumerate(chance.sample(requests, len(requests))):
        group = groups[number % _GROUPS]
        group[BINS] += len(forecasts)
        for probability, is_right in forecasts:
            group[bin_of(probability)] += is_right - probability
    gaps = _gaps(groups)
    value = math.fsum(map(abs, gaps))
    if len(groups) == 1:
        return Estimate(value)
    added, taken = [], []
    for _ in range(_RESAMPLES):
        drawn = _gaps(chance.choices(groups, k=len(groups)))
        errors = [(a - b) * math.copysign(1, b) for a, b in zip(drawn, gaps, strict=True)]
        added.append(sum(map(abs, errors)))
        taken.append(-sum(errors))
    high = round(_RESAMPLES * 0.975) - 1
    ends = max(0.0, value - sorted(added)[high]), min(1.0, value + max(0, sorted(taken)[high]))
    return Estimate(value, ends)


def _gaps(groups: Sequence[Sequence[float]]) -> list[float]:
    *sums, count = map(sum, zip(*groups, strict=True))
    return [total / count for total in sums]
