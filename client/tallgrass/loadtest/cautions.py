"""The warnings of a result: what makes its figures less sure."""

from collections.abc import Iterator

from tallgrass.loadtest.batch_means import fewest_for
from tallgrass.loadtest.driver import NOT_SENT
from tallgrass.loadtest.results import LoadTestResult, Role, Step
from tallgrass.loadtest.sweep import has_backlog
from tallgrass.report.formats import counted

_FEWEST_FOR_P99 = 100
_BUSY_CPU = 0.85
# Lateness that is this long, and this large a part of the latency, distorts it.
_LATE_MS, _LATE_SHARE = 20, 0.2


def cautions(test: LoadTestResult) -> list[str]:
    """The warnings of a whole test. Each says which step it is about, if there are several."""
    if test.capacity:
        return list(_of_sweep(test))
    if len(test.levels) == 1:
        return step_cautions(test.levels[0])
    found = [f"At {step.load.label}: {text}" for step in test.levels for text in _of_load(step)]
    return found + _of_count(min(test.levels, key=lambda step: step.answered), " at one level")


def step_cautions(step: Step) -> list[str]:
    return [*_of_load(step), *_of_count(step)]


def _of_load(step: Step) -> Iterator[str]:
    yield from _of_generator(step)
    if unsent := step.errors.get(NOT_SENT):
        yield f"{unsent:,} requests were never sent, since too many were still unanswered."
    if step.unfinished:
        yield f"Ctrl-C left {counted(step.unfinished, 'request')} unanswered, and not counted."
    if has_backlog(step):
        yield (
            "Answers fell behind the requests. Either a backlog grew, and latency depends on the "
            "test's length; or --warm-up was shorter than the slow answers take."
        )


def _of_count(step: Step, where: str = "") -> list[str]:
    few, needed = f"With only {counted(step.answered, 'answer')}{where}, p99", fewest_for(99)
    if 0 < step.answered < _FEWEST_FOR_P99:
        return [f"{few} is just the slowest, and an interval for it needs {needed:,}. Run longer."]
    if 0 < step.answered < needed:
        return [f"{few} has no interval, which needs {needed:,}. Run longer."]
    return []


def _of_generator(step: Step) -> Iterator[str]:
    """A warning if the load generator, and not the scorer, set the pace."""
    late, cpu = step.generator.late_ms.p99 or 0, step.generator.cpu
    if late > max(_LATE_MS, _LATE_SHARE * (step.latency_ms.p99 or 0)) or cpu > _BUSY_CPU:
        yield (
            f"The generator is the limit: it used {cpu:.0%} of a core, and sent requests up to "
            f"{late:,.0f} ms late (p99). Give it a core of its own, or run several."
        )


def _of_sweep(test: LoadTestResult) -> Iterator[str]:
    for step in test.steps:
        if step.role is Role.CONFIRMATION and step.passed is False:
            games = counted(step.load.clients, "game")
            yield f"The confirmation with {games} failed: {step.missed}."
    if test.result:
        yield from step_cautions(test.result)
    missed = [step for step in test.steps if step.load.rate and step.passed is False]
    if above := min(missed, key=lambda step: step.load.rate or 0, default=None):
        yield from (f"At {above.load.rate:,.1f} a second: {text}" for text in _of_generator(above))
    elif test.result:
        yield "No rate that was tried missed the target, so the limit may be higher."
