"""Turns the flags of `tallgrass loadtest` into a plan, with their defaults."""

import math
from collections.abc import Callable
from typing import TypeVar

from tallgrass.cli.loadtest_flags import Arrivals, LoadFlags, RequestFlags, ResultFlags
from tallgrass.loadtest.driver import Load
from tallgrass.loadtest.plan import Plan
from tallgrass.loadtest.workloads import RequestFiles, Synthetic, Trace, Workload
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError

_DURATION = 20
_GAME_DECISIONS = 25
_SWEEP_TARGET_MS = 1000
_SWEEP_THINK = 1

_Number = TypeVar("_Number", int, float)


def make_plan(
    load: LoadFlags, sent: RequestFlags, results: ResultFlags, model: str, timeout: float
) -> Plan:
    """The plan, once the flags and any trace have been checked."""
    target_ms = results.target_ms or (_SWEEP_TARGET_MS if load.sweep else None)
    loads, workload, price = _loads(load), _workload(sent, model), results.gpu_hour_price
    return Plan(loads, workload, load.sweep, target_ms, price, timeout, bool(results.csv))


def _loads(flags: LoadFlags) -> list[Load]:
    rates = _levels("--rate", flags.rate, float, 0.001, 1e6)
    clients = _levels("--clients", flags.clients, int, 1, 10_000)
    if rates and flags.sweep:
        raise InputError("--sweep picks its own rates; leave --rate out")
    if rates and flags.think:
        raise InputError("--think is for a closed loop; with --rate, the arrivals set the pace")
    if len(clients) > 1 and (rates or flags.sweep):
        raise InputError(
            "with --rate or --sweep, the rate sets the load; give --clients one number"
        )
    poisson = flags.arrivals is Arrivals.POISSON
    think = (_SWEEP_THINK if flags.sweep else 0) if flags.think is None else flags.think
    duration = flags.duration or (None if flags.requests else _DURATION)
    return [
        Load(
            rate or None, poisson, count, think, flags.warm_up, duration, flags.requests, flags.seed
        )
        for rate in rates or [0]
        for count in clients or [16 if rates or flags.sweep else 4]
    ]


def _levels(
    flag: str, given: list[str] | None, kind: Callable[[str], _Number], least: float, most: float
) -> list[_Number]:
    """The numbers of a flag that takes commas and may be repeated, from the lowest.

    >>> _levels("--clients", ["16, 4", "1"], int, 1, 100)
    [1, 4, 16]
    """
    levels = set()
    for text in given or []:
        for part in text.split(","):
            try:
                number: float = kind(part)
            except ValueError:
                number = math.nan
            if not least <= number <= most:
                raise InputError(
                    f"{flag} takes {'whole ' * (kind is int)}numbers from {least:g} to {most:.0f}, "
                    f"with commas between them, not {quote(text)}"
                )
            levels.add(kind(part))
    return sorted(levels)


def _workload(flags: RequestFlags, model: str) -> Workload:
    decisions = flags.game_decisions or _GAME_DECISIONS
    if not flags.trace:
        shared = 0.75 if flags.shared_prefix is None else flags.shared_prefix
        return Synthetic(flags.state_tokens or 500, flags.options or 8, shared, decisions, model)
    folders = [path for path in flags.trace if path.is_dir()]
    made_up = flags.state_tokens, flags.options, flags.shared_prefix
    if made_up != (None,) * 3 or (folders and flags.game_decisions):
        raise InputError("--trace sends recorded requests; leave the synthetic ones' flags out")
    if not folders:
        return RequestFiles(flags.trace, model, decisions)
    if folders != flags.trace and all(path.exists() for path in flags.trace):
        raise InputError("--trace takes run folders or JSONL files, and not both in one test")
    return Trace(flags.trace, model)
