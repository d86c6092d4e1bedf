import json
from collections import Counter
from contextlib import suppress
from threading import Event

import pytest

from tallgrass import Choice, Client, InputError, Request, Unavailable
from tallgrass_harness.batch import play_batch
from tallgrass_harness.loop import Run, Settings
from tallgrass_harness.players.random import RandomPlayer
from tests.support.runs import Climb, read_json, read_lines


def play(out, game=None, scorer=None, report=lambda line, where: None, stop=None, **settings):
    scorer = scorer or RandomPlayer(1)
    options = {"name": "climb", "seed": 1, "scorer_name": "some", "out": out}
    run = Run(game or Climb(1), scorer, Settings(**settings), **options)
    with suppress(Unavailable):
        run.play(stop or Event(), report)
    folder = run.folder.path
    return folder, read_lines(folder / "decisions.jsonl"), read_json(folder / "summary.json")


def batch(out, **options):
    defaults = {"scorer_name": "random", "timeout": 9, "settings": Settings(max_decisions=20)}
    play_batch("climb", Climb, **defaults | {"jobs": 1, "as_json": True} | options, out=out)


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
        == "n kind request model answers taken rule usage latency_ms result check"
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


def test_a_game_that_ends_by_itself_gives_its_own_outcome(tmp_path):
    _, lines, summary = play(tmp_path, Climb(1, top=10), max_decisions=500)
    assert summary["outcome"] == "finished"
    assert lines[-1]["result"]["height"] >= 10 > lines[-2]["result"]["height"]


def test_each_line_is_on_disk_before_the_next_decision_and_a_stop_keeps_them(tmp_path):
    stop, on_disk = Event(), []

    def report(line, where):
        on_disk.append(len(read_lines(next(tmp_path.glob("*/decisions.jsonl")))))
        if line["n"] == 3:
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
    batch(tmp_path, seeds=[0], as_json=False)
    printed = capsys.readouterr()
    assert "1  height 0: Climb" in printed.err
    assert "limit after 20 decisions" in printed.out
    assert "a local player is no model" in printed.out


def test_an_unusable_out_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--out"):
        batch(tmp_path / "file/runs", seeds=[0])


def test_the_random_player_takes_every_option_equally_often():
    player, request = RandomPlayer(0), Request("", {"q": Choice(["a", "b", "c"])})
    counts = Counter(player.score(request).choices["q"].choice for _ in range(3000))
    assert [counts[name] for name in "abc"] == pytest.approx([1000] * 3, abs=80)
