import json
import threading
from collections import Counter
from dataclasses import replace
from threading import Event

import pytest

from tallgrass import Choice, ChoiceAnswer, Client, InputError, Reply, Request, Unavailable
from tallgrass.runs.records import Settings
from tallgrass_harness.cli.results import finish
from tallgrass_harness.game import Decision, Option, SideQuestion
from tallgrass_harness.players.random import RandomPlayer
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runner.crashes import Crashed
from tallgrass_harness.runner.jobs import new_jobs
from tests.support.runs import CLIMB, Climb, play, read_json, read_lines


def batch(out, seeds, jobs=1, as_json=True, game=Climb, verbose=False):
    games = Batch(jobs, timeout=9, verbose=verbose)
    games.play(new_jobs(CLIMB, [game], seeds, "random", Settings(max_decisions=20), out))
    finish(games, as_json, out)


class Asking(Climb):
    """Its decisions with some fields changed."""

    def __init__(self, **changes):
        super().__init__(1)
        self._changes = changes

    def next(self):
        return replace(super().next(), **self._changes)


class Weighing(RandomPlayer):
    """A model whose liking for an option is a function of its label and its position."""

    def __init__(self, weight):
        super().__init__(0)
        self._weight = weight

    def score(self, request):
        answers = {}
        for name, question in request.questions.items():
            weights = {x: self._weight(x, place) for place, x in enumerate(question.options)}
            total = sum(weights.values())
            answers[name] = ChoiceAnswer({x: weight / total for x, weight in weights.items()})
        return Reply("", answers)


def test_a_run_folder_holds_the_whole_run(server, tmp_path):
    with Client(server.address) as client:
        settings = {"battle_model": "gemma-sliding", "max_decisions": 12}
        folder, lines, summary = play(tmp_path, scorer=client, **settings)
    run = read_json(folder / "run.json")
    assert (run["format_version"], run["run_id"], run["seed"], run["top"]) == (
        1,
        folder.name,
        1,
        1000,
    )
    assert list(run["versions"]) == ["tallgrass", "scorer", "climb"]
    assert [model["name"] for model in run["models"]] == ["llama", "gemma-sliding"]
    assert (
        " ".join(lines[0])
        == "n kind request answered_by model answers taken rule usage cost latency_ms result check"
    )
    assert [line["n"] for line in lines] == list(range(1, 13))
    assert all(line["taken"] == line["answers"]["action"]["choice"] for line in lines)
    asked = {(line["kind"], line["model"]) for line in lines}
    assert asked == {("overworld", "llama"), ("battle", "gemma-sliding")}
    assert (summary["format_version"], summary["outcome"], summary["decisions"]) == (1, "limit", 12)
    for count in ("billed_tokens", "computed_tokens"):
        assert summary[count] == sum(line["usage"][count] for line in lines) > 0
    assert summary["latency_ms"]["p99"] == max(line["latency_ms"] for line in lines)
    assert read_lines(folder / "rungs.jsonl")[-1] == {"n": 12, "by": int(lines[-1]["taken"][-1])}
    assert (folder / "saves/last").read_text() == str(summary["height"])


def test_a_model_is_not_paid_for_a_question_with_one_option(server, tmp_path):
    only, kept = [Option("climb 1", None, 1)], []
    alone, pair = (
        SideQuestion(Choice(places), kept.append) for places in (["here"], ["here", "there"])
    )
    with Client(server.address) as client:

        def line_of(**changes):
            out = tmp_path / str(len(list(tmp_path.iterdir())))
            return play(out, Asking(**changes), client, max_decisions=1)[1][0]

        forced = line_of(options=only, side_questions={"where": alone})
        assert (forced["taken"], forced["rule"], kept) == ("climb 1", None, ["here"])
        assert (forced["usage"]["prompt_tokens"], "cost" in forced) == (0, False)
        assert forced["answers"]["action"]["probabilities"] == {"climb 1": 1}
        billed = [
            line_of(side_questions=side_questions)["usage"]["billed_tokens"]
            for side_questions in ({}, {"where": alone}, {"where": pair})
        ]
        assert 0 < billed[0] == billed[1] < billed[2]


def test_buttons_go_to_the_log_and_not_to_the_scorer(tmp_path):
    options = [Option("climb 1", None, 1, "↑ A"), Option("climb 2", "far", 2)]
    [line] = play(tmp_path, Asking(options=options), max_decisions=1)[1]
    assert line["buttons"] == {"climb 1": "↑ A"}
    assert line["request"]["questions"]["action"]["criteria"] == {"climb 1": None, "climb 2": "far"}


def test_a_game_that_ends_by_itself_gives_its_own_outcome(tmp_path):
    _, lines, summary = play(tmp_path, Climb(1, top=10), max_decisions=500)
    assert summary["outcome"] == "finished"
    assert lines[-1]["result"]["height"] >= 10 > lines[-2]["result"]["height"]


def test_each_line_is_on_disk_before_the_next_decision_and_a_stop_keeps_them(tmp_path):
    stop, on_disk = Event(), []

    def report(line, standing):
        on_disk.append(len(read_lines(next(tmp_path.glob("*/decisions.jsonl")))))
        if line.n == 3:
            stop.set()

    _, _, summary = play(tmp_path, report=report, stop=stop)
    assert (on_disk, summary["outcome"], summary["decisions"]) == ([1, 2, 3], "interrupted", 3)


