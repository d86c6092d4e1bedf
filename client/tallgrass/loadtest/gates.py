"""Holds a result to fixed limits, and to an earlier result."""

from collections.abc import Iterator
from typing import NamedTuple

from tallgrass.loadtest.likeness import Setting, differences
from tallgrass.loadtest.results import Bounds, LoadTestResult, Step
from tallgrass.loadtest.sweep import highest_rate
from tallgrass.protocol.errors import InputError


class _Held(NamedTuple):
    """A figure that may not fall behind."""

    name: str
    value: float
    bounds: Bounds | None = None
    less_is_better: bool = False
    pattern: str = ",.2f"


def missed_limits(
    test: LoadTestResult,
    max_p99_ms: float | None,
    min_goodput: float | None,
    max_errors: float | None,
) -> Iterator[str]:
    """Each way in which a result fails, in words. Goodput is held at the best level alone."""
    if test.result is None:
        yield "no capacity was confirmed" if highest_rate(test.steps) else "no rate met the target"
        return
    for step in test.levels or [test.result]:
        p99, errors, at = step.latency_ms.p99, step.error_rate or 0, _at(test, step)
        if p99 is None:
            yield f"{at}no request was answered"
            continue
        if max_p99_ms is not None and p99 > max_p99_ms:
            yield f"{at}p99 is {p99:,.1f} ms, over {max_p99_ms:g}"
        if max_errors is not None and errors > max_errors:
            yield f"{at}{errors:.2%} of requests failed, over {max_errors:.2%}"
    if min_goodput is not None and (goodput := test.result.goodput_per_s) < min_goodput:
        yield f"goodput is {goodput:,.2f} a second, under {min_goodput:g}"


def check_comparable(before: LoadTestResult, after: Setting) -> None:
    """Refuse to hold a test to an earlier one that says nothing about it."""
    if before.stopped or any(missed_limits(before, None, None, None)):
        why = "was stopped early" if before.stopped else "has no answers or no confirmed capacity"
        raise InputError(f"--max-regression needs a whole earlier result, and that one {why}")
    if unlike := differences(Setting.of_result(before), after):
        raise InputError(
            f"--max-regression needs two tests alike, and these have {' and '.join(unlike)}"
        )


def regressions(before: LoadTestResult, after: LoadTestResult, share: float) -> Iterator[str]:
    """Each figure that is worse than before by over that share. The two must be comparable."""
    if after.stopped:
        yield "the later test was stopped early"
        return
    for old, new in zip(_held(before), _held(after), strict=False):
        worse = new.value - old.value if old.less_is_better else old.value - new.value
        if worse > old.value * (share + 1e-9):
            noise = old.bounds and new.bounds and _overlap(old.bounds, new.bounds)
            yield (
                f"{new.name} went from {old.value:{old.pattern}} to {new.value:{old.pattern}}, "
                f"over {share * 100:g}% worse"
                + (" (their intervals overlap, so it may be chance)" if noise else "")
            )


def _held(test: LoadTestResult) -> Iterator[_Held]:
    if test.capacity:
        yield _Held("the capacity in requests a second", test.capacity.rate or 0)
        yield _Held("the capacity in games", test.capacity.games or 0, pattern=",d")
    for step in test.levels:
        at, bounds = _at(test, step), step.intervals.get
        yield _Held(f"{at}goodput", step.goodput_per_s, bounds("goodput_per_s"))
        yield _Held(f"{at}the share answered", 1 - (step.error_rate or 0), pattern=".1%")
        for name, ms in (("p50", step.latency_ms.p50), ("p99", step.latency_ms.p99)):
            yield _Held(f"{at}{name} in ms", ms or 0, bounds(f"latency_ms.{name}"), True, ",.1f")


def _overlap(one: Bounds, other: Bounds) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _at(test: LoadTestResult, step: Step) -> str:
    return f"at {step.load.label}, " if len(test.levels) > 1 else ""
