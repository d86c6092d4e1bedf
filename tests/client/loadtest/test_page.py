"""A load test's page, in Chromium."""

import re

from msgspec.structs import replace
from playwright.sync_api import expect

from tallgrass.loadtest.driver import OK, Load, Sample
from tallgrass.loadtest.figures import step_figures
from tallgrass.loadtest.report import load_test_document
from tallgrass.loadtest.results import Capacity, LoadTestResult
from tallgrass.loadtest.workloads import Synthetic
from tallgrass.report.page import render_page


def step(rate):
    """Three seconds at a little under this rate, in which one answer is much the slowest."""
    load = Load(rate, poisson=True, clients=4, think=0, warm_up=0, duration=3, requests=None)
    count = 3 * rate - 7
    due = [2.9 * n / count for n in range(count)]
    seconds = [0.4 if n == 5 else 0.01037 + n / 10_000 for n in range(count)]
    samples = [
        Sample(at, at, at + took, at + 2.9 / count, OK)
        for at, took in zip(due, seconds, strict=True)
    ]
    return replace(step_figures(samples, load, 100, cpu=0), passed=True)


def test_each_figure_of_a_chart_is_in_a_table_or_the_chart_says_why_not(page, each_width):
    steps, workload = [step(50), step(80)], Synthetic(8, 2, 0.5, 25, "").describe()
    capacity = Capacity(steps[1].offered_per_s, None, 1)
    test = LoadTestResult(
        1, "", "", False, "s", "m", workload, 100, steps[1], capacity, None, steps, []
    )
    page.set_content(render_page(load_test_document(test)))

    def chart(title):
        return page.locator("figure", has_text=title)

    def points(title):
        return set(chart(title).locator("circle title").all_text_contents())

    def rows(table):
        head, *body = (row.split("\t") for row in table.locator("tr").all_inner_texts())
        return [dict(zip(head, row, strict=True)) for row in body]

    by_step, _, [times] = map(rows, page.locator("table").all())
    assert f"p99: {times['max']} at 1.0" in points("Latency over time")
    why = f"only 1.0 s of the test.*p99, {times['p99']} ms, is of all 233 answers"
    expect(chart("Latency over time")).to_contain_text(re.compile(why))
    expect(chart("Outcomes over time")).to_contain_text(f"{by_step[1]['decisions/s']} decisions/s")
    assert f"latency: {times['p99']} at 99.0" in points("Latency by percentile")
    expect(chart("Latency by percentile")).to_contain_text(f"the max, {times['max']} ms")
    assert points("Latency by load") | points("Answers by load") >= {
        f"{re.split('[ /]', column)[0]}: {row[column]} at {row['offered/s']}"
        for row in by_step
        for column in ("p50 ms", "p99 ms", "decisions/s")
    }
    assert points("Latency by throughput") >= {
        f"p99: {row['p99 ms']} at {row['decisions/s']}" for row in by_step
    }
    assert by_step[1]["p99 ms"] == times["p99"]
    expect(page.locator("body")).to_contain_text(f"set the capacity: {by_step[1]['step']}")
