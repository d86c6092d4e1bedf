import json

import pytest

from tallgrass import InputError
from tallgrass.report.page import render_page
from tallgrass.runs.reader import find_runs
from tallgrass_harness.experiment.starts import find_starts
from tallgrass_harness.games.gold.advice.migrate import history_for, migrate_history
from tallgrass_harness.games.gold.world.atlas import atlas_of
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.report.build import make_report, print_report
from tallgrass_harness.runner.jobs import resumed_job
from tallgrass_harness.runs.branch import branch
from tests.support.gold import ROM, needs_cartridge
from tests.support.gold_experiments import GOLD, open_walkthrough, pairs, walkthrough_of
from tests.support.gold_runs import MODEL, SETTINGS, VERSIONS, end, write
from tests.support.made_up_gold import cartridge as made_up
from tests.support.processes import tallgrass
from tests.support.runs import lasting, read_json


def test_each_variant_gets_the_save_with_its_own_setting_and_limits_from_there(tmp_path):
    source = write(tmp_path, 7, "finished", 50, tokens=100)
    before = {file: file.read_bytes() for file in source.rglob("*.*")}
    changes = ("scorer=random", "rules=off", "walkthrough=mine", "noise=0.5")
    runs = pairs(tmp_path, *changes, limit=15, budget=1)
    a, b = (resumed_job(run, GOLD, None, None, {}) for run in runs)
    assert (a.name, a.scorer, b.name, b.scorer) == (
        "seed 7 A",
        MODEL["scorer"],
        "seed 7 B",
        "random",
    )
    assert (a.settings.noise, b.settings.noise, b.settings.max_decisions) == (0, 0.5, 35)
    assert b.settings.budget_usd == pytest.approx(1.2)
    assert [(r.details.json["gold"]["rules"], r.details.json["gold"]["until"]) for r in runs] == [
        (True, "badges=2"),
        (False, "badges=2"),
    ]
    assert [len(list(run.decisions())) for run in runs] == [20, 20]
    notes = [read_json(run.path / "saves/000020.json")["memory"]["history"] for run in runs]
    history, atlas = notes[1] | {"decisions": 20}, atlas_of(made_up.cartridge())
    moved = history_for(open_walkthrough("mine"), history, runs[1], atlas)
    assert (moved["step"], len(moved["passed"])) == ("one 4", 3)
    assert before == {file: file.read_bytes() for file in source.rglob("*.*")}
    again = branch(runs[0], 20, GOLD, tmp_path / "again")
    assert "experiment" not in read_json(again / "run.json")


@pytest.mark.parametrize(
    ("goals", "passed", "step"),
    [
        (["Goal 1", "Goal 2", "Hint", "Goal 3", "Goal 4"], 2, "one 4"),
        (["Hint", "Goal 1", "Goal 2", "Goal 3"], 3, "one 4"),
        (["Goal 2", "Goal 3", "Goal 4"], 1, "one 2"),
        (["Goal 1", "Reworded", "Goal 3", "Goal 4"], 2, "one 3"),
        (["Goal 1", "Reworded", "Reworded too", "Goal 4"], 2, "one 3"),
        (["Goal 1", "Goal 2", "Goal 3", "Goal 2"], 2, "one 3"),
    ],
)
def test_a_save_keeps_its_place_in_a_walkthrough_whose_steps_have_moved(goals, passed, step):
    due = {f"one {n}": ("One", f"Goal {n}") for n in (1, 2, 3)}
    history = {"passed": ["one 1", "one 2"], "step": "one 3", "steps_begun": list(due)}
    moved = migrate_history(history, due, walkthrough_of(goals))
    assert moved["passed"] == [f"one {n}" for n in range(1, passed + 1)]
    assert moved["step"] == moved["steps_begun"][-1] == step


def test_a_save_keeps_its_steps_when_all_are_reworded_though_they_came_due_out_of_order():
    due = {f"one {n}": ("One", f"Goal {n}") for n in (1, 4, 3)}
    history = {"passed": ["one 1", "one 2"], "step": "one 3", "steps_begun": list(due)}
    assert migrate_history(history, due, walkthrough_of(["Goal 1", "B", "C", "D"])) == history


def test_a_save_is_picked_from_each_run_that_has_it(tmp_path, capsys):
    long = write(tmp_path, 0, "finished", 50)
    write(tmp_path, 1, "limit", 30)

    def picked(where, *more):
        return [start.after for start in find_starts([tmp_path, *more], where, Plugins())]

    assert (picked("start"), picked("step=one 4"), picked("badges=2")) == ([10, 10], [30, 30], [40])
    assert "run1 has no start at badges=2" in capsys.readouterr().err
    assert picked("badges=1", long / "saves/000020.state") == [20, 20]


