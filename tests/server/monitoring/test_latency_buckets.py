"""How near Prometheus's own histogram_quantile comes to the true percentiles."""

import random
from statistics import quantiles

import yaml

from tallgrass import Reply
from tallgrass_server.monitoring.requests import RequestMetrics
from tests.support.programs import run

BUCKET = "tallgrass_request_duration_seconds_bucket"
RANKS = (50, 90, 99)


def buckets(seconds_by_model):
    metrics = RequestMetrics()
    for model, seconds in seconds_by_model.items():
        for one in seconds:
            metrics.answered(Reply(model, {}), 0, one)
    return [s for family in metrics.registry.collect() for s in family.samples if s.name == BUCKET]


def assert_within(error, seconds_by_model, folder):
    series = [
        {
            "series": f'b{{model="{s.labels["model"]}",le="{s.labels["le"]}"}}',
            "values": f"{s.value}",
        }
        for s in buckets(seconds_by_model)
    ]
    series += [
        {
            "series": f'p{rank}{{model="{model}"}}',
            "values": f"{quantiles(seconds, n=100)[rank - 1]}",
        }
        for model, seconds in seconds_by_model.items()
        for rank in RANKS
    ]
    cases = [
        {
            "expr": f"count(abs(histogram_quantile({rank / 100}, b) / p{rank} - 1) <= {error})",
            "exp_samples": [{"value": len(seconds_by_model)}],
        }
        for rank in RANKS
    ]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": cases}
    (folder / "test.yaml").write_text(yaml.safe_dump({"tests": [test]}))
    run("promtool", "test", "rules", folder / "test.yaml")


def test_percentiles_of_answers_that_vary_are_within_5_percent(tmp_path):
    source = random.Random(0)
    seconds = {
        f"{median}": [median / 1000 * source.lognormvariate(0, 0.3) for _ in range(1000)]
        for median in (5, 7, 11, 15, 23, 35, 50)
    }
    assert_within(0.05, seconds, tmp_path)


def test_percentiles_of_answers_that_all_take_one_time_are_within_20_percent(tmp_path):
    times = [0.005001 * 1.03**step for step in range(102)]
    assert 0.097 < times[-1] < 0.1
    assert_within(0.2, {f"{time}": [time, time] for time in times}, tmp_path)


def test_the_bounds_that_queries_may_name_stay():
    named = "0.001 0.005 0.01 0.025 0.05 0.1 0.25 0.5 1.0 2.5 5.0 10.0 30.0 60.0 120.0"
    assert set(named.split()) <= {sample.labels["le"] for sample in buckets({"m": [1]})}
