"""From a step's samples to its figures, as JSON."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from tallgrass._loadtest.driver import NOT_SENT, OK, REFUSED, Load, Sample
from tallgrass._percentiles import percentiles
from tallgrass._reply import Usage

Figures = dict[str, Any]

_MOST_INTERVALS = 60
_CURVE = (1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99, 100)
_FEWEST_FOR_P99 = 100
_BUSY_CPU = 0.85
# Lateness that is this long, and this large a part of the latency, distorts it.
_LATE_MS, _LATE_SHARE = 20, 0.2


def step_figures(
    samples: Sequence[Sample], load: Load, target_ms: float | None, ended: float, cpu: float
) -> Figures:
    """`ended` is when the step was over, and `cpu` the share of a core that the generator used.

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
    timed = [sample.timing for sample in answered if sample.timing.compute_ms]
    errors = Counter(sample.code for sample in due if sample.code != OK)
    return {
        "load": asdict(load),
        "seconds": seconds,
        "requests": len(due),
        "answered": len(answered),
        "errors": dict(errors.most_common()),
        "error_rate": errors.total() / len(due) if due else None,
        "offered_per_s": len(due) / seconds,
        "decisions_per_s": len(came) / seconds,
        "goodput_per_s": sum(_is_good(sample, target_ms) for sample in came) / seconds,
        "billed_tokens_per_s": usage.billed_tokens / seconds,
        "computed_tokens_per_s": usage.computed_tokens / seconds if usage.prompt_tokens else None,
        "cache_hit_rate": 1 - usage.computed_tokens / usage.prompt_tokens
        if usage.prompt_tokens
        else None,
        "latency_ms": _spread(map(_latency_ms, answered)),
        "queue_ms": _spread(timing.queue_ms for timing in timed),
        "compute_ms": _spread(timing.compute_ms for timing in timed),
        "refusal_ms": _spread(_latency_ms(sample) for sample in due if sample.code == REFUSED),
        "generator": {
            "late_ms": _spread((sample.sent - sample.planned) * 1000 for sample in due),
            "cpu": cpu,
        },
        "latency_curve_ms": percentiles(map(_latency_ms, answered), _CURVE),
        "timeline": _timeline(samples, start, end, target_ms),
    }


def warnings(step: Figures) -> list[str]:
    found = []
    late, cpu = step["generator"]["late_ms"]["p99"] or 0, step["generator"]["cpu"]
    is_late = late > max(_LATE_MS, _LATE_SHARE * (step["latency_ms"]["p99"] or 0))
    if is_late or cpu > _BUSY_CPU:
        found.append(
            f"The generator is the limit: it used {cpu:.0%} of a core, and sent requests up to "
            f"{late:,.0f} ms late (p99). Give it a core of its own, or run several."
        )
    if unsent := step["errors"].get(NOT_SENT):
        found.append(f"{unsent:,} requests were never sent, since too many were still unanswered.")
    if 0 < step["answered"] < _FEWEST_FOR_P99:
        found.append(f"With only {step['answered']} answers, p99 is just the slowest. Run longer.")
    return found


def cost_figures(step: Figures, price: float, decisions_per_game: float) -> Figures:
    """For a GPU that is kept at this step's rate."""
    per_second, decisions, tokens = (
        price / 3600,
        step["decisions_per_s"],
        step["billed_tokens_per_s"],
    )
    return {
        "gpu_hour_price": price,
        "usd_per_game": per_second * decisions_per_game / decisions if decisions else None,
        "usd_per_million_tokens": per_second * 1e6 / tokens if tokens else None,
    }


def _latency_ms(sample: Sample) -> float:
    return (sample.done - sample.planned) * 1000


def _is_good(sample: Sample, target_ms: float | None) -> bool:
    return sample.code == OK and (target_ms is None or _latency_ms(sample) <= target_ms)


def _spread(values: Iterable[float]) -> Figures:
    listed = list(values)
    mean = math.fsum(listed) / len(listed) if listed else None
    return {**percentiles(listed), "mean": mean, "max": max(listed, default=None)}


def _timeline(
    samples: Sequence[Sample], start: float, end: float, target_ms: float | None
) -> list[Figures]:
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
        {
            "t": (index + 1) * width,
            "decisions_per_s": sum(sample.code == OK for sample in came) / width,
            "goodput_per_s": sum(_is_good(sample, target_ms) for sample in came) / width,
            "errors_per_s": sum(sample.code != OK for sample in came) / width,
            **percentiles(_latency_ms(sample) for sample in came if sample.code == OK),
        }
        for index, came in enumerate(intervals)
    ]
