"""The intervals are checked against a queue whose true figures theory gives."""

import math
import random
from collections import Counter
from dataclasses import replace

import pytest

from tallgrass.loadtest.batch_means import of_share, of_times
from tallgrass.loadtest.cautions import step_cautions
from tallgrass.loadtest.driver import OK, Sample
from tallgrass.loadtest.figures import cost_figures, step_figures
from tallgrass.report.intervals import mean_interval
from tests.support.virtual_load import LOAD, after, step, virtually


def queue(source, rate, count):
    """M/M/1 with a mean service of 1 s: when each request is due, done, and the next due."""
    due = free = 0
    for _ in range(count):
        free = max(free, due) + source.expovariate(1)
        yield due, free, (due := due + source.expovariate(rate))


@pytest.mark.parametrize(("busy", "count"), [(0.5, 1000), (0.8, 2000)])
def test_latencys_intervals_hold_in_a_queue_where_those_of_independent_values_do_not(
    busy, count, full_size
):
    source, held, tests = random.Random(0), Counter(), 1000 if full_size else 150
    truth = {"mean": 1, **{f"p{rank}": -math.log(1 - rank / 100) for rank in (50, 90, 99)}}
    for _ in range(tests):
        times = [(done - due) * (1 - busy) for due, done, _ in queue(source, busy, count + 100)]
        found = of_times(times[100:])
        held.update(name for name, (low, high) in found.items() if low <= truth[name] <= high)
        low, high = mean_interval(times[100:])
        held["independent"] += low <= 1 <= high
    assert all(0.88 <= held[name] / tests < 1 for name in truth), held
    assert held["independent"] / tests < 0.6


def test_the_intervals_of_rates_and_costs_hold_the_true_ones():
    source, held = random.Random(0), Counter()
    load = replace(LOAD, rate=0.5, poisson=True, warm_up=20, duration=None, requests=1)
    truth = {"offered_per_s": 0.5, "decisions_per_s": 0.5, "goodput_per_s": 0.5 * (1 - 1 / math.e)}
    for _ in range(150):
        samples = [Sample(due, due, done, then, OK) for due, done, then in queue(source, 0.5, 200)]
        figures = step_figures(samples, load, 2000, 0)
        found = figures.intervals | cost_figures(figures, 3600, 1).intervals
        for key, true in (truth | {"usd_per_game": 2}).items():
            held[key] += found[key][0] <= true <= found[key][1]
    assert all(0.9 <= count / 150 <= 0.995 for count in held.values()), held


def test_errors_in_one_burst_have_a_wider_interval_than_scattered_ones():
    burst, scattered = of_share([n < 50 for n in range(500)]), of_share([True, *[False] * 9] * 50)
    assert scattered == pytest.approx((0.0767, 0.1294), abs=1e-4)
    assert burst == pytest.approx((0, 0.378), abs=1e-3)


@pytest.mark.parametrize(
    ("requests", "names"),
    [(19, ""), (20, "mean p50"), (999, "mean p50 p90"), (1000, "mean p50 p90 p99")],
)
def test_a_percentile_with_too_few_requests_has_no_interval_and_says_so(requests, names):
    figures = virtually(step(after(0.1), replace(LOAD, rate=100, requests=requests)))
    found = [key.removeprefix("latency_ms.") for key in figures.intervals if "latency" in key]
    assert found == names.split()
    assert ("needs 1,000" in "".join(step_cautions(figures))) == (requests < 1000)
