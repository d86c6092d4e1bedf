"""Tells whether two tests differ in more than their scorer."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from msgspec import structs

from tallgrass.loadtest.driver import Load
from tallgrass.loadtest.plan import Plan
from tallgrass.loadtest.results import LoadTestResult
from tallgrass.loadtest.workloads import FileInfo, TraceInfo, WorkloadInfo
from tallgrass.report.formats import counted


class Setting(NamedTuple):
    """What must be the same in two tests for their figures to compare. Their length need not."""

    workload: WorkloadInfo
    loads: Sequence[Load]
    # Of a sweep's games. None in any other test.
    sweep_think: float | None
    target_ms: float | None

    @classmethod
    def of_plan(cls, plan: Plan) -> Self:
        loads, think = ([], plan.loads[0].think) if plan.sweep else (plan.loads, None)
        return cls(plan.workload.describe(), loads, think, plan.target_ms)

    @classmethod
    def of_result(cls, test: LoadTestResult) -> Self:
        think = test.capacity.think if test.capacity else None
        return cls(test.workload, [step.load for step in test.levels], think, test.target_ms)


def differences(before: Setting, after: Setting) -> list[str]:
    """Each way in which they differ, such as "different targets (none, then 500 ms)"."""
    old, new = before.workload, after.workload
    if (
        isinstance(old, TraceInfo)
        and isinstance(new, TraceInfo)
        and not (old.digest and new.digest)
    ):
        old, new = structs.replace(old, digest=""), structs.replace(new, digest="")
    loads = [(list(map(level, one.loads)), one.sweep_think) for one in (before, after)]
    parts = (
        ("requests", old != new, _requests),
        ("loads", loads[0] != loads[1], _loads),
        ("targets", before.target_ms != after.target_ms, _target),
    )
    return [
        f"different {name} ({words(before)}; then {words(after)})"
        for name, differs, words in parts
        if differs
    ]


def level(load: Load) -> tuple[object, ...]:
    """What tells one level of load from another."""
    return (load.rate, load.poisson) if load.rate else (None, load.clients, load.think)


def workload_words(workload: WorkloadInfo) -> str:
    if isinstance(workload, TraceInfo):
        return counted(workload.games, "recorded game")
    if isinstance(workload, FileInfo):
        return f"{counted(workload.requests, 'request')} from JSONL"
    return (
        f"synthetic states of {workload.state_tokens:,} tokens, "
        f"{workload.shared_prefix:.0%} shared, {workload.options} options"
    )


def _requests(setting: Setting) -> str:
    workload = setting.workload
    words = f"{workload_words(workload)}, {workload.decisions_per_game:,g} to a game"
    return f"{words}, digest {digest}" if (digest := getattr(workload, "digest", "")) else words


def _loads(setting: Setting) -> str:
    if setting.sweep_think is not None:
        return f"a sweep, thinking {setting.sweep_think:g} s"
    return " and ".join(map(str, setting.loads))


def _target(setting: Setting) -> str:
    return f"{setting.target_ms:,g} ms" if setting.target_ms else "none"
