"""`tallgrass train`, on the example game."""

import json
import subprocess
from contextlib import closing

import psutil
import pytest

from tallgrass import Choice, Client, InputError, Request
from tallgrass_server.distil.games import Games, cost_of, runs_in
from tallgrass_server.distil.history import History, Result, Round
from tallgrass_server.distil.teacher import BudgetSpent, RecordedTeacher, spent_in
from tests.support.priced import priced_server
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    ROOT,
    assert_refused,
    invoke,
    needs_triton,
    running,
    tallgrass,
    wait_until,
)
from tests.support.runs import read_json

ENTRY_POINTS = """
[tallgrass.games]
ferry = ferry.game:Ferry
[tallgrass.players]
thrifty = ferry.player:Thrifty
"""


@pytest.fixture(scope="module")
def with_ferry(tmp_path_factory):
    """An environment in which the example game is installed."""
    (installed := tmp_path_factory.mktemp("site") / "ferry-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: ferry\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(ENTRY_POINTS)
    return ENVIRONMENT | {"PYTHONPATH": f"{installed.parent}:{ROOT / 'examples/own-game'}"}


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    with priced_server(tmp_path_factory.mktemp("priced")) as server:
        yield server


@needs_triton
def test_a_student_trained_through_a_kill_beats_random_on_new_seeds(with_ferry, tmp_path):
    out = tmp_path / "out"
    train = ["train", "ferry --games 40", "--teacher=thrifty", "--by=coins", f"--out={out}"]
    train += ["--rounds=2", "--steps=60", "--variations=1"]
    first_result = "games/round-1/*/*/summary.json"
    with subprocess.Popen([COMMAND, *train], stderr=subprocess.DEVNULL, env=with_ferry) as process:
        wait_until(lambda: process.poll() or any(out.glob(first_result)), 240)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    wait_until(lambda: not running(children))

    resumed = tallgrass(*train, "--json", env=with_ferry)
    assert resumed.returncode == 0, resumed.stderr
    assert "The teacher plays" not in resumed.stderr
    assert "Round 1 of 2: training" not in resumed.stderr
    found = json.loads(resumed.stdout)
    first, second = found["rounds"]
    assert [one["results"][0]["games"] for one in (first, second)] == [40, 40]
    assert (second["figures"]["from"], second["figures"]["pace"]) == ("round-1", 0.5)
    assert second["figures"]["questions"] > 1.5 * first["figures"]["questions"]
    seeds = [
        {run.details.seed for run in runs_in(out / "games" / name)}
        for name in ("teacher", "round-1", "round-2")
    ]
    assert len(set.union(*seeds)) == 120
    best, weights = out / f"round-{found['best']}", "model.safetensors"
    assert (out / "best" / weights).read_bytes() == (best / weights).read_bytes()
    card = (out / "best/README.md").read_text()
    assert f"{found['best']} (best)" in card
    assert "of 40, coins" in card

    def wins(player):
        flags = ["--games=60", f"--out={tmp_path / 'runs'}", "--json"]
        played = tallgrass("play", "ferry", player, *flags, env=with_ferry)
        return sum(run["outcome"] == "won" for run in json.loads(played.stdout)["runs"])

    assert wins(f"--model={found['model']}") > wins("--scorer=random") + 15
    assert invoke(*train).stdout.splitlines()[-1].startswith("To host the best: tallgrass serve")
    assert_refused(invoke(*train, "--seed=1"), "other settings (--seed)")


def test_at_the_time_limit_it_stops_its_games_and_says_how_to_go_on(with_ferry, tmp_path):
    train = ["train", "ferry --games 100000", "--teacher=thrifty", f"--out={tmp_path}"]
    stopped = tallgrass(*train, "--time=3s", env=with_ferry)
    assert stopped.returncode == 1
    assert "the time is up, and no model has been measured yet" in stopped.stderr
    assert all(run.summary for run in runs_in(tmp_path))


def test_a_hosted_teacher_plays_no_further_than_its_budget(with_ferry, priced, tmp_path):
    train = ["train", "ferry --games 100000", f"--teacher={priced.address}", f"--out={tmp_path}"]
    stopped = tallgrass(*train, "--budget=0.02", env=with_ferry)
    assert stopped.returncode == 1
    assert "budget is spent" in stopped.stderr
    *earlier, _ = costs = [
        x.cost.usd for run in runs_in(tmp_path) for x in run.decisions() if x.cost
    ]
    assert sum(earlier) - max(costs) < 0.02 <= cost_of(runs_in(tmp_path))
    assert priced.address not in json.dumps(read_json(tmp_path / "rounds.json"))


def test_an_answer_is_paid_for_once_and_none_is_bought_over_the_budget(priced, tmp_path):
    first, second = (Request(n, {"action": Choice(["a", "b"])}, model="sprout") for n in "12")
    with Client(priced.address) as client:
        with closing(RecordedTeacher(client, tmp_path, 1e-9)) as teacher:
            reply = teacher.score(first)
        assert spent_in(tmp_path) == reply.cost.usd > 0
        with closing(RecordedTeacher(client, tmp_path, 1e-9)) as teacher:
            kept = teacher.score(first).choices["action"]
            assert kept.probabilities == reply.choices["action"].probabilities
            with pytest.raises(BudgetSpent):
                teacher.score(second)
    assert spent_in(tmp_path) == reply.cost.usd


def test_the_best_round_is_the_one_that_played_best_whatever_its_agreement(tmp_path):
    def best(*rounds):
        results = ([Result("", 10, won, "n", mean) for won, mean in one] for one in rounds)
        made = [Round(number, 0, {}, one) for number, one in enumerate(results, 1)]
        return History(tmp_path, {}, made).best.number

    assert best([(5, 1), (0, 0)], [(4, 9), (9, 9)], []) == 1
    assert best([(0, 8), (0, 0)], [(0, 7), (9, 9)]) == 1
    assert best([(9, 16), (6, None)], [(9, 16), (7, None)], [(9, 16), (5, None)]) == 2
    assert best([(3, None)], [(3, None)]) == 2


def test_a_card_gets_no_path_or_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.gbc").touch()
    games = Games.parse("gold --rom gold.gbc --sym=/my/own --server ws://a --until badges=1", 1)
    assert games.shown == "gold --rom … … --server … --until badges=1"


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("", "must start with a game"),
        ("ferry 'a", "No closing quotation"),
        ("ferry --games x", "invalid int"),
        ("ferry --games", "expected one argument"),
        ("ferry --games=0", "1 or more"),
        ("ferry --seed=3", "cannot have --seed"),
    ],
)
def test_a_game_that_cannot_be_read_is_refused(text, phrase):
    with pytest.raises(InputError, match=phrase):
        Games.parse(text, 1)


def test_bad_input_is_refused_before_any_game_and_leaves_no_folder(tmp_path):
    def train(*flags, out=tmp_path / "out"):
        return invoke("train", *flags, "--teacher=random", f"--out={out}")

    assert_refused(train("chess"), "no game 'chess' is installed")
    assert_refused(train("gold", "--teacher-plays=showdown"), "which the student never plays")
    assert_refused(train("gold", "--vary=gold"), "as in gold=8")
    assert_refused(train("gold", "--pace=2"), "--pace must be")
    assert not list(tmp_path.iterdir())
    (tmp_path / "mine").touch()
    assert_refused(train("gold", out=tmp_path), "is there already")
