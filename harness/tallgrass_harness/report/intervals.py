"""95% confidence intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """For a proportion. Unlike the normal interval it holds near 0 and 1.

    >>> [round(end, 4) for end in (*wilson(81, 263), *wilson(0, 20))]
    [0.2553, 0.3662, 0.0, 0.1611]
    """
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return 0.0 if successes == 0 else centre - half, 1.0 if successes == trials else centre + half


def paired(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float, float]:
    """The first proportion less the second, and its interval by Agresti and Min (2005).

    Half a pair is added to each cell, so that few pairs, or none that differ, still give a width.

    >>> pairs = [(True, False)] * 30 + [(False, True)] * 10 + [(True, True)] * 60
    >>> [round(figure, 3) for figure in paired(pairs)]
    [0.2, 0.079, 0.313]
    """
    gained, lost = pairs.count((True, False)), pairs.count((False, True))
    total = len(pairs) + 2
    centre = (gained - lost) / total
    half = _Z * math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / total) / total
    return (gained - lost) / len(pairs), max(-1, centre - half), min(1, centre + half)
