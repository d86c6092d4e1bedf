"""The figures are checked on a clock that only pretends to pass, against known delays."""

import asyncio
import json
import math
import selectors
import signal
import subprocess
import time
from dataclasses import replace

import pytest

from tallgrass import Overloaded, Reply, Timing, Usage
from tallgrass._loadtest.driver import Driver, Load
from tallgrass._loadtest.figures import cost_figures, step_figures, warnings
from tallgrass._loadtest.sweep import sweep
from tallgrass._loadtest.workloads import Synthetic
from tests.support.battles import play_showdown
from tests.support.processes import COMMAND, ENVIRONMENT, assert_refused, free_port, tallgrass
from tests.support.system_one import even_reply, other_server

LOAD = Load(None, poisson=False, clients=4, think=0, warm_up=1, duration=100, requests=None)
GAMES = Synthetic(8, 2, 0.5, 25, "")
REPLY = Reply("m", {}, Usage(100, 200, 50), Timing(0, 10, 30))


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        class Skipping(selectors.DefaultSelector):
            def select(_, timeout=None):
                self.now += timeout
                return []

        self.now = 0.0
        super().__init__(Skipping())

    def time(self):
        return self.now


def virtually(work):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(work)


async def step(send, load, target_ms=None):
    driver = Driver(send, GAMES.games(), load)
    await driver.run()
    return step_figures(driver.samples, load, target_ms, driver.now(), cpu=0)


def after(seconds):
    return lambda request: asyncio.sleep(seconds, REPLY)


def one_at_a_time(seconds):
    lock = asyncio.Lock()

    async def send(request):
        async with lock:
            return await asyncio.sleep(seconds, REPLY)

    return send


def test_a_closed_loop_against_a_fixed_delay():
    figures = virtually(step(after(0.04), LOAD))
    assert list(figures["latency_ms"].values()) == pytest.approx([40] * 5)
    rates = ("decisions_per_s", "goodput_per_s", "billed_tokens_per_s", "computed_tokens_per_s")
    assert [figures[name] for name in rates] == pytest.approx([100, 100, 10_000, 5_000], rel=1e-3)
    assert (figures["cache_hit_rate"], figures["errors"], warnings(figures)) == (0.75, {}, [])
    assert (figures["queue_ms"]["p50"], figures["compute_ms"]["p99"]) == (10, 30)
    assert list(cost_figures(figures, 3.6, 25).values()) == pytest.approx(
        [3.6, 0.00025, 0.1], rel=1e-3
    )


def test_think_time_and_a_limit_on_the_count():
    figures = virtually(step(after(0.1), replace(LOAD, clients=20, think=0.9)))
    assert figures["decisions_per_s"] == pytest.approx(20, rel=0.02)
    counted = virtually(step(after(0.1), replace(LOAD, warm_up=0.95, duration=None, requests=40)))
    assert (counted["requests"], counted["seconds"]) == (40, pytest.approx(1.05))


def test_percentiles_and_goodput_of_a_known_spread():
    delays = iter([ms / 1000 for ms in range(1, 101)] * 10)
    load = replace(LOAD, rate=10, warm_up=0)
    figures = virtually(step(lambda _: asyncio.sleep(next(delays), REPLY), load, target_ms=60.5))
    assert list(figures["latency_ms"].values()) == pytest.approx([50, 90, 99, 50.5, 100])
    assert figures["goodput_per_s"] == pytest.approx(6)


def test_poisson_arrivals_at_one_server_wait_as_queueing_theory_says():
    load = replace(LOAD, rate=50, poisson=True, duration=300)
    figures = virtually(step(one_at_a_time(0.01), load))
    # M/D/1 at half load: half a service time in the queue.
    assert figures["latency_ms"]["mean"] == pytest.approx(15, rel=0.05)
    assert figures["offered_per_s"] == pytest.approx(50, rel=0.02)
    even = virtually(step(one_at_a_time(0.01), replace(load, poisson=False, duration=10)))
    assert even["latency_ms"]["max"] == pytest.approx(10)


def test_a_backlog_counts_in_the_latency_and_not_in_the_rate():
    figures = virtually(step(one_at_a_time(0.1), replace(LOAD, rate=20, warm_up=0, duration=10)))
    assert (figures["offered_per_s"], figures["decisions_per_s"]) == pytest.approx(
        (20, 10), abs=0.11
    )
    assert figures["latency_ms"]["max"] == pytest.approx(10_050)


def test_a_generator_that_stalls_counts_from_the_planned_time_and_says_so():
    calls = iter(range(10**6))

    async def send(request):
        if next(calls) == 100:
            asyncio.get_running_loop().now += 2
        return REPLY

    figures = virtually(step(send, replace(LOAD, rate=100, warm_up=0, duration=10)))
    assert (figures["requests"], figures["latency_ms"]["p90"]) == (
        1000,
        pytest.approx(1000, abs=20),
    )
    assert "The generator is the limit" in warnings(figures)[0]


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
    assert figures["error_rate"] == pytest.approx(1 / 3, abs=0.01)
    assert list(figures["errors"]) == ["RESOURCE_EXHAUSTED"]
    assert max(map(len, answered.values())) == 25
    for run_id, states in answered.items():
        assert states == [request.state for request in GAMES._game(run_id)][: len(states)]


def test_the_sweep_finds_the_rate_and_the_games_that_a_known_server_carries():
    def swept(seconds, target_ms):
        base = replace(LOAD, clients=16, think=1, duration=30)
        return virtually(sweep(lambda load: step(one_at_a_time(seconds), load), base, target_ms))

    best, games = swept(0.02, 300)
    assert 50 / 1.08 <= best["load"]["rate"] <= 50.5
    assert 45 <= games["load"]["clients"] <= 58
    assert games["latency_ms"]["p99"] <= 300
    assert swept(0.5, 300) == (None, None)


