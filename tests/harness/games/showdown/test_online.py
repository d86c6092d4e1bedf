"""Against people, on a real server on this machine."""

import json
import shlex
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tallgrass_harness.games.showdown.factory import ShowdownFactory
from tallgrass_harness.games.showdown.online.account import Account
from tallgrass_harness.games.showdown.online.connection import Connection
from tallgrass_harness.games.showdown.switches import Switches
from tallgrass_harness.players.random import RandomPlayer
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    assert_refused,
    free_port,
    invoke,
    wait_until,
)
from tests.support.proxy import Proxy
from tests.support.runs import play, read_json, read_lines
from tests.support.showdown_server import PASSWORD, Person, showdown_server

FORMAT = "gen8randombattle"


@pytest.fixture(scope="module")
def showdown(tmp_path_factory):
    with showdown_server(tmp_path_factory.mktemp("showdown")) as started:
        yield started


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def person(showdown, stack):
    return lambda name: stack.enter_context(closing(Person(showdown, name)))


@pytest.fixture
def start(showdown, stack, tmp_path):
    """Starts the command as this user."""

    def started(user, *arguments, port=showdown.port, password=None):
        process = subprocess.Popen(
            [COMMAND, *flags_of(showdown, user, port, tmp_path), *arguments],
            env=environment_with(password),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    return started


@pytest.fixture
def run_here(showdown, shared_simulator, tmp_path):
    """Runs the command as this user, in this process."""

    def run_here(user, *arguments, port=showdown.port, password=None):
        flags = flags_of(showdown, user, port, tmp_path)
        return invoke(*flags, *arguments, env=environment_with(password))

    return run_here


def flags_of(showdown, user, port, folder):
    server = [f"--server=127.0.0.1:{port}", f"--login-server={showdown.login_url}"]
    player = ["--scorer=reference", "--votes=1", f"--user={user}"]
    return ["play", "showdown", *server, *player, "--json", f"--out={folder / user}"]


def environment_with(password):
    return ENVIRONMENT | ({"TALLGRASS_SHOWDOWN_PASSWORD": password} if password else {})


def ended(process):
    output, errors = process.communicate(timeout=120)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def runs_of(*processes):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(ended, processes))
    assert [result.returncode for result in results] == [0] * len(results), results
    return [json.loads(result.stdout)["runs"] for result in results]


def test_one_challenges_with_a_password_and_another_accepts(start, person, tmp_path):
    host = start("Host", "--mode=accept", "--games=2")
    wait_until(lambda watcher=person("Watcher"): watcher.online("host"))  # noqa: B008
    guest = start("Red", "--mode=challenge", "--opponent=host", "--games=2", password=PASSWORD)
    hosted, visited = runs_of(host, guest)
    for ours, theirs in zip(hosted, visited, strict=True):
        assert {ours["outcome"], theirs["outcome"]} == {"won", "lost"}
        assert (ours["score"] + theirs["score"], ours["faults"], theirs["faults"]) == (12, [], [])
    run = read_json(tmp_path / "Red" / visited[0]["run_id"] / "run.json")
    assert (run["opponent"], run["format"]) == ("Host", f"{FORMAT}@@@Dynamax Clause")
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and PASSWORD in f.read_text("utf-8")]
    assert "against people on ws://127.0.0.1" in invoke("report", tmp_path / "Red").stdout


def test_two_meet_on_the_ladder_where_dynamax_is_on(start, tmp_path):
    [one], [other] = runs_of(start("Up", "--mode=ladder"), start("Down", "--mode=ladder"))
    assert {one["outcome"], other["outcome"]} == {"won", "lost"}
    assert "Dynamax, then use" in (tmp_path / "Up" / one["run_id"] / "decisions.jsonl").read_text(
        "utf-8"
    )


