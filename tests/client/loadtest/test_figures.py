"""The figures are checked on a clock that only pretends to pass, against known delays."""

import asyncio
import random
from dataclasses import replace
from itertools import count

import pytest
from msgspec.structs import astuple

from tallgrass import Overloaded, TallgrassError
from tallgrass.loadtest.cautions import step_cautions
from tallgrass.loadtest.driver import Load
from tallgrass.loadtest.figures import cost_figures
from tallgrass.loadtest.sweep import has_backlog
from tests.support.virtual_load import GAMES, LOAD, REPLY, after, one_at_a_time, step, virtually

LIMITS = pytest.mark.parametrize(
    ("duration", "requests"), [(4, None), (4.33, None), (None, 40), (None, 6), (4, 10), (4, 999)]
)
WARM_UPS = pytest.mark.parametrize("warm_up", [0, 2, 1.01])
DELAYS = pytest.mark.parametrize("delay", [0.07, 3, 50])


def assert_rates(figures, rate):
    """Every rate, in the tables and at each point of the charts, is that of this many answers."""
    points = [r for point in figures.timeline for r in (point.decisions_per_s, point.goodput_per_s)]
    rates = [figures.offered_per_s, figures.decisions_per_s, figures.goodput_per_s, *points]
    rates += [figures.billed_tokens_per_s / 100, figures.computed_tokens_per_s / 50]
    assert points
    assert rates == pytest.approx([rate] * len(rates))
    cost = cost_figures(figures, 3.6, 25)
    assert astuple(cost)[1:3] == pytest.approx([0.025 / rate, 10 / rate])
    assert (figures.errors, has_backlog(figures)) == ({}, False)


@LIMITS
@WARM_UPS
@DELAYS
@pytest.mark.parametrize("rate", [None, 10])
def test_every_rate_is_exact_for_a_fixed_delay(rate, delay, warm_up, duration, requests):
    load = replace(LOAD, rate=rate, warm_up=warm_up, duration=duration, requests=requests)
    figures = virtually(step(after(delay), load))
    assert_rates(figures, rate or 4 / delay)
    assert astuple(figures.latency_ms) == pytest.approx([delay * 1000] * 5)
    assert duration or figures.requests == requests


@WARM_UPS
@pytest.mark.parametrize("rate", [None, 10])
@pytest.mark.parametrize(
    ("duration", "requests", "stop_at"),
    [(99, None, 7.77), (None, 999, 7.77), (4, None, 6.55), (None, 40, 6.55)],
)
def test_every_rate_is_exact_after_ctrl_c(rate, warm_up, duration, requests, stop_at):
    load = replace(LOAD, rate=rate, warm_up=warm_up, duration=duration, requests=requests)
    figures = virtually(step(after(3), load, stop_at=stop_at))
    assert_rates(figures, rate or 4 / 3)
    assert figures.answered == figures.requests > 0


@pytest.mark.parametrize(("rate", "in_flight"), [(None, 4), (10, 26)])
@pytest.mark.parametrize("warm_up", [0, 20])
def test_ctrl_c_before_any_answer_gives_no_rate_of_answers(rate, in_flight, warm_up):
    figures = virtually(step(after(50), replace(LOAD, rate=rate, warm_up=warm_up), stop_at=2.55))
    assert (figures.decisions_per_s, figures.error_rate) == (0, None)
    assert f"Ctrl-C left {in_flight} requests unanswered" in step_cautions(figures)[0]


@pytest.mark.parametrize("rate", [None, 10])
@pytest.mark.parametrize("stop_at", [None, 62.55])
def test_errors_are_the_share_that_fails_however_slow_the_answers(rate, stop_at):
    calls = count()

    async def send(request):
        fails = next(calls) % 4 == 0
        await asyncio.sleep(3 - 0.1 * (fails and not rate))
        if fails:
            raise TallgrassError("broken")
        return REPLY

    figures = virtually(step(send, replace(LOAD, rate=rate, duration=90), stop_at=stop_at))
    offered = rate or 4 / 3
    errors = [point.errors_per_s for point in figures.timeline]
    assert figures.error_rate == pytest.approx(0.25, abs=0.01)
    rates = figures.offered_per_s, figures.decisions_per_s, sum(errors) / len(errors)
    assert rates == pytest.approx((offered, offered * 0.75, offered * 0.25), rel=0.02)
    assert not has_backlog(figures)


@LIMITS
@WARM_UPS
@pytest.mark.parametrize("rate", [None, 10])
def test_a_scorer_that_is_full_gives_its_capacity(rate, warm_up, duration, requests):
    load = Load(rate, False, 6, 0, warm_up, duration, requests)
    figures = virtually(step(one_at_a_time(0.5), load))
    assert figures.decisions_per_s == pytest.approx(2, rel=0.1 if rate else 1e-6)
    assert figures.offered_per_s == pytest.approx(rate or 2)


@pytest.mark.parametrize(("duration", "requests"), [(8, None), (None, 150), (None, 10)])
@pytest.mark.parametrize(("think", "warm_up"), [(4, 0), (1, 2), (100, 2)])
def test_clients_that_think_keep_to_littles_law(think, warm_up, duration, requests):
    load = Load(None, False, 100, think, warm_up, duration, requests)
    assert virtually(step(after(3), load)).decisions_per_s == pytest.approx(
        100 / (3 + think), rel=0.03
    )


