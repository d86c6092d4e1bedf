import json

import pytest

from tallgrass.runs.reader import find_runs
from tallgrass_harness.games.showdown.files import REPLAY_PAGE
from tallgrass_harness.report.build import make_report, print_report
from tests.support.gold_runs import line
from tests.support.processes import assert_refused, invoke

ALL = {"feedback": True, "knowledge": True, "votes": 3, "facts": True}
USAGE = {"billed_tokens": 500_000, "prompt_tokens": 9, "computed_tokens": 7}


def write(parent, seed, outcome, *, details=(), **summary):
    """A battle's folder in format 1. No outcome means no summary."""
    folder = parent / f"run{len(list(parent.iterdir()))}"
    folder.mkdir()
    common = {"format_version": 1, "run_id": folder.name, "game": "showdown", "seed": seed}
    run = {
        "settings": {"model": "", "battle_model": "", "max_decisions": None},
        "scorer": "embedded",
        "models": [{"name": "bobcat", "revision": "r1"}],
        "versions": {"poke-env": "0.16.1"},
        "format": "gen8randombattle@@@Dynamax Clause",
        "opponent": "heuristic",
        "switches": ALL,
    }
    (folder / "run.json").write_text(json.dumps(common | run | dict(details)))
    logged = json.dumps(line(1) | {"usage": USAGE})
    (folder / "decisions.jsonl").write_text(f'{logged}\n{{"n": 2, "ki')
    totals = {"outcome": outcome, "decisions": 1, **USAGE, "cost_usd": None, "faults": []}
    totals |= {"reason": None, "status": "", "decisions_by_kind": {}, "decisions_by_rule": {}}
    totals |= {"latency_ms": {}, "gpu_seconds": None, "wall_seconds": 1}
    totals |= {"score": 6, "turns": 10, "switch_turns": 2, "back_to_back_switches": 0}
    if outcome:
        (folder / "summary.json").write_text(json.dumps(common | totals | summary))
    return folder


def report(*folders):
    return json.loads(invoke("report", "--json", *folders).stdout)


def test_each_figure_and_that_only_a_win_counts_as_one(tmp_path):
    turns = {"turns": 30, "switch_turns": 6, "back_to_back_switches": 3}
    write(tmp_path, 0, "won", score=9, **turns, latency_ms={"p50": 5})
    for seed, outcome in enumerate(["lost", "tied", "stuck", "limit", None], 1):
        write(tmp_path, seed, outcome, faults=["x"] * (outcome == "tied"), latency_ms={"p50": 3})
    [group] = report(tmp_path, tmp_path / "run0")["showdown"]
    assert (group["games"], group["wins"], group["games_with_faults"]) == (6, 1, 1)
    assert group["win_interval"] == pytest.approx([0.0301, 0.5635], abs=1e-4)
    assert (group["score"], group["turns"]) == (7, pytest.approx(50 / 3))
    assert (group["switch_rate"], group["back_to_back_rate"]) == (10 / 50, 3 / 10)
    assert (group["billed_tokens"], group["cost_usd"]) == (3_000_000, None)
    assert group["list_usd"] == pytest.approx(0.126)
    printed = " ".join(invoke("report", tmp_path).stdout.split())
    assert "all 6 16.7% 3.0% to 56.4% 7.00 16.7 20.0% 30.0%" in printed
    assert "paper: GPT-4 + vote 64.0% 6.63 16.0% 2.0%" in printed
    assert "all 500,000 7 3.0 ms no price $0.02100" in printed
    assert "1 counted as not won: stuck" in printed


def test_other_settings_and_versions_are_kept_apart_and_compared_seed_by_seed(tmp_path):
    for seed in range(10):
        write(tmp_path, seed, "won")
        plain = {"switches": ALL | {"facts": False}}
        write(tmp_path, seed + 2, "won" if seed % 2 else "lost", details=plain)
    write(tmp_path, 0, "won", details={"versions": {"poke-env": "0.9"}})
    write(tmp_path, 0, "won", details={"opponent": "random"})
    without, everything, older, easier = report(tmp_path)["showdown"]
    assert [group["games"] for group in (without, everything, older, easier)] == [10, 10, 1, 1]
    assert (without["against_all"]["pairs"], without["against_all"]["difference"]) == (8, -0.5)
    assert (without["paper"]["win_rate"], everything["paper"]) == (0.64, None)


def test_battles_with_noise_are_not_pooled_with_those_without(tmp_path):
    write(tmp_path, 0, "won")
    write(tmp_path, 1, "lost", details={"settings": {"noise": 0.5}})
    assert [(g["noise"], g["wins"]) for g in report(tmp_path)["showdown"]] == [(0, 1), (0.5, 0)]
    assert "noise 0.5" in invoke("report", tmp_path).stdout


def test_the_end_of_a_batch_is_a_few_sentences_but_an_ablation_keeps_its_tables(tmp_path, capsys):
    def brief():
        print_report(make_report(find_runs([tmp_path])), brief=True)
        return capsys.readouterr().out

    write(tmp_path, 0, "won")
    write(tmp_path, 1, "lost")
    assert "Won 1 of 2: 50% (95% interval 9% to 91%)." in (text := brief())
    assert "switches" not in text
    write(tmp_path, 0, "lost", details={"switches": ALL | {"facts": False}})
    assert "against all, same seeds" in brief()


def test_the_page_replaces_an_earlier_report_and_never_a_battles_replay(tmp_path):
    folder = write(tmp_path, 0, "won")
    for name in ("report.html", REPLAY_PAGE):
        (folder / name).write_text("old")
    assert_refused(invoke("report", folder, "--html", folder / REPLAY_PAGE), "overwrite")
    assert invoke("report", folder, "--html", folder / "report.html").returncode == 0
    assert "against heuristic" in (folder / "report.html").read_text("utf-8")


def test_a_seed_played_twice_is_pointed_out(tmp_path):
    write(tmp_path, 0, "won")
    write(tmp_path, 0, "won")
    assert "1 repeat a seed" in invoke("report", tmp_path).stdout


def test_a_damaged_run_is_named(tmp_path):
    folder = write(tmp_path, 0, "won", turns="many")
    assert_refused(invoke("report", tmp_path), str(folder), "damaged")


def test_wins_are_charted_with_their_interval_beside_the_papers(tmp_path, page, each_width):
    for seed in range(10):
        write(tmp_path, seed, "won" if seed < 7 else "lost")
    printed = invoke("report", tmp_path, "--html", file := tmp_path / "report.html").stdout
    assert f"|{' ' * 16}{'-' * 12}o{'-' * 8}{' ' * 4}|" in printed
    page.set_content(file.read_text("utf-8"))
    ours, *papers = page.locator("figure .share").all()
    assert " ".join(ours.inner_text().split()) == "won 7 of 10 70.0% (39.7% to 89.2%)"
    axis, line, dot = (ours.locator(part).bounding_box() for part in ("div", "i", "b"))
    drawn = line["x"], dot["x"] + dot["width"] / 2, line["x"] + line["width"]
    shares = [(x - axis["x"]) / axis["width"] for x in drawn]
    assert shares == pytest.approx([0.397, 0.7, 0.892], abs=0.01)
    assert [one.locator("i").count() for one in papers] == [0, 0]
