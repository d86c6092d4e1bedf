from collections import Counter
from itertools import islice

import pytest

from tallgrass import Reply, Usage
from tallgrass.loadtest.workloads import Synthetic
from tallgrass.protocol.progress import ProgressReport
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.meter import Account
from tallgrass_server.ledger.writer import LedgerWriter
from tallgrass_server.monitoring.metrics import Metrics
from tests.support.ledgers import START, Clock, account

BILLED = "tallgrass_run_billed_tokens_total"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def metrics(clock):
    return Metrics(LedgerWriter(Accounts(clock, START, 2), None), list)


def use(metrics, run, key="", batch="", requests=1):
    for _ in range(requests):
        metrics.runs.answered(Account(key, run, batch, "model"), 3, 3, 0.1)


def samples(metrics, scraper=None, only_key=""):
    return [s for family in metrics.view([], only_key, scraper).collect() for s in family.samples]


def billed(metrics, *reader):
    return {s.labels["run"]: s.value for s in samples(metrics, *reader) if s.name == BILLED}


def test_30_000_runs_stay_under_the_cap_and_add_up(metrics):
    for number in range(30_000):
        key, run, batch = f"key {number % 3}", f"run {number}", f"batch {number}"
        use(metrics, run, key, batch)
        metrics.runs.progressed(key, ProgressReport(run, batch, 2, 1, "won"))
    found = [s for s in samples(metrics) if "run" in s.labels]
    assert len(found) == 800 * 11 + 3 * 9
    totals = Counter()
    for sample in found:
        totals[sample.name.removeprefix("tallgrass_run_")] += sample.value
    names = ("billed_tokens_total", "decisions_total", "badges_total", "outcomes_total")
    assert [totals[name] for name in names] == [90_000, 60_000, 30_000, 30_000]


def test_no_more_than_1_000_runs_get_series_however_long_they_are(metrics):
    for number in range(1_010):
        metrics.runs._use(Account(f"key {number % 3}", f"{number}", f"{number}", "model"), 10**6)
    assert len(billed(metrics).keys() - {"(other)"}) == 1_000


def test_a_load_test_takes_one_series_however_many_games_it_has(metrics):
    for game in islice(Synthetic(1, 2, 0, 1, "").games(), 1_200):
        [request] = game
        use(metrics, request.run_id, batch=request.batch_id)
    use(metrics, "game")
    assert billed(metrics) == {"(loadtest)": 3_600, "game": 3}


@pytest.mark.parametrize("length", [1, 8])
@pytest.mark.parametrize(
    ("flood", "key", "batch"),
    [("", "ada", "games"), ("script", "ada", ""), ("batch {}", "bo", "games")],
)
def test_a_flood_leaves_other_batches_or_keys_all_their_figures(metrics, flood, key, batch, length):
    use(metrics, "earlier", "ada", flood)
    for number in range(1_100):
        use(metrics, f"flood {number}", "ada", flood.format(number), length)
    use(metrics, "earlier", "ada", flood)
    use(metrics, "later", key, batch)
    found = billed(metrics)
    assert (found["earlier"], found["later"]) == (6, 3)
    assert sum(found.values()) == 3 * (1_100 * length + 3)


@pytest.mark.parametrize(("length", "missed"), [(1, 1), (8, 15)])
def test_a_game_that_looks_like_the_flood_gets_series_by_outlasting_it(metrics, length, missed):
    for number in range(1_100):
        use(metrics, f"flood {number}", batch=f"batch {number}", requests=length)
    use(metrics, "game", batch="games", requests=20)
    metrics.runs.progressed("", ProgressReport("game", "games", 20, None, "stuck"))
    found = billed(metrics)
    assert (found["game"], sum(found.values())) == (3 * (20 - missed), 3 * (1_100 * length + 20))
    assert [s.labels["run"] for s in samples(metrics) if "outcome" in s.labels] == ["game"]


def test_a_batch_over_its_cap_keeps_its_sum(metrics):
    for number in range(700):
        use(metrics, f"run {number}", batch="large")
    assert (
        sum(
            s.value
            for s in samples(metrics)
            if (s.name, s.labels.get("batch")) == (BILLED, "large")
        )
        == 2_100
    )


def test_a_quiet_run_expires_and_makes_room(metrics, clock):
    for number in range(500):
        use(metrics, f"run {number}")
    clock.set(599)
    for run in ("run 0", "late", "(other)"):
        use(metrics, run)
    clock.set(601)
    use(metrics, "late")
    assert billed(metrics) == {"run 0": 6, "(other)": 6, "late": 3}


def test_each_prometheus_sees_a_new_run_at_zero_first_and_a_person_never(metrics, clock):
    clock.set(1)
    metrics.answered(account("short"), Reply("m", {}, Usage(3, 3, 3)), 3, 0.1)
    seen = []
    for second, reader in enumerate([None, "one", "one", "two", "one", "two"], 2):
        clock.set(second)
        seen.append(billed(metrics, reader)["short"])
    assert seen == [3, 0, 3, 0, 3, 3]
    # It could be one of those two under a new address, and would take a 0 for a reset.
    clock.set(200)
    assert billed(metrics, "three") == {"short": 3}


def test_a_stop_waits_only_for_a_prometheus_that_is_behind_and_still_comes(metrics, clock):
    def at(second, *, scraped=False, used=False):
        clock.set(second)
        if used:
            use(metrics, "run")
        if scraped:
            samples(metrics, "prometheus")
        return metrics.are_scraped()

    assert at(0, scraped=True)
    assert [at(1, used=True), at(5, scraped=True), at(10, scraped=True)] == [False, False, True]
    assert [at(11, used=True), at(15, scraped=True)] == [False, True]
    assert [at(16, used=True), at(24), at(26)] == [False, False, True]


def test_a_game_has_the_time_of_its_last_report(metrics, clock):
    for second in (1, 7):
        clock.set(second)
        metrics.runs.progressed("", ProgressReport("game", "", 1))
    found = {s.name.removeprefix("tallgrass_run_"): s.value for s in samples(metrics)}
    assert (found["last_report_timestamp_seconds"], found["playing"]) == (START + 7, 1)


def test_a_key_sees_only_its_own_runs(metrics):
    use(metrics, "mine", key="ada")
    use(metrics, "theirs", key="bo")
    assert billed(metrics, None, "ada") == {"mine": 3}
