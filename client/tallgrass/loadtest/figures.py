"""Works out a step's figures from its samples."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from tallgrass.loadtest.driver import NOT_SENT, OK, REFUSED, Load, Sample
from tallgrass.loadtest.results import Cost, Generator, Interval, Step, Times
from tallgrass.protocol.reply import Usage
from tallgrass.report.percentiles import percentiles

_MOST_INTERVALS = 60
_CURVE = (1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99, 100)
_FEWEST_FOR_P99 = 100
_BUSY_CPU = 0.85
# Lateness that is this long, and this large a part of the latency, distorts it.
_LATE_MS, _LATE_SHARE = 20, 0.2


def step_figures(
    samples: Sequence[Sample], load: Load, target_ms: float | None, ended: float, cpu: float
) -> Step:
    """The figures of a step that was over at `ended`, and used a share `cpu` of a core.

    Latency and errors are of the requests that were due in the measured time. Rates are of the
    answers that came in it, so that a backlog answered afterwards does not swell them.
    """
    start = load.warm_up
    due = [sample for sample in samples if sample.planned >= start]
    counted_out = load.requests is not None and len(due) >= load.requests
    end = ended if counted_out else min(ended, start + (load.duration or math.inf))
    seconds = max(end - start, 1e-9)
    answered = [sample for sample in due if sample.code == OK]
    came = [sample for sample in samples if sample.code == OK and start < sample.done <= end]
    usage = sum((sample.usage for sample in came), Usage())
    latencies = [sample.latency_ms for sample in answered]
    timed = [sample.timing for sample in answered if sample.timing.compute_ms]
    errors = Counter(sample.code for sample in due if sample.code != OK)
    return Step(
        load=load,
        seconds=seconds,
        requests=len(due),
        answered=len(answered),
        answered_by=dict(sorted(Counter(sample.scorer for sample in answered).items())),
        errors=dict(errors.most_common()),
        error_rate=errors.total() / len(due) if due else None,
        offered_per_s=len(due) / seconds,
        decisions_per_s=len(came) / seconds,
        goodput_per_s=sum(_is_good(sample, target_ms) for sample in came) / seconds,
        billed_tokens_per_s=usage.billed_tokens / seconds,
        computed_tokens_per_s=usage.computed_tokens / seconds if usage.prompt_tokens else None,
        cache_hit_rate=1 - usage.computed_tokens / usage.prompt_tokens
        if usage.prompt_tokens
        else None,
        latency_ms=_times(latencies),
        queue_ms=_times(timing.queue_ms for timing in timed),
        compute_ms=_times(timing.compute_ms for timing in timed),
        refusal_ms=_times(sample.latency_ms for sample in due if sample.code == REFUSED),
        generator=Generator(
            late_ms=_times((sample.sent - sample.planned) * 1000 for sample in due),
            cpu=cpu,
        ),
        latency_curve_ms=percentiles(latencies, _CURVE),
        timeline=_timeline(samples, start, end, target_ms),
    )


def step_warnings(step: Step) -> list[str]:
    """What makes a step's figures less sure."""
    found = [limit] if (limit := generator_warning(step)) else []
    if unsent := step.errors.get(NOT_SENT):
        found.append(f"{unsent:,} requests were never sent, since too many were still unanswered.")
    if 0 < step.answered < _FEWEST_FOR_P99:
        found.append(f"With only {step.answered} answers, p99 is just the slowest. Run longer.")
    return found


def generator_warning(step: Step) -> str | None:
    """A warning if the load generator, and not the scorer, set the pace."""
    late, cpu = step.generator.late_ms.p99 or 0, step.generator.cpu
    if late <= max(_LATE_MS, _LATE_SHARE * (step.latency_ms.p99 or 0)) and cpu <= _BUSY_CPU:
        return None
    return (
        f"The generator is the limit: it used {cpu:.0%} of a core, and sent requests up to "
        f"{late:,.0f} ms late (p99). Give it a core of its own, or run several."
    )


def cost_figures(step: Step, gpu_hour_price: float, decisions_per_game: float) -> Cost:
    """The cost of a game and of tokens, on a GPU that is kept at this step's rate."""
    usd_per_s, decisions, tokens = (
        gpu_hour_price / 3600,
        step.decisions_per_s,
        step.billed_tokens_per_s,
    )
    return Cost(
        gpu_hour_price,
        usd_per_game=usd_per_s * decisions_per_game / decisions if decisions else None,
        usd_per_million_tokens=usd_per_s * 1e6 / tokens if tokens else None,
    )


def _is_good(sample: Sample, target_ms: float | None) -> bool:
    return sample.code == OK and (target_ms is None or sample.latency_ms <= target_ms)


def _times(values: Iterable[float]) -> Times:
    listed = list(values)
    mean = math.fsum(listed) / len(listed) if listed else None
    return Times(**percentiles(listed), mean=mean, max=max(listed, default=None))


def _timeline(
    samples: Sequence[Sample], start: float, end: float, target_ms: float | None
) -> list[Interval]:
    """Equal intervals of about a second or more, each with the outcomes that came in it."""
    if end <= start:
        return []
    count = max(1, min(_MOST_INTERVALS, round(end - start), len(samples) // 5))
    width = (end - start) / count
    intervals: list[list[Sample]] = [[] for _ in range(count)]
    for sample in samples:
        if start < sample.done <= end:
            intervals[min(count - 1, int((sample.done - start) / width))].append(sample)
    return [
        Interval(
            t=(index + 1) * width,
            decisions_per_s=sum(sample.code == OK for sample in came) / width,
            goodput_per_s=sum(_is_good(sample, target_ms) for sample in came) / width,
            errors_per_s=sum(sample.code != OK for sample in came) / width,
            **percentiles(sample.latency_ms for sample in came if sample.code == OK),
        )
        for index, came in enumerate(intervals)
    ]