def loadtest(scorer, *arguments, status=0):
    result = tallgrass("loadtest", "--scorer", scorer, "--json", "--warm-up=0", *arguments)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def test_the_command_against_a_real_server_whose_delay_is_known(tmp_path):
    served = []

    def respond(path, headers, body):
        if body is None:
            return 404, b""
        started = time.monotonic()
        time.sleep(0.05)
        served.append(time.monotonic() - started)
        reply = even_reply(body) | {"model": "<script>other"}
        return (500, {"error": "<b>oops"}) if len(served) % 10 == 0 else (200, reply)

    with other_server(respond) as address:
        first = loadtest(address, "--requests=60", "--clients=3")
        limits = ["--max-p99-ms=49", "--min-goodput=1000", "--max-errors=0.05"]
        (tmp_path / "first.json").write_text(json.dumps(first), "utf-16")
        page = ["--compare", tmp_path / "first.json", "--html", tmp_path / "page.html"]
        second = tallgrass(
            "loadtest",
            "--scorer",
            address,
            "--rate=40",
            "--requests=20",
            "--warm-up=0",
            *limits,
            *page,
        )
    result = first["result"]
    assert (result["requests"], result["errors"], result["cache_hit_rate"]) == (
        60,
        {"INTERNAL": 6},
        None,
    )
    assert result["latency_ms"]["p50"] >= 50
    assert result["decisions_per_s"] <= 3 / 0.05
    assert result["decisions_per_s"] * result["seconds"] == pytest.approx(54)
    assert result["billed_tokens_per_s"] == pytest.approx(100 * result["decisions_per_s"])
    assert second.returncode == 1
    assert all(phrase in second.stderr for phrase in ("over 49", "under 1000", "over 5.00%"))
    assert all(phrase in second.stdout for phrase in ("before", "after", "different loads"))
    html = (tmp_path / "page.html").read_text("utf-8")
    assert html.count("<svg") == 3
    assert not [text for text in ("<script", "<b>", " src=", " href=", "url(") if text in html]
    again = tallgrass("loadtest", *["--compare", tmp_path / "first.json"] * 2)
    assert (again.returncode, "+0.0%" in again.stdout) == (0, True)


def test_ctrl_c_ends_a_test_with_what_it_has_measured():
    with other_server(lambda path, headers, body: (200, even_reply(body))) as address:
        command = [COMMAND, "loadtest", "--scorer", address, "--model=m", "--json", "--warm-up=0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--duration=999"], env=ENVIRONMENT, **pipes) as test:
            next(line for line in test.stderr if "answers/s" in line)
            test.send_signal(signal.SIGINT)
            output, errors = test.communicate()
    printed = json.loads(output)
    assert (test.returncode, printed["stopped"], "Traceback" in errors) == (130, True, False)
    assert printed["result"]["answered"] > 0
    assert printed["result"]["seconds"] < 999


def test_a_synthetic_state_has_the_size_and_the_shared_prefix_that_were_asked_for(server):
    def tokens(*arguments):
        result = loadtest(server.address, "--requests=25", "--clients=1", *arguments)["result"]
        per_request = (
            result[f"{kind}_tokens_per_s"] / result["decisions_per_s"]
            for kind in ("billed", "computed")
        )
        return tuple(per_request)

    rest, _ = tokens("--state-tokens=1")
    billed, computed = tokens("--state-tokens=1000", "--shared-prefix=0.6")
    assert billed - rest == pytest.approx(1000, rel=0.1)
    assert (billed - computed) / (billed - rest) == pytest.approx(0.6, abs=0.07)


def test_a_trace_meets_the_cache_as_real_play_did_in_every_pass_and_every_test(server, tmp_path):
    arguments = [
        "--scorer",
        server.address,
        "--games=2",
        "--seed=77",
        "--max-decisions=8",
        "--votes=1",
    ]
    runs = play_showdown(tmp_path, *arguments)["runs"]
    real = 1 - sum(r["computed_tokens"] for r in runs) / sum(r["prompt_tokens"] for r in runs)
    assert 0.2 < real < 0.8
    for clients in (1, 6):
        test = loadtest(
            server.address, "--trace", tmp_path, "--requests=48", f"--clients={clients}"
        )
        assert math.isclose(test["result"]["cache_hit_rate"], real, abs_tol=0.05)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--scorer=random"], "local player"),
        (["--rate=5", "--sweep"], "leave --rate out"),
        (["--rate=5", "--think=1"], "closed loop"),
        (["--duration=inf"], "finite"),
        (["--trace=."], "holds no run"),
        (["--trace=.", "--options=3"], "synthetic"),
        (["--html=absent/page.html"], "cannot write"),
        (["--compare=wrong.json"], "is no result"),
    ],
)
def test_bad_arguments_are_named_before_a_scorer_starts(tmp_path, arguments, phrase):
    (tmp_path / "wrong.json").write_text('{"format_version": 1}')
    assert_refused(tallgrass("loadtest", *arguments, cwd=tmp_path), phrase)


def test_what_would_fail_every_request_is_named_at_once(server):
    assert_refused(tallgrass("loadtest", "--scorer", server.address, "--model=x"), "unknown model")
    absent = tallgrass("loadtest", "--scorer", f"grpc://127.0.0.1:{free_port()}")
    assert_refused(absent, "no scorer at", status=1)
