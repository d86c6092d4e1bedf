"""Works out a step's figures from its samples."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from tallgrass.loadtest.batch_means import BATCHES, FEWEST, around, of_share, of_times
from tallgrass.loadtest.driver import OK, REFUSED, UNFINISHED, Load, Sample
from tallgrass.loadtest.results import Bounds, Cost, Generator, Interval, Step, Times
from tallgrass.loadtest.window import Measured, Stretch, Window, measure
from tallgrass.report.percentiles import percentiles

_MOST_INTERVALS = 60
_CURVE = (1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99, 100)


def step_figures(
    samples: Sequence[Sample],
    load: Load,
    target_ms: float | None,
    cpu: float,
    stopped_at: float | None = None,
) -> Step:
    """The figures of a step that used a share `cpu` of a core, and that Ctrl-C may have stopped."""
    due, requests, answers = measured = measure(samples, load, stopped_at)
    answered = [sample for sample in due if sample.code == OK]
    failed = [sample for sample in due if sample.code != OK]
    latencies = [sample.latency_ms for sample in answered]
    timed = [sample.timing for sample in answered if sample.timing.compute_ms]
    [offered], [came] = requests.split(1), answers.split(1)
    rates = _rates(offered, came, target_ms)
    return Step(
        load=load,
        seconds=max(0, requests.end - requests.start),
        requests=len(due),
        answered=len(answered),
        answered_by=dict(sorted(Counter(sample.scorer for sample in answered).items())),
        errors=dict(Counter(sample.code for sample in failed).most_common()),
        messages={sample.code: sample.error for sample in reversed(failed)},
        error_rate=len(failed) / len(due) if due else None,
        offered_per_s=rates["offered_per_s"],
        decisions_per_s=rates["decisions_per_s"],
        goodput_per_s=rates["goodput_per_s"],
        billed_tokens_per_s=rates["billed_tokens_per_s"],
        computed_tokens_per_s=rates.get("computed_tokens_per_s"),
        cache_hit_rate=rates.get("cache_hit_rate"),
        latency_ms=_times(latencies),
        queue_ms=_times(timing.queue_ms for timing in timed),
        compute_ms=_times(timing.compute_ms for timing in timed),
        refusal_ms=_times(sample.latency_ms for sample in due if sample.code == REFUSED),
        generator=Generator(
            late_ms=_times((sample.sent - sample.planned) * 1000 for sample in due),
            cpu=cpu,
        ),
        latency_curve_ms=percentiles(latencies, _CURVE),
        timeline=_timeline(measured, target_ms),
        intervals=_intervals(measured, load, rates, target_ms),
        stopped=stopped_at is not None,
        unfinished=sum(sample.code == UNFINISHED for sample in samples),
    )


def cost_figures(step: Step, gpu_hour_price: float, decisions_per_game: float) -> Cost:
    """The cost of a game and of tokens, on a GPU that is kept at this step's rate."""
    costs, intervals = {}, {}
    for name, key, amount in (
        ("usd_per_game", "decisions_per_s", decisions_per_game),
        ("usd_per_million_tokens", "billed_tokens_per_s", 1e6),
    ):
        usd, rate = gpu_hour_price / 3600 * amount, getattr(step, key)
        costs[name] = usd / rate if rate else None
        low, high = step.intervals.get(key, (0, 0))
        if low:
            intervals[name] = usd / high, usd / low
    return Cost(gpu_hour_price, **costs, intervals=intervals)


def _rates(offered: Stretch, came: Stretch, target_ms: float | None) -> dict[str, float]:
    """By their keys. Those that need what the scorer does not report are left out."""
    rates = {
        "offered_per_s": offered.rate(),
        "decisions_per_s": came.rate(),
        "goodput_per_s": came.rate(_within(target_ms)),
        "billed_tokens_per_s": came.rate(lambda sample: sample.usage.billed_tokens),
    }
    if prompt := came.rate(lambda sample: sample.usage.prompt_tokens):
        computed = came.rate(lambda sample: sample.usage.computed_tokens)
        rates |= {"computed_tokens_per_s": computed, "cache_hit_rate": 1 - computed / prompt}
    return rates


def _within(target_ms: float | None) -> Callable[[Sample], bool]:
    return lambda sample: target_ms is None or sample.latency_ms <= target_ms


def _times(values: Iterable[float]) -> Times:
    listed = list(values)
    mean = math.fsum(listed) / len(listed) if listed else None
    return Times(**percentiles(listed), mean=mean, max=max(listed, default=None))


def _intervals(
    measured: Measured, load: Load, rates: dict[str, float], target_ms: float | None
) -> dict[str, Bounds]:
    due, requests, answers = measured
    # Batches that share their turns are not independent, so each needs two of every client's.
    if len(due) < max(FEWEST, 0 if load.rate else 2 * BATCHES * load.clients):
        return {}
    split = zip(requests.split(BATCHES), answers.split(BATCHES), strict=True)
    batches = [_rates(offered, came, target_ms) for offered, came in split]
    found = {
        key: around(rate, [batch[key] for batch in batches])
        for key, rate in rates.items()
        if all(key in batch for batch in batches)
    }
    if hits := found.get("cache_hit_rate"):
        found["cache_hit_rate"] = hits[0], min(1, hits[1])
    found["error_rate"] = of_share([sample.code != OK for sample in due])
    times = of_times([sample.latency_ms for sample in due if sample.code == OK])
    return found | {f"latency_ms.{name}": bounds for name, bounds in times.items()}


def _timeline(measured: Measured, target_ms: float | None) -> list[Interval]:
    """Equal intervals of about a second or more. Latency and errors are by when they were due."""
    due, requests, answers = measured
    start, end = answers.start, answers.end
    if end <= start:
        return []
    count = max(1, min(_MOST_INTERVALS, round(end - start), len(due) // 5))
    width = (end - start) / count
    latencies: list[list[float]] = [[] for _ in range(count)]
    for sample in due:
        if sample.code == OK:
            latencies[min(count - 1, int((sample.planned - start) / width))].append(
                sample.latency_ms
            )
    offered = Window(start, end, requests.turns).split(count)
    return [
        Interval(
            t=(index + 1) * width,
            decisions_per_s=came.rate(),
            goodput_per_s=came.rate(_within(target_ms)),
            errors_per_s=offered[index].rate(lambda sample: sample.code not in (OK, UNFINISHED)),
            **percentiles(latencies[index]),
        )
        for index, came in enumerate(answers.split(count))
    ]