@pytest.mark.parametrize(
    ("changes", "options", "phrase"),
    [
        ([], {}, "alike"),
        (["rules=on"], {}, "alike"),
        (["rules=maybe"], {}, "takes on or off"),
        (["noise=nan"], {}, "a share from 0 to 1"),
        (["fixed-noise=2"], {}, "a share from 0 to 1"),
        (["guidance=poem"], {}, "labels or prose"),
        (["mine"], {}, "KEY=VALUE"),
        (["rules=off", "rules=on"], {}, "twice"),
        (["scorer=nobody"], {}, "unknown scorer"),
        (["rules=off"], {"where": None}, "--from badges=1"),
        (["rules=off"], {"where": "gym"}, "--from takes"),
        (["rules=off"], {"where": "badges=9"}, "no run there has a save at badges=9"),
        (["rules=off"], {"until": "badges=1"}, "past badges=1 already"),
        (["rules=off"], {"until": "home"}, "--until takes"),
    ],
)
def test_a_wrong_experiment_is_refused_before_a_folder_is_made(tmp_path, changes, options, phrase):
    write(tmp_path, 0, "finished", 50)
    with pytest.raises(InputError, match=phrase):
        pairs(tmp_path, *changes, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["run0"]


def played(folder, results):
    """For each save, A's and B's decisions from it: negative if stuck, and None if never begun."""
    for seed in range(len(results)):
        write(folder, seed, "finished", 25, tokens=100)
    counts = (count for pair in results for count in pair)
    for run, count in zip(pairs(folder, "rules=off"), counts, strict=True):
        if count is not None:
            resume = {"after": 20, "settings": SETTINGS, "versions": VERSIONS, **MODEL}
            (run.path / "run.json").write_text(json.dumps(run.details.json | {"resumes": [resume]}))
            end(run.path, "finished" if count > 0 else "stuck", 20 + abs(count), tokens=100)
    return make_report(find_runs([folder]))


def test_the_difference_is_paired_and_counted_from_the_save(tmp_path, capsys):
    results = [(30, 20), (130, 110), (60, 50), (90, 70), (40, 30), (70, 50), (-5, 9), (8, None)]
    report = played(tmp_path, results)
    [experiment], [group] = report.to_json()["experiments"], report.to_json()["gold"]
    assert group["games"] == 8
    found = experiment["differences"]
    assert (found["finished"]["pairs"], found["finished"]["difference"]) == (7, 1 / 7)
    assert [found["decisions"][key] for key in ("pairs", "a", "b")] == [6, 70, 55]
    assert found["decisions"]["interval"] == pytest.approx((-20.748, -9.252), abs=1e-3)
    assert (found["battles_lost"]["a"], found["billed_tokens"]["a"]) == (7, 7000)
    assert (found["cost_usd"]["a"], found["cost_usd"]["b"]) == pytest.approx((0.7, 0.55))
    print_report(report)
    for form in (capsys.readouterr().out, render_page(report.document())):
        assert "B is better: it reaches the goal in 15.0 fewer decisions." in form
        assert "1 of the pairs are left out" in form


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        ([(30, -5)] * 6, "A is better: it reaches the goal more often"),
        ([(30, 20)] * 5, "No verdict"),
        ([(None, None)], "No verdict"),
        ([(30, 20), (20, 30)] * 3, "No clear difference:"),
        ([(30, 20)] * 6 + [(30, -1)], "No clear difference:"),
        ([(-30, -20)] * 6, "too few pairs in which both finished"),
    ],
)
def test_the_verdict_claims_no_more_than_the_pairs_show(tmp_path, capsys, results, verdict):
    print_report(played(tmp_path, results))
    assert verdict in capsys.readouterr().out


@needs_cartridge
def test_the_command_plays_both_from_a_real_save_and_report_says_the_same(tmp_path):
    runs, mine, rom = tmp_path / "runs", tmp_path / "mine", f"--rom={ROM}"
    tallgrass("play", "gold", rom, "--scorer=reference", "--max-decisions=15", f"--out={runs}")
    [source] = runs.iterdir()
    tallgrass("walkthrough", "copy", mine, check=True)
    chapter = next(mine.glob("0-*"))
    bygone = '[[step]]\ngoal = "Too late."\ndone.ask = true\n\n[[step]]'
    chapter.write_text(chapter.read_text("utf-8").replace("[[step]]", bygone, 1), "utf-8")
    flags = ["--from=step=0-falkner 2", f"--b=walkthrough={mine}", "--max-decisions=3", "--json"]
    result = tallgrass("experiment", runs, rom, f"--out={runs}", *flags)
    assert result.returncode == 0, result.stderr
    printed = json.loads(result.stdout)
    [pair] = printed["report"]["experiments"][0]["pairs"]
    assert [(pair[v]["outcome"], pair[v]["decisions"]) for v in "ab"] == [("limit", 3)] * 2
    a, b = (lasting(next(runs.glob(f"*/{pair[v]['run_id']}"))) for v in "ab")
    assert a[-1]["ram_hash"] == b[-1]["ram_hash"] == lasting(source)[len(a) - 1]["ram_hash"]
    assert (a[-1]["result"]["step"], b[-1]["result"]["step"]) == ("0-falkner 2", "0-falkner 3")
    assert json.loads(tallgrass("report", printed["out"], "--json").stdout) == printed["report"]
