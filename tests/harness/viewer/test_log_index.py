"""What the viewer reads from a run folder."""

from unicodedata import normalize

import pytest

from tallgrass import InputError
from tallgrass.runs.records import BadRun
from tallgrass_harness import play
from tallgrass_harness.viewer.decision import decision_view
from tests.support.runs import command, read_lines, write_lines
from tests.support.viewer import Noughts, index_of


def edit_line(folder, n, **fields):
    lines = read_lines(folder / "decisions.jsonl")
    lines[n - 1] |= fields
    write_lines(folder / "decisions.jsonl", lines)


def test_the_index_starts_again_when_a_resume_has_taken_another_way(battle):
    lines, index = read_lines(battle / "decisions.jsonl"), index_of(battle)
    edition, lines[-1]["taken"] = index.edition, "Something else"
    index.refresh()
    assert index.edition == edition
    write_lines(battle / "decisions.jsonl", [*lines, lines[0]])
    index.refresh()
    assert (index.edition == edition, index.rows[-2].taken) == (False, "Something else")


def test_totals_add_up_to_the_decision(battle):
    paid = {"usage": {"billed_tokens": 1000}, "cost": {"gpu_seconds": 1, "usd": 0.25}}
    for n in range(1, 5):
        edit_line(battle, n, **paid, latency_ms=100 * n)
    totals = decision_view(index_of(battle), 3).totals
    assert list(totals.values()) == ["3,000", "300 ms", "200 ms", "$0.75"]


@pytest.mark.parametrize("damage", [{"taken": 7}, {"answers": {"action": {}}}, {"request": []}])
def test_a_line_is_damaged_for_the_viewer_as_it_is_for_a_report(battle, damage):
    (battle / "summary.json").unlink()
    edit_line(battle, 5, **damage)
    with pytest.raises(InputError, match="line 5, is damaged") as refusal:
        command("report", battle)
    index = index_of(battle)
    assert (len(index.rows), index.problem) == (4, str(refusal.value))


@pytest.mark.parametrize(
    "odd",
    [
        {"request": {"state": [{"turn": "?"}], "questions": {}}},
        {"request": {"state": {"yours": 1}, "questions": {"action": {"criteria": 1}}}},
        {"answers": {}},
        {"answers": {"action": {"choice": "a", "probabilities": {}}}},
        {"answers": {f"action{n}": {"choice": n, "probabilities": {n: 1}} for n in ("", " 2")}},
    ],
)
def test_a_line_that_a_report_takes_is_shown_however_odd(battle, odd):
    (battle / "summary.json").unlink()
    edit_line(battle, 5, **odd)
    command("report", battle)
    index = index_of(battle)
    assert (len(index.rows), decision_view(index, 5).n) == (17, 5)


def test_noise_and_rules_are_told_in_the_order_that_they_acted(battle):
    answer = {"choice": "Wait", "probabilities": {"Wait": 0.9, "Run": 0.1}}
    edit_line(battle, 1, answers={"action": answer}, noise={"action": "Run"}, rule="brave")
    edit_line(battle, 2, answers={}, rule="timer")
    noisy, late = (decision_view(index_of(battle), n).override for n in (1, 2))
    assert noisy == "Noise put “Run” in place of “Wait”. The rule “brave” set “Run” aside."
    assert late.startswith("No answer came in time, so the rule “timer”")


def test_a_link_among_a_games_own_files_is_refused(battle):
    (battle / "replay.html").unlink(missing_ok=True)
    (battle / "replay.html").symlink_to(battle / "run.json")
    with pytest.raises(BadRun, match=r"replay\.html is a link"):
        index_of(battle)


def test_any_games_results_and_kinds_can_be_searched(tmp_path):
    index = index_of(play(Noughts(), "random", out=tmp_path).path)
    assert [index.search(text) for text in ("MOVE cross", "foul", "")] == [[1, 2, 3], [], []]


@pytest.mark.parametrize(
    ("logged", "typed"),
    [
        ("POKéMON", "pokemon"),
        ("Poke\u0301mon", "POKÉMON"),
        ("Pokemon", "poke\u0301mon"),
        ("Straße Œuf İz", "STRASSE oeuf iz"),
        ("Farfetch\u2019d", "farfetch'd"),
        ("Farfetch'd…", "farfetch\u2019d..."),
        ("TM01", "\uff54\uff4d\uff10\uff11"),
        ("포켓몬", normalize("NFD", "포켓몬")),
    ],
)
def test_a_search_ignores_case_accents_and_unicode_form(battle, logged, typed):
    edit_line(battle, 3, result={"events": [logged]})
    edit_line(battle, 4, result={"events": ["포켓몫"]})
    assert index_of(battle).search(typed) == [3]


def test_a_viewer_that_starts_again_does_not_vouch_for_the_rows_of_the_last(battle):
    assert index_of(battle).edition != index_of(battle).edition
