"""Each round takes the baseline and the cases in turn, so that a change in load meets them all."""

import statistics
import time
from collections.abc import Callable

# From the number of the round to the seconds taken.
Case = Callable[[int], float]


def compare(cases: dict[str, Case], count: int = 15) -> None:
    """The first case is the baseline. Round 0 only warms up."""
    rounds = [[case(number) for case in cases.values()] for number in range(count + 1)][1:]
    for index, name in enumerate(cases):
        seconds = statistics.median(times[index] for times in rounds)
        ratio = statistics.median(times[index] / times[0] for times in rounds)
        print(f"{name:<36}{seconds * 1000:>7,.0f} ms {ratio:>6.2f}")


def timed(work: Callable[[int], object]) -> Case:
    def case(number: int) -> float:
        started = time.perf_counter()
        work(number)
        return time.perf_counter() - started

    return case
