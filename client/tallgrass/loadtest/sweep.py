"""Finds the highest rate within a latency target, and how many games at once that is."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from msgspec import UNSET, structs

from tallgrass.loadtest.driver import Load
from tallgrass.loadtest.results import Capacity, Role, Step

RunStep = Callable[[Load], Awaitable[Step]]

_MOST_ERRORS = 0.01
# Below this share of what was offered, a backlog is growing, even if it is still short.
_KEEPS_UP = 0.95
_PRECISION = 1.08
_MOST_RATES = 10
_MOST_GAME_COUNTS = 4
_FEWER_GAMES = 0.85


def has_backlog(step: Step) -> bool:
    """Whether answers came more slowly than the requests that they are for."""
    if not (step.load.rate and step.answered and step.seconds):
        return False
    # Chance alone leaves a few more requests waiting at the end than at the start.
    slack = 2 * math.sqrt(step.offered_per_s * _spread(step, "p50") + 1)
    accepted = step.offered_per_s * step.answered / step.requests
    return step.decisions_per_s + slack / step.seconds < _KEEPS_UP * accepted


def miss(step: Step, target_ms: float) -> str:
    """Why a step missed the target, in words. Empty if it met it."""
    if (p99 := step.latency_ms.p99) is None:
        return "no request was answered"
    if (step.error_rate or 0) > _MOST_ERRORS:
        return f"{step.error_rate:.1%} of requests failed"
    if p99 > target_ms:
        return f"p99 was {p99:,.1f} ms"
    return "a backlog grew" if has_backlog(step) else ""


async def sweep(run: RunStep, base: Load, target_ms: float) -> None:
    """Run an estimate, a search for the highest rate, and confirmations until one passes."""
    unpaced = await run(replace(base, rate=None, think=0))
    if not unpaced.decisions_per_s:
        return
    # Or slow answers that are still to come would look like a backlog.
    base = replace(base, warm_up=max(base.warm_up, min(_spread(unpaced, "p99"), target_ms / 1000)))
    best = await _highest_rate(run, base, target_ms, unpaced.decisions_per_s)
    if best is None:
        return
    # Little's law: each game is either thinking or waiting for its answer.
    games = max(1, int(best.offered_per_s * (base.think + (best.latency_ms.mean or 0) / 1000)))
    for _ in range(_MOST_GAME_COUNTS):
        warm_up = max(base.warm_up, base.think)
        step = await run(replace(base, rate=None, clients=games, warm_up=warm_up))
        if not miss(step, target_ms) or not (games := int(games * _FEWER_GAMES)):
            return


def judged(steps: Sequence[Step], target_ms: float) -> list[Step]:
    """A sweep's steps, each with its role and, unless it was stopped, its verdict."""

    def judge(step: Step, role: Role) -> Step:
        if step.stopped:
            return structs.replace(step, role=role, passed=UNSET)
        why = miss(step, target_ms)
        return structs.replace(step, role=role, passed=not why, missed=why or UNSET)

    return [judge(step, role) for step, role in zip(steps, roles(steps), strict=True)]


def roles(steps: Sequence[Step]) -> list[Role]:
    """What each of a sweep's steps was for."""
    return [
        Role.SEARCH if step.load.rate else Role.CONFIRMATION if number else Role.ESTIMATE
        for number, step in enumerate(steps)
    ]


def highest_rate(steps: Sequence[Step]) -> Step | None:
    """The step of the search at the highest rate that passed."""
    passed = (step for step in steps if step.role is Role.SEARCH and step.passed)
    return max(passed, key=lambda step: step.load.rate or 0, default=None)


def confirmed(steps: Sequence[Step], think: float) -> tuple[Step | None, Capacity]:
    """The capacity and its step: the slower of the search's best and the confirmation."""
    best = highest_rate(steps)
    games = next((s for s in steps if s.role is Role.CONFIRMATION and s.passed), None)
    if not (best and games):
        return None, Capacity(None, None, think)
    step = min(best, games, key=lambda step: step.offered_per_s)
    return step, Capacity(step.offered_per_s, games.load.clients, think)


def _spread(step: Step, percentile: str) -> float:
    """How many seconds longer than the quickest answers that percentile is."""
    curve = step.latency_curve_ms
    return ((curve[percentile] or 0) - (curve["p1"] or 0)) / 1000


async def _highest_rate(run: RunStep, base: Load, target_ms: float, guess: float) -> Step | None:
    """Bisect for it. The search can go above the guess, since a few clients may not fill a GPU."""
    best, good, bad, rate = None, 0.0, math.inf, guess * 0.7
    for _ in range(_MOST_RATES):
        step = await run(replace(base, rate=rate))
        if not miss(step, target_ms):
            best, good = step, rate
        else:
            bad = rate
        too_few = rate * step.seconds < 2
        if bad <= good * _PRECISION or (too_few and best is None):
            break
        rate = good * 1.5 if bad == math.inf else math.sqrt(good * bad) if good else bad / 2
    return best
