"""95% intervals for a step's figures, by batch means.

Neighbours in a queue wait alike, so requests are not independent. Long batches of them nearly are.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from tallgrass.loadtest.results import Bounds
from tallgrass.report.intervals import mean_interval, student, wilson
from tallgrass.report.percentiles import percentiles

# Few, so that each outlasts a queue's busy spells.
BATCHES = 5
# How many values must lie beyond a percentile, for it to have an interval.
_FEWEST_BEYOND = 10
FEWEST = 2 * _FEWEST_BEYOND


def fewest_for(rank: int) -> int:
    """How many values a percentile's interval needs.

    >>> [fewest_for(rank) for rank in (50, 90, 99)]
    [20, 100, 1000]
    """
    return _FEWEST_BEYOND * 100 // (100 - rank)


def around(figure: float, of_batches: Sequence[float]) -> Bounds:
    """The interval of a figure that is never negative, from its value in each batch."""
    low, high = mean_interval(of_batches) or (figure, figure)
    half = (high - low) / 2
    return max(0, figure - half), figure + half


def of_share(outcomes: Sequence[bool]) -> Bounds:
    """The interval of a share. Batches with no event give no width, so Wilson's is its least."""
    low, high = around(fmean(outcomes), list(map(fmean, _batches(outcomes))))
    least = wilson(sum(outcomes), len(outcomes))
    return min(low, least[0]), min(1, max(high, least[1]))


def of_times(times: Sequence[float]) -> dict[str, Bounds]:
    """The intervals of the mean and of each percentile that has enough of these times, in order."""
    if len(times) < FEWEST:
        return {}
    mean, batches = fmean(times), _batches(times)
    found = {"mean": _of_time(mean, list(map(fmean, batches)))}
    # A tail is made by a few long spells, which a test can miss altogether. So its upper end
    # also rises by as much as the mean's does.
    doubt = found["mean"][1] / mean if mean else 1
    for rank in (50, 90, 99):
        if len(times) >= fewest_for(rank):
            name = f"p{rank}"
            whole, *parts = (percentiles(one, [rank])[name] or 0 for one in (times, *batches))
            low, high = _of_time(whole, parts)
            found[name] = low, high * (doubt if rank > 50 else 1)
    return found


def _of_time(figure: float, of_batches: Sequence[float]) -> Bounds:
    """On a log scale, since waits are skewed: a test that met no long spell reads too low."""
    if min(figure, *of_batches) <= 0:
        return around(figure, of_batches)
    # Their spread is taken around the figure, since a short batch's percentile is biased.
    logs = [math.log(one / figure) for one in of_batches]
    spread = math.sqrt(math.fsum(log**2 for log in logs) / (BATCHES - 1))
    half = student(BATCHES - 1) * spread / math.sqrt(BATCHES)
    return figure / math.exp(half), figure * math.exp(half)


def _batches(values: Sequence[float]) -> list[Sequence[float]]:
    count = len(values)
    return [values[count * n // BATCHES : count * (n + 1) // BATCHES] for n in range(BATCHES)]
