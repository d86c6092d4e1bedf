import json
import re

import pytest

from tallgrass.runs.reader import find_runs
from tallgrass.runs.records import BadRun
from tallgrass_harness.report.build import make_report, print_report
from tests.support.gold_runs import GOLD, MODEL, SETTINGS, VERSIONS, write
from tests.support.processes import assert_refused, invoke

RESUME = {"after": 5, "scorer": "reference", "models": [], "settings": SETTINGS}
RESUME["versions"] = VERSIONS
HOSTILE = "<script>alert(1)</script>\x1b[2J"


def groups(folder):
    return make_report(find_runs([folder])).to_json()["gold"]


def printed(folder, capsys, brief=False):
    print_report(make_report(find_runs([folder])), brief=brief)
    return " ".join(capsys.readouterr().out.split())


@pytest.fixture
def batch(tmp_path):
    write(tmp_path, 0, "finished", 40, tokens=1000)
    write(tmp_path, 1, "finished", 50, tokens=1000, details={"resumes": [RESUME | MODEL]})
    stuck = {"reason": "too long", "step": HOSTILE, "status": "ICE PATH", "party": ["ONIX 9"]}
    write(tmp_path, 2, "stuck", 30, tokens=1000, **stuck)
    write(tmp_path, 3, None, 25, tokens=1000)
    unknown = dict.fromkeys(("frames", "milestones", "battles_won", "battles_lost", "rules"), ...)
    write(tmp_path, 4, "interrupted", 12, tokens=1000, crashed=True, reason="crashed: X", **unknown)
    return tmp_path


def test_each_figure_with_killed_and_crashed_games_as_not_finished(batch):
    [group] = groups(batch)
    assert (group["finished"], group["games"], group["finish_rate"]) == (2, 5, 0.4)
    assert group["finish_interval"] == pytest.approx((0.1176, 0.7693), abs=1e-4)
    assert (group["crashed"], group["without_summary"], group["resumed"]) == (1, 1, 1)
    medians = {"decisions": 45, "game_hours": 4.5, "battles_won": 9, "battles_lost": 4.5}
    medians |= {"billed_tokens": 45_000, "cost_usd": 0.45, "list_usd": 0.00189}
    assert group["median_finished"] == pytest.approx(medians, rel=1e-4)
    assert group["median_all"]["decisions"] == 30
    assert group["decisions_by_kind"] == {"battle": 79, "overworld": 78}
    assert (group["decisions_by_rule"], group["rules_unasked"]) == ({"repeated": 15}, {"intro": 5})
    assert group["overworld_rule_share"] == 15 / 78
    assert (group["battles_won"], group["battles_lost"]) == (30, 15)
    assert group["milestones"]["badge 1"] == {"games": 4, "median_decisions": 20}
    assert group["milestones"]["red"] == {"games": 0, "median_decisions": None}
    assert [run["badges"] for run in group["runs"]] == [2, 2, 1, 1, 0]
    assert group["plot"][3]["points"] == [(0, 0), (20, 1), (25, 1)]
    [stuck] = group["stuck"]
    assert (stuck["seed"], stuck["step_id"], stuck["place"]) == (2, "one 4", "ICE PATH")
    assert stuck["last_state"]["walkthrough"]["goal"] == "Goal 3"


