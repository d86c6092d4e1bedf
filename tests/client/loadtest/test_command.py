"""`tallgrass loadtest` against real servers."""

import json
import math
import random
import signal
import subprocess
import time

import pytest

from tallgrass.loadtest.workloads import random_words
from tallgrass_harness import Decision, Option, Outcome, play
from tests.support.processes import COMMAND, ENVIRONMENT, assert_refused, free_port, invoke
from tests.support.system_one import even_reply, other_server


def loadtest(scorer, *arguments, status=0):
    result = invoke("loadtest", "--scorer", scorer, "--json", "--warm-up=0", *arguments)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def test_the_command_against_a_real_server_whose_delay_is_known(tmp_path):
    served = []

    def respond(path, headers, body):
        if body is None:
            return 404, b""
        started = time.monotonic()
        time.sleep(0.02)
        served.append(time.monotonic() - started)
        reply = even_reply(body) | {"model": "<script>other"}
        return (500, {"error": "<b>oops"}) if len(served) % 10 == 0 else (200, reply)

    with other_server(respond) as address:
        first = loadtest(address, "--requests=60", "--clients=3")
        limits = ["--max-p99-ms=19", "--min-goodput=1000", "--max-errors=0.05"]
        (tmp_path / "first.json").write_text(json.dumps(first), "utf-16")
        page = ["--compare", tmp_path / "first.json", "--html", tmp_path / "page.html"]
        second = invoke(
            "loadtest",
            "--scorer",
            address,
            "--rate=80",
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
    assert result["latency_ms"]["p50"] >= 20
    assert result["decisions_per_s"] <= 3 / 0.02
    assert result["answered"] == 54
    assert result["billed_tokens_per_s"] == pytest.approx(100 * result["decisions_per_s"])
    assert second.returncode == 1
    assert all(phrase in second.stderr for phrase in ("over 19", "under 1000", "over 5.00%"))
    assert all(phrase in second.stdout for phrase in ("before", "after", "different loads"))
    html = (tmp_path / "page.html").read_text("utf-8")
    assert html.count("<svg") == 3
    assert not [text for text in ("<script", "<b>", " src=", " href=", "url(") if text in html]
    again = invoke("loadtest", *["--compare", tmp_path / "first.json"] * 2)
    assert (again.returncode, "+0.0%" in again.stdout) == (0, True)


def test_a_sweep_is_printed_drawn_and_read_back(tmp_path):
    def respond(path, headers, body):
        time.sleep(0.01)
        return 200, even_reply(body)

    flags = ["--sweep", "--model=m", "--clients=2", "--requests=4", "--think=0.01"]
    with other_server(respond) as address:
        test = loadtest(address, *flags, "--target-ms=60000", "--gpu-hour-price=2")
    assert test["result"]["passed"]
    assert test["capacity"]["rate"] == test["result"]["offered_per_s"]
    (stored := tmp_path / "sweep.json").write_text(json.dumps(test))
    twice = ["loadtest", "--compare", stored, "--compare", stored]
    assert json.loads(invoke(*twice, "--json").stdout) == test
    text = invoke(*twice, "--html", tmp_path / "page.html").stdout
    page = (tmp_path / "page.html").read_text("utf-8")
    for phrase in ("It carries", "$ a game", "2 clients in a closed loop"):
        assert phrase in text
        assert phrase in page
    assert "Latency by load" in page


def test_ctrl_c_ends_a_test_with_what_it_has_measured(tmp_path):
    with other_server(lambda path, headers, body: (200, even_reply(body))) as address:
        command = [COMMAND, "loadtest", "--scorer", address, "--model=m", "--json", "--warm-up=0"]
        command += ["--csv", tmp_path / "all.csv"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--duration=999"], env=ENVIRONMENT, **pipes) as test:
            next(line for line in test.stderr if "answers/s" in line)
            test.send_signal(signal.SIGINT)
            output, errors = test.communicate()
    printed = json.loads(output)
    assert (test.returncode, printed["stopped"], "Traceback" in errors) == (130, True, False)
    assert printed["result"]["answered"] > 0
    assert printed["result"]["seconds"] < 999
    assert (tmp_path / "all.csv").read_text().count(",OK,") >= printed["result"]["answered"]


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


class Diary:
    """A game whose state has a part that all games share, a part of its own, and a new part."""

    def __init__(self, seed):
        self.seed, self.day = seed, 0

    def next(self):
        if self.day == 8:
            return Outcome("finished")
        sources = {"rules": "all", "place": self.seed, "news": f"{self.seed} {self.day}"}
        facts = {name: " ".join(random_words(random.Random(s), 60)) for name, s in sources.items()}
        return Decision("day", facts, "Go on?", [Option("Yes", None, 1), Option("No", None, 0)])

    def act(self, option):
        self.day += 1


def test_a_trace_of_any_game_meets_the_cache_as_real_play_did_in_every_pass(server, tmp_path):
    runs = [play(Diary(seed), server.address, seed=seed, out=tmp_path).summary for seed in (1, 2)]
    real = 1 - sum(run.computed_tokens for run in runs) / sum(run.prompt_tokens for run in runs)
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
        (["--clients=1,x"], "whole numbers from 1 to 10000"),
        (["--clients=1,000"], "whole numbers"),
        (["--rate=5,"], "with commas between them"),
        (["--rate=nan"], "--rate takes numbers"),
        (["--rate=5", "--clients=1,2"], "one number"),
        (["--sweep", "--clients=1,2"], "one number"),
        (["--max-regression=0.1"], "name it with --compare"),
        (["--compare=a", "--compare=b", "--csv=c"], "needs a test to run"),
        (["--trace=wrong.json", "--csv=wrong.json"], "would be overwritten"),
        (["--csv=absent/all.csv"], "cannot write"),
        (["--trace=absent.jsonl"], "cannot read absent.jsonl"),
        (["--trace=.", "--trace=wrong.json"], "not both"),
        (["--duration=inf"], "is no time"),
        (["--target-ms=inf"], "finite"),
        (["--trace=."], "holds no run"),
        (["--trace=.", "--options=3"], "synthetic"),
        (["--html=absent/page.html"], "cannot write"),
        (["--compare=wrong.json"], "is no result"),
        (["--compare=later.json"], "upgrade Tallgrass"),
    ],
)
def test_bad_arguments_are_named_before_a_scorer_starts(tmp_path, monkeypatch, arguments, phrase):
    (tmp_path / "wrong.json").write_text('{"format_version": 1}')
    (tmp_path / "later.json").write_text('{"format_version": 2}')
    monkeypatch.chdir(tmp_path)
    assert_refused(invoke("loadtest", *arguments), phrase)


def test_what_would_fail_every_request_is_named_at_once(server):
    assert_refused(invoke("loadtest", "--scorer", server.address, "--model=x"), "unknown model")
    absent = invoke("loadtest", "--scorer", f"grpc://127.0.0.1:{free_port()}")
    assert_refused(absent, "no scorer at", status=1)