def test_only_the_named_user_and_the_format_are_accepted_and_a_hidden_room_is_followed(
    start, person, tmp_path
):
    picky, friend, stranger = (
        start("Picky", "--mode=accept", "--opponent=Friend"),
        person("Friend"),
        person("Stranger"),
    )
    wait_until(lambda: friend.online("picky"))
    for who, format_name in ((stranger, FORMAT), (friend, "gen7randombattle")):
        who.say(f"/challenge picky, {format_name}")
        who.until("rejected the challenge")
    friend.say(f"/challenge picky, {FORMAT}")
    friend.until("|turn|1")
    friend.play(until="|turn|3")
    friend.say("/hideroom", friend.room)
    friend.until("made this room hidden")
    friend.say("/choose default", friend.room)
    friend.play(until="|turn|5")
    friend.say("/forfeit", friend.room)
    [[run]] = runs_of(picky)
    assert (run["outcome"], run["reason"], run["faults"]) == ("won", "Friend forfeited", [])
    assert not [
        f for f in tmp_path.rglob("*.*") if f.is_file() and "room hidden" in f.read_text("utf-8")
    ]


def test_an_opponent_who_does_nothing_loses_by_inactivity(start, person):
    waiting, idle = start("Patient", "--mode=accept"), person("Idle")
    wait_until(lambda: idle.online("patient"))
    idle.say(f"/challenge patient, {FORMAT}@@@Timer Starting=10,Timer Grace=5")
    [[run]] = runs_of(waiting)
    assert (run["outcome"], run["reason"]) == ("won", "Idle lost due to inactivity")
    assert (run["decisions"], run["score"]) == (1, 6)


def test_a_scorer_that_is_too_slow_does_not_lose_on_time(showdown, person, stack, tmp_path):
    released = threading.Event()
    stack.callback(released.set)

    class Slow(RandomPlayer):
        def score(self, request):
            if request.state["turn"] == 1:
                released.wait()
            return super().score(request)

    account, rival = Account(showdown.url, "Slow", showdown.login_url), person("Quick")
    showdown_factory = stack.enter_context(ShowdownFactory(threading.Event()))
    showdown_factory.lobby(account)
    rival.say(f"/challenge slow, {FORMAT}@@@Timer Starting=10,Timer Grace=5")
    game = showdown_factory.against_person(account, "accept", None, FORMAT, Switches())
    playing = stack.enter_context(ThreadPoolExecutor()).submit(rival.play)
    _, lines, summary = play(tmp_path, game, Slow(0))
    assert (lines[0]["rule"], lines[-1]["rule"]) == ("timer", None)
    assert (summary["outcome"] in ("won", "lost"), summary["reason"]) == (True, None)
    assert "inactivity" not in playing.result()


def test_a_dropped_connection_is_made_again_and_the_battle_goes_on(
    showdown, start, person, stack, tmp_path
):
    proxy = stack.enter_context(closing(Proxy(showdown.port)))
    shaky, rival = start("Shaky", "--mode=accept", port=proxy.port), person("Steady")
    wait_until(lambda: rival.online("shaky"))
    rival.say(f"/challenge shaky, {FORMAT}")
    for turn in (2, 4):
        rival.play(until=f"|turn|{turn}")
        proxy.cut()
    ending = rival.play()
    [[run]] = runs_of(shaky)
    assert run["outcome"] == ("won" if "|win|Shaky" in ending else "lost")
    assert (run["reason"], run["faults"]) == (None, ["reconnected"] * 2)
    log = (tmp_path / "Shaky" / run["run_id"] / "battle.log").read_text("utf-8").splitlines()
    assert [log.count(f"|turn|{turn}") for turn in range(1, 6)] == [1] * 5


