"""A game and a scorer that is away."""

import json
import signal
import subprocess
from itertools import chain, repeat
from threading import Event

import psutil
import pytest

from tallgrass.protocol.errors import Unavailable, Unreached
from tallgrass.scorers.retry import Retrier
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    assert_refused,
    free_port,
    tallgrass,
    wait_until,
)
from tests.support.runs import sent_lines
from tests.support.system_one import even_reply, other_server


@pytest.fixture
def flaky():
    """A scorer that is away while `away(the number of the call)` holds."""

    def respond(path, headers, body):
        if body is None:
            return 404, b""
        respond.calls += 1
        return (
            (503, {"error": "restarting"})
            if respond.away(respond.calls)
            else (200, even_reply(body))
        )

    respond.calls = 0
    with other_server(respond) as respond.address:
        yield respond


def play(out, *arguments):
    return [COMMAND, "play", "showdown", "--json", f"--out={out}", *arguments]


def test_it_waits_says_so_once_and_goes_on(flaky, tmp_path):
    flaky.away = lambda call: 3 < call < 13
    result = tallgrass(*play(tmp_path, "--scorer", flaky.address)[1:])
    assert (result.returncode, len(sent_lines(tmp_path))) == (0, flaky.calls - 9)
    assert result.stderr.count("Waiting up to 600 s for the scorer: restarting") == 1
    assert result.stderr.count("The scorer is back") == 1


def test_after_the_set_time_it_stops_and_can_be_resumed(flaky, tmp_path):
    flaky.away = lambda call: call > 3
    result = tallgrass(*play(tmp_path, "--scorer", flaky.address, "--wait=0.5", "--games=2")[1:])
    [run] = json.loads(result.stdout)["runs"]
    assert (result.returncode, run["outcome"], run["decisions"]) == (1, "interrupted", 3)
    assert "gave up on the scorer after 0.5 s" in run["reason"]
    assert "tallgrass resume" in result.stderr
    flaky.away = lambda call: False
    resumed = json.loads(tallgrass("resume", tmp_path, "--json").stdout)["runs"]
    assert [run["outcome"] in ("won", "lost") for run in resumed] == [True, True]


def test_a_scorer_that_said_why_it_went_is_given_up_with_that_reason():
    errors = chain([Unavailable("it has spent its cap")], repeat(Unreached("check the address")))

    def call():
        raise next(errors)

    with pytest.raises(Unavailable, match=r"it has gone\. Before that, it has spent its cap$"):
        Retrier(0.2, Event(), is_embedded=False).call(call)


def test_ctrl_c_ends_the_wait(flaky, tmp_path):
    flaky.away = lambda call: call > 3
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": ENVIRONMENT}
    with subprocess.Popen(play(tmp_path, "--scorer", flaky.address), **pipes) as game:
        next(line for line in game.stderr if "Waiting" in line)
        game.send_signal(signal.SIGINT)
        [run] = json.loads(game.stdout.read())["runs"]
    assert (game.returncode, run["reason"]) == (130, "stopped by the user")


def test_a_scorer_that_was_never_there_is_waited_for_only_if_asked(tmp_path):
    command = play(tmp_path, "--scorer", f"grpc://127.0.0.1:{free_port()}")[1:]
    usual, asked = tallgrass(*command), tallgrass(*command, "--wait=0.5")
    assert_refused(usual, "no scorer at", status=1)
    assert ("Waiting" in usual.stderr, "Waiting" in asked.stderr) == (False, True)


def test_an_embedded_scorer_that_has_died_is_not_waited_for(models, tmp_path):
    command = play(tmp_path, f"--model={models['llama']}", "--games=9")
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE) as game:
        wait_until(lambda: any(log.stat().st_size for log in tmp_path.glob("*/decisions.jsonl")))
        next(p for p in psutil.Process(game.pid).children() if "serve" in p.cmdline()).kill()
        run = json.loads(game.stdout.read())["runs"][-1]
    assert (game.returncode, "embedded scorer has died" in run["reason"]) == (1, True)