def test_the_three_forms_agree_and_text_from_a_run_stays_text(batch):
    result = invoke("report", batch, "--html", file := batch / "report.html")
    text, page = " ".join(result.stdout.split()), file.read_text("utf-8")
    for phrase in (
        "Finished 2 of 5: 40% (95% interval 12% to 77%).",
        "19.2% of 78 overworld decisions (published: 21%)",
        "30 battles won against trainers; 15 lost",
        "seed 4 crashed: X",
        "Stuck: seed 2",
        "ONIX 9",
    ):
        assert phrase in text
        assert phrase in page
    assert "1 finished 2 50 5.0 10 5 yes" in text
    assert "2 2 40 | o 1 4 20 | o" in text
    assert "\x1b" not in text
    assert page.count("<polyline") == 5
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|src=|href=|url\(|@import", page)
    assert json.loads(invoke("report", batch, "--json").stdout)["gold"][0]["finished"] == 2


def test_the_end_of_a_batch_is_a_few_sentences_that_hide_no_failure(batch, capsys):
    text = printed(batch, capsys, brief=True)
    assert text.startswith("bobcat in Gold, until badges=2 Finished 2 of 5: 40%")
    assert "The median game took 30 decisions, and won 1 badge." in text
    assert "A game took 31,400 billed tokens: $0.31 of GPU time" in text
    assert "seed 4 crashed: X" in text
    assert "seed 2 is stuck at ICE PATH: too long" in text
    assert "milestone" not in text


def test_the_page_never_replaces_a_runs_file(batch):
    assert_refused(invoke("report", batch, "--html", batch / "run0/run.json"), "overwrite")


@pytest.mark.parametrize(
    ("details", "name"),
    [
        *(({"versions": VERSIONS | {key: "other"}}, f"{key} version") for key in VERSIONS),
        ({"resumes": [RESUME | {"versions": VERSIONS | {"gold": "4"}}]}, "gold version"),
        ({"cartridge_sha1": "c0ff"}, "cartridge"),
        ({"scorer": "random"}, "player"),
        ({"gold": GOLD | {"until": "red"}}, "until"),
        ({"gold": GOLD | {"rules": False}}, "rules"),
        ({"gold": GOLD | {"guidance": "prose"}}, "guidance"),
        ({"sav_sha256": "ab"}, "save"),
        ({"settings": SETTINGS | {"noise": 0.1}}, "noise"),
        ({"settings": SETTINGS | {"fixed_noise": 0.1}}, "fixed noise"),
    ],
)
def test_games_that_differ_are_kept_apart_and_the_report_says_in_what(
    tmp_path, capsys, details, name
):
    write(tmp_path, 0, "limit", 1)
    write(tmp_path, 1, "limit", 1, details={"settings": SETTINGS | {"noise": 0}})
    write(tmp_path, 2, "limit", 1, details=details)
    assert sorted(group["games"] for group in groups(tmp_path)) == [1, 2]
    assert f"kept in 2 groups, since they differ in: {name}." in printed(tmp_path, capsys)


def test_other_weights_under_one_name_are_kept_apart(tmp_path):
    for revision in ("r1", "r2"):
        models = [{"name": "bobcat", "revision": revision}]
        write(tmp_path, 0, "limit", 1, tokens=1, details={"models": models})
    assert [group["model_revision"] for group in groups(tmp_path)] == ["r1", "r2"]


def test_the_tokens_that_a_local_player_lacks_are_not_shown_as_zero(tmp_path, capsys):
    write(tmp_path, 0, "finished", 9)
    write(tmp_path, 1, "finished", 9)
    [group] = groups(tmp_path)
    unknown = [name for name, value in group["median_finished"].items() if value is None]
    assert unknown == ["billed_tokens", "cost_usd", "list_usd"]
    assert "no model played" in printed(tmp_path, capsys)


def test_a_log_is_read_only_for_what_its_summary_lacks(tmp_path):
    (write(tmp_path, 0, "finished", 40) / "decisions.jsonl").write_text("not JSON\n")
    write(tmp_path, 1, "finished", 40, milestones=..., decisions_by_rule={})
    assert groups(tmp_path)[0]["decisions_by_rule"] == {"repeated": 8}


def test_a_damaged_game_is_named(tmp_path):
    write(tmp_path, 0, "finished", 40, milestones=[{"name": "badge 1"}])
    with pytest.raises(BadRun, match=r"run0.summary.json is damaged: .* `n`"):
        groups(tmp_path)


def test_the_rules_share_is_of_all_decisions_and_of_the_overworlds(tmp_path):
    write(tmp_path, 0, "limit", 40, rule_decisions_by_kind={"overworld": 1, "battle": 3})
    [group] = groups(tmp_path)
    assert (group["rule_share"], group["overworld_rule_share"]) == (4 / 40, 1 / 20)


def test_what_a_save_came_with_is_not_reported_as_won(tmp_path, capsys):
    firsts = {"badge 1": 0, "badge 2": 0, "champion": 0, "badge 3": 30}
    milestones = [{"name": name, "n": n} for name, n in firsts.items()]
    write(tmp_path, 0, "limit", 40, details={"sav_sha256": "ab"}, badges=3, milestones=milestones)
    [group] = groups(tmp_path)
    assert group["plot"][0]["points"] == [(0, 2), (30, 3), (40, 3)]
    assert [name for name, one in group["milestones"].items() if one["games"]] == ["badge 3"]
    assert "champion in the save" in printed(tmp_path, capsys)
    brief = printed(tmp_path, capsys, brief=True)
    assert "and won 1 badge." in brief
    assert "Begun from a save that already had 2 badges" in brief
