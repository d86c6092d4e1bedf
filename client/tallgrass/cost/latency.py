"""Histograms of latency, as text that SQL and Python alike can add up by joining it with commas.

`200:3,214:1` is 3 requests of 1.05 ** 200 microseconds and 1 of 1.05 ** 214. A bucket may repeat.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

# A time is then within 2.5% of its bucket's.
_GROWTH = 1.05


def histogram_of(seconds: float) -> str:
    """The histogram of one request."""
    return f"{round(math.log(max(1, seconds * 1e6), _GROWTH))}:1"


def add_histograms(*histograms: str) -> str:
    """Their sum, with each bucket once.

    >>> add_histograms("200:3,214:1", "", "200:1")
    '200:4,214:1'
    """
    return ",".join(f"{bucket}:{count}" for bucket, count in _counts(",".join(histograms)))


def percentiles_ms(histogram: str, ranks: Sequence[float] = (50, 90, 99)) -> list[float | None]:
    """For each rank, the time that so many in 100 requests did not pass. None if there is none.

    >>> percentiles_ms(add_histograms(*map(histogram_of, [0.010, 0.020, 0.5])))
    [20.0, 501.0, 501.0]
    """
    if not (counts := _counts(histogram)):
        return [None] * len(ranks)
    below = list(accumulate(count for _, count in counts))
    buckets = (counts[bisect_left(below, below[-1] * rank / 100)][0] for rank in ranks)
    return [float(f"{_GROWTH**bucket / 1000:.3g}") for bucket in buckets]


def percentile_ms(histogram: str, rank: float) -> float | None:
    return percentiles_ms(histogram, [rank])[0]


def _counts(histogram: str) -> list[tuple[int, int]]:
    counts: dict[int, int] = {}
    # A million pairs are only a few thousand different ones.
    for pair, repeats in Counter(histogram.split(",")).items():
        if pair:
            bucket, count = map(int, pair.split(":"))
            counts[bucket] = counts.get(bucket, 0) + count * repeats
    return sorted(counts.items())
