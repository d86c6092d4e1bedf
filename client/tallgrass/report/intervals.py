"""95% confidence intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

_Z = NormalDist().inv_cdf(0.975)
# Student's t for 1 to 5 degrees of freedom, where its series is too rough.
_FIRST_T = (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's interval for a proportion. Unlike the normal interval, it holds near 0 and 1.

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


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The interval for a mean, by Student's t. One value gives none.

    >>> [round(end, 2) for end in mean_interval([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])]
    [0.7, 2.46]
    """
    if len(values) < 2:
        return None
    half = student(len(values) - 1) * stdev(values) / math.sqrt(len(values))
    return fmean(values) - half, fmean(values) + half


def student(freedom: int) -> float:
    """Student's t, by Abramowitz and Stegun's 26.7.5, since the base install has no SciPy.

    >>> [round(student(freedom), 3) for freedom in (1, 5, 9, 30, 1000)]
    [12.706, 2.571, 2.262, 2.042, 1.962]
    """
    if freedom <= len(_FIRST_T):
        return _FIRST_T[freedom - 1]
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