def test_battles_that_were_not_begun_are_found_as_planned_and_no_password_is_stored(
    run_here, showdown, person, tmp_path
):
    flags = ["--mode=challenge", "--opponent=Later", "--batch-budget=0", "--max-decisions=1"]
    assert not run_here("Planner", *flags, password=PASSWORD).returncode
    [plan] = tmp_path.glob("Planner/.plan-*/plan.json")
    assert PASSWORD not in plan.read_text("utf-8")
    again = ["resume", tmp_path, "--batch-budget=1", f"--login-server={showdown.login_url}"]
    refused = invoke(*again, env=environment_with(PASSWORD))
    assert_refused(refused, "would get your Showdown login")
    rival = person("Later")

    def accept():
        rival.until("/challenge")
        rival.say("/accept planner")
        rival.play()

    # After a move such as U-turn, the one decision ends no turn. So the rival plays until closed.
    with ThreadPoolExecutor() as pool, closing(rival):
        pool.submit(accept)
        result = invoke(
            *again, refused.stderr.split()[-1], "--json", env=environment_with(PASSWORD)
        )
    assert result.returncode == 0, result.stderr
    [run] = json.loads(result.stdout)["runs"]
    details = read_json(tmp_path / "Planner" / run["run_id"] / "run.json")
    assert (details["opponent"], details["user"], run["decisions"]) == ("Later", "Planner", 1)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_battle_on_a_server_is_resumed_there(
    start, person, shared_simulator, tmp_path, ending
):
    name = f"Back{ending.value}"
    password = PASSWORD if ending == signal.SIGINT else None
    stopped = start(name, "--mode=accept", password=password)
    rival = person(f"Rival{ending.value}")
    wait_until(lambda: rival.online(name))
    rival.say(f"/challenge {name}, {FORMAT}")
    rival.play(until="|turn|4")
    stopped.send_signal(ending)
    errors = ended(stopped).stderr
    if ending == signal.SIGINT:
        again = shlex.split(errors.partition("To go on: ")[2])[1:]
    else:
        again = ["resume", tmp_path / name]
        rival.say("/hideroom", rival.room)
        rival.until("made this room hidden")
        rival.say("/choose default", rival.room)
    with ThreadPoolExecutor() as pool:
        pool.submit(rival.play)
        result = invoke(*again, "--json", env=environment_with(password))
    [run] = json.loads(result.stdout)["runs"]
    assert (run["outcome"] in ("won", "lost"), run["reason"], run["resumes"]) == (True, None, 1)
    numbers = [
        line["n"] for line in read_lines(tmp_path / name / run["run_id"] / "decisions.jsonl")
    ]
    assert numbers == list(range(1, run["decisions"] + 1))


def test_a_wrong_password_is_one_line_that_does_not_hold_it(run_here):
    result = run_here("Red", "--mode=ladder", password="hunter2")
    assert_refused(result, "Wrong password", "TALLGRASS_SHOWDOWN_PASSWORD")
    assert "hunter2" not in result.stderr


def test_a_name_in_use_an_absent_opponent_and_a_rejection_are_each_named(run_here, person):
    def reject():
        busy.until(f"/challenge {FORMAT}")
        busy.say("/reject suitor")

    busy = person("Busy")
    assert_refused(run_here("Busy", "--mode=ladder"), "refused the name Busy")
    absent = run_here("Lonely", "--mode=challenge", "--opponent=Nobody")
    assert_refused(absent, "not found", status=1)
    threading.Thread(target=reject, daemon=True).start()
    rejected = run_here("Suitor", "--mode=challenge", "--opponent=Busy")
    assert_refused(rejected, "Busy rejected the challenge", status=1)


def test_a_server_that_is_not_there_is_named(run_here):
    assert_refused(run_here("Red", "--mode=ladder", port=free_port()), "cannot log in", status=1)


def test_a_login_on_this_machine_goes_through_no_proxy(showdown, stack, monkeypatch):
    for name in ("http_proxy", "https_proxy", "ws_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TALLGRASS_SHOWDOWN_PASSWORD", PASSWORD)
    account = Account(showdown.url, "Direct", showdown.login_url)
    stack.enter_context(closing(Connection(account, threading.Event())))
    assert stack.enter_context(closing(Person(showdown, "Onlooker"))).online("direct")