def test_a_scorer_that_goes_away_loses_nothing(tmp_path):
    class Leaving(RandomPlayer):
        def score(self, request):
            if request.state["height"] > 5:
                raise Unavailable("gone")
            return super().score(request)

    folder, lines, summary = play(tmp_path, scorer=Leaving(1))
    assert (summary["outcome"], summary["reason"]) == ("interrupted", "gone")
    assert summary["decisions"] == len(lines) > 0
    assert (folder / "saves/last").exists()


def test_game_i_has_seed_n_plus_i_at_any_number_of_jobs(tmp_path, capsys):
    def taken(jobs):
        batch(tmp_path, seeds=range(5, 8), jobs=jobs)
        runs = json.loads(capsys.readouterr().out)["runs"]
        assert [run["seed"] for run in runs] == [5, 6, 7]
        logs = (read_lines(tmp_path / run["run_id"] / "decisions.jsonl") for run in runs)
        return [tuple(line["taken"] for line in lines) for lines in logs]

    alone = taken(1)
    assert alone == taken(3)
    assert len(set(alone)) == 3


def test_progress_goes_to_standard_error_and_the_summary_to_standard_output(tmp_path, capsys):
    batch(tmp_path, seeds=[0], as_json=False, verbose=True)
    printed = capsys.readouterr()
    assert "1  height 0: Climb" in printed.err
    assert "limit after 20 decisions" in printed.out
    assert "a local player is no model" in printed.out


def test_a_batch_prints_no_line_for_a_decision_or_a_game_and_says_what_to_try_next(
    tmp_path, capsys
):
    batch(tmp_path, seeds=range(10), as_json=False)
    totals, _, suggestion, _ = capsys.readouterr().err.splitlines()
    assert totals.startswith("10 games: 10 limit; 200 decisions")
    assert suggestion.endswith(f"tallgrass watch {tmp_path}")


def test_an_unusable_out_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--out"):
        batch(tmp_path / "file/runs", seeds=[0])


def test_the_random_player_takes_every_option_equally_often():
    player, request = RandomPlayer(0), Request("", {"q": Choice(["a", "b", "c"])})
    counts = Counter(player.score(request).choices["q"].choice for _ in range(3000))
    assert [counts[name] for name in "abc"] == pytest.approx([1000] * 3, abs=80)


@pytest.mark.parametrize("count", range(1, 14))
def test_no_option_has_the_same_letter_in_two_ballots(count):
    options = [Option(str(number), "text", None) for number in range(count)]
    questions = Decision("battle", {}, "?", options, votes=3).request().questions
    assert list(questions) == ["action", "action 2", "action 3"][:count]
    for at_one_letter in zip(*(q.options for q in questions.values()), strict=True):
        assert len(set(at_one_letter)) == len(questions)
    assert all(q.options == questions["action"].options for q in questions.values())


@pytest.mark.parametrize(("votes", "taken"), [(1, "Climb 1"), (3, "Climb 2")])
def test_the_vote_cancels_a_liking_for_the_first_letter(tmp_path, votes, taken):
    def weight(label, place):
        return (2 if label == "Climb 2" else 1) * (10 if place == 0 else 1)

    _, [line], _ = play(tmp_path, Asking(votes=votes), Weighing(weight), max_decisions=1)
    assert (line["answers"]["action"]["choice"], line["taken"]) == ("Climb 1", taken)


def test_two_votes_beat_one_however_sure_that_is(tmp_path):
    def weight(label, place):
        return {"Climb 1": 1000 if place == 0 else 1, "Climb 2": 1, "Climb 3": 1.1}[label]

    _, [line], _ = play(tmp_path, Asking(votes=3), Weighing(weight), max_decisions=1)
    assert (line["votes"], line["taken"]) == ({"Climb 1": 1, "Climb 3": 2}, "Climb 3")


def test_a_game_gets_the_answer_to_its_side_question(tmp_path):
    kept = []
    game = Asking(side_questions={"plan": SideQuestion(Choice(["up", "down"]), kept.append)})
    _, lines, _ = play(tmp_path, game, max_decisions=9)
    assert kept == [line["answers"]["plan"]["choice"] for line in lines]
    assert set(kept) == {"up", "down"}


def test_a_game_that_cannot_wait_takes_the_first_option_by_a_logged_rule(tmp_path):
    released = threading.Event()

    class Slow(RandomPlayer):
        def score(self, request):
            released.wait()
            return super().score(request)

    _, lines, summary = play(tmp_path, Asking(overdue=lambda: True), Slow(0), max_decisions=2)
    released.set()
    assert [(x["taken"], x["rule"], x["answers"]) for x in lines] == [("Climb 1", "timer", {})] * 2
    assert summary["rule_decisions"] == 2


def test_a_game_that_crashes_costs_only_itself(tmp_path, capsys):
    class Falling(Climb):
        def act(self, option):
            raise ZeroDivisionError

    with pytest.raises(Crashed, match=r"seed 1 crashed: ZeroDivisionError; see .*crash\.log"):
        batch(tmp_path, range(3), game=lambda seed: Falling(seed) if seed == 1 else Climb(seed))
    runs = json.loads(capsys.readouterr().out)["runs"]
    assert [run["outcome"] for run in runs] == ["limit", "interrupted", "limit"]
