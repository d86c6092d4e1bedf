"""What a ledger keeps of games and of latency, and the orders in which it gives rows."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallgrass.cost.latency import add_histograms, histogram_of, percentiles_ms
from tallgrass.cost.statement import FIGURES, Query, merge, top_rows
from tallgrass.report.percentiles import percentiles
from tests.support.ledgers import START, account, column, games, life, read, report, work

DAY = 86_400


@given(st.lists(st.floats(1e-5, 1000), min_size=1))
def test_a_histograms_percentiles_are_within_three_percent_of_the_true_ones(seconds):
    histogram = add_histograms(*map(histogram_of, seconds))
    expected = percentiles(one * 1000 for one in seconds).values()
    assert percentiles_ms(histogram) == pytest.approx(list(expected), rel=0.03)


def test_a_row_has_its_games_progress_and_the_cost_of_a_badge_or_a_win(tmp_path):
    file = games(tmp_path / "ledger")
    gold, battles = read(file, "batch").rows
    assert (gold.decisions, gold.badges, gold.matches) == (21, 2, 0)
    assert (battles.decisions, battles.badges, battles.wins, battles.matches) == (39, None, 2, 3)
    assert (gold.usd_per_badge, gold.usd_per_win) == (pytest.approx(3.6 * 0.7 / 2), None)
    assert (battles.usd_per_badge, battles.usd_per_win) == (None, pytest.approx(3.6 * 0.3 / 2))
    assert (battles.p50_ms, battles.p99_ms) == pytest.approx((900, 2000), rel=0.03)
    total = read(file).total
    assert (total.usd_per_badge, total.usd_per_win) == (None, None)
    assert column(read(file, batch="gold"), "outcome") == {
        "gold-a": "finished",
        "gold-b": "playing",
    }


def test_refusals_count_under_their_key_and_model_and_make_no_run(tmp_path):
    file = games(tmp_path / "ledger")
    assert (read(file).row_count, read(file, limit=9).row_count) == (5, 5)
    assert read(file).total.refused_requests == 1
    with life(file, 4000, 4100, 1) as writer:
        writer.accounts.refused("bo", "unused")
    refused = {"ada strong": 0, "bo fast": 1, "bo unused": 1}
    assert column(read(file, "key", "model"), "refused_requests") == refused


def test_a_report_after_the_last_request_adds_no_sole_use(tmp_path):
    with life(file := tmp_path / "ledger", 0, 600, 1) as writer:
        work(writer, "a", 10, 20)
        report(writer, "a", 30, 5)
        report(writer, "a", 200, outcome="won")
    [whole], [late] = read(file).rows, read(file, since=START + 120).rows
    assert (whole.sole_use_seconds, whole.outcome) == (10, "won")
    assert (late.requests, late.wins, late.first, late.sole_use_seconds) == (0, 1, None, 0)


def test_progress_and_latency_stay_through_a_change_of_clock_and_the_merging_of_minutes(tmp_path):
    with life(file := tmp_path / "ledger", 0, 3 * DAY, 1) as writer:
        for minute, outcome in enumerate(["", "interrupted", "", "stuck"]):
            work(writer, "a", minute * 60, minute * 60 + 2**minute)
            report(writer, "a", minute * 60 + 30, 10, 1, outcome)
            writer.write()
        [before] = read(file).rows
        writer.accounts.clock.shift = 3000
    [after] = read(file, "run", "minute").rows
    assert (after.names[1], after.reported) == ("2026-01-01 00:00", before.reported + 3000)
    assert (after.decisions, after.badges, after.outcome) == (40, 4, "stuck")
    assert (after.latency, after.p99_ms) == (before.latency, pytest.approx(8000, rel=0.03))


def test_a_game_that_moved_has_the_sum_of_its_progress_and_its_newest_outcome(tmp_path):
    for name, at, outcome in (("new", 100, "finished"), ("old", 10, "")):
        with life(tmp_path / name, 0, 200, 1) as writer:
            work(writer, "a", at, at + at / 100)
            report(writer, "a", at + 5, 7, 1, outcome)
    [row] = merge([read(tmp_path / "new"), read(tmp_path / "old")], Query()).rows
    assert (row.decisions, row.badges, row.outcome) == (14, 2, "finished")
    assert (row.p50_ms, row.p99_ms) == pytest.approx((100, 1000), rel=0.03)


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    chance, file = random.Random(1), tmp_path_factory.mktemp("varied") / "ledger"
    with life(file, 0, 9000, 2) as writer:
        for step in range(80):
            number, at = chance.randrange(30), step * 100
            who = account(f"Run-{number}", batch=["", "x", "y"][number % 3])
            if number % 7:
                work(writer, who, at, at + chance.uniform(0.01, 9), chance.randrange(1, 999))
            if number % 5 == 0:
                writer.accounts.failed(who, START + at)
            if number % 4:
                outcome = chance.choice(["", "won", "lost"] if number % 2 else ["", "stuck"])
                report(writer, who, at + 50, step, None if number % 2 else step % 3, outcome)
    return file


@pytest.mark.parametrize("name", [*FIGURES, "run", "batch"])
def test_a_ledger_and_a_client_sort_alike(varied, name):
    by = ("run", "batch")
    for order, limit in ((name, 0), (f"-{name}", 0), (name, 7), (f"-{name}", 7)):
        expected = top_rows(read(varied, *by).rows, Query(by, order=order, limit=limit))
        assert read(varied, *by, order=order, limit=limit).rows == expected


def test_a_filter_matches_part_of_any_name_whatever_its_case(varied):
    found = read(varied, "run", "batch", containing="run-2", limit=3)
    wanted = [row for row in read(varied).rows if row.names[0].startswith("Run-2")]
    assert (found.row_count, found.total.requests) == (len(wanted), sum(r.requests for r in wanted))
    assert {row.names[1] for row in read(varied, "run", "batch", containing="X").rows} == {"x"}
    assert read(varied, containing="%").rows == []


@pytest.mark.parametrize("text", ["pokemon", "élite", "POKE\u0301MON"])
def test_a_filter_ignores_accents(tmp_path, text):
    with life(file := tmp_path / "ledger", 0, 10, 1) as writer:
        for at, name in enumerate(["Pokémon Élite", "pokemon elite", "other"]):
            work(writer, name, at, at + 1)
    assert read(file, containing=text).row_count == 2