def test_a_few_requests_among_many_thinking_clients_meet_their_whole_load():
    async def send(request):
        sent.append(asyncio.get_running_loop().time())
        return await after(0.01)(request)

    sent = []
    virtually(step(send, Load(None, False, 200, 10, 10, None, 20)))
    assert sent[-1] - sent[-20] == pytest.approx(20 / (200 / 10), abs=0.75)


@pytest.mark.parametrize(("rate", "expected"), [(None, 30), (10, 10)])
@pytest.mark.parametrize("stop_at", [None, 20.05])
def test_one_request_that_hangs_costs_only_its_own_share(rate, expected, stop_at):
    calls = count()
    load = replace(LOAD, rate=rate)
    figures = virtually(
        step(lambda r: after(500 if next(calls) == 15 else 0.1)(r), load, stop_at=stop_at)
    )
    assert figures.decisions_per_s == pytest.approx(expected, rel=0.01)


def test_latency_that_varies_is_no_backlog():
    source = random.Random(0)
    load = replace(LOAD, rate=50, poisson=True, warm_up=2, duration=10)
    figures = virtually(step(lambda r: after(source.uniform(2, 4))(r), load))
    assert figures.decisions_per_s == pytest.approx(figures.offered_per_s, rel=0.03)
    assert not has_backlog(figures)


def test_a_closed_loop_against_a_fixed_delay():
    figures = virtually(step(after(0.04), LOAD))
    assert astuple(figures.latency_ms) == pytest.approx([40] * 5)
    rates = ("decisions_per_s", "goodput_per_s", "billed_tokens_per_s", "computed_tokens_per_s")
    assert [getattr(figures, name) for name in rates] == pytest.approx(
        [100, 100, 10_000, 5_000], rel=1e-3
    )
    assert (figures.cache_hit_rate, figures.errors, step_cautions(figures)) == (0.75, {}, [])
    assert (figures.queue_ms.p50, figures.compute_ms.p99) == (10, 30)
    assert astuple(cost_figures(figures, 3.6, 25))[:3] == pytest.approx(
        [3.6, 0.00025, 0.1], rel=1e-3
    )


def test_think_time_and_a_limit_on_the_count():
    figures = virtually(step(after(0.1), replace(LOAD, clients=20, think=0.9, duration=50)))
    assert figures.decisions_per_s == pytest.approx(20, rel=0.02)
    counted = virtually(step(after(0.1), replace(LOAD, warm_up=0.95, duration=None, requests=40)))
    assert (counted.requests, counted.seconds) == (40, pytest.approx(1.05))


def test_percentiles_and_goodput_of_a_known_spread():
    delays = iter([ms / 1000 for ms in range(1, 101)] * 2)
    load = replace(LOAD, rate=10, warm_up=0, duration=20)
    figures = virtually(step(lambda _: asyncio.sleep(next(delays), REPLY), load, target_ms=60.5))
    assert astuple(figures.latency_ms) == pytest.approx([50, 90, 99, 50.5, 100])
    assert figures.goodput_per_s == pytest.approx(6)


def test_poisson_arrivals_at_one_server_wait_as_queueing_theory_says():
    load = replace(LOAD, rate=50, poisson=True, duration=120)
    figures = virtually(step(one_at_a_time(0.01), load))
    # M/D/1 at half load: half a service time in the queue.
    assert figures.latency_ms.mean == pytest.approx(15, rel=0.05)
    assert figures.offered_per_s == pytest.approx(50, rel=0.02)
    even = virtually(step(one_at_a_time(0.01), replace(load, poisson=False, duration=10)))
    assert even.latency_ms.max == pytest.approx(10)


def test_a_backlog_counts_in_the_latency_and_not_in_the_rate():
    figures = virtually(step(one_at_a_time(0.1), replace(LOAD, rate=20, warm_up=0, duration=10)))
    assert (figures.offered_per_s, figures.decisions_per_s) == pytest.approx((20, 10), abs=0.11)
    assert figures.latency_ms.max == pytest.approx(10_050)
    assert "Answers fell behind" in step_cautions(figures)[0]


def test_a_generator_that_stalls_counts_from_the_planned_time_and_says_so():
    calls = iter(range(10**6))

    async def send(request):
        if next(calls) == 100:
            asyncio.get_running_loop().now += 2
        return REPLY

    figures = virtually(step(send, replace(LOAD, rate=100, warm_up=0, duration=10)))
    assert (figures.requests, figures.latency_ms.p90) == (
        1000,
        pytest.approx(1000, abs=20),
    )
    assert "The generator is the limit" in step_cautions(figures)[0]


@pytest.mark.parametrize("rate", [None, 200])
def test_each_game_keeps_its_order_through_refusals(rate):
    answered, in_flight, calls = {}, set(), iter(range(10**6))

    async def send(request):
        assert request.run_id not in in_flight
        if next(calls) % 3 == 0:
            raise Overloaded("full", 0.01)
        in_flight.add(request.run_id)
        await asyncio.sleep(0.05)
        in_flight.remove(request.run_id)
        answered.setdefault(request.run_id, []).append(request.state)
        return REPLY

    figures = virtually(step(send, replace(LOAD, rate=rate, duration=5)))
    assert figures.error_rate == pytest.approx(1 / 3, abs=0.01)
    assert list(figures.errors) == ["RESOURCE_EXHAUSTED"]
    assert max(map(len, answered.values())) == 25
    for run_id, states in answered.items():
        assert states == [request.state for request in GAMES._game(run_id)][: len(states)]
