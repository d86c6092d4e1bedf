"""When a server is idle, and what counts against its cap, on a clock that the test moves."""

from contextlib import suppress

import pytest

from tallgrass import BudgetSpent, InputError, InvalidRequest, Unavailable
from tallgrass.cost.statement import HOUR
from tallgrass_server.access.limits import Limits
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.writer import LedgerWriter
from tests.support.ledgers import Clock, life, read, work


def limits_of(file=None, start=0, price=3.6, **settings):
    """At that price, a thousand seconds cost a dollar."""
    writer = LedgerWriter(Accounts(clock := Clock(start), clock(), price), file)
    return Limits(writer, **settings), clock, writer


@pytest.fixture
def idle():
    limits, clock, _ = limits_of(idle_limit=60)
    limits.loaded()
    return limits, clock


def end_request(limits, error):
    with suppress(error), limits.working():
        raise error


def test_idle_time_starts_when_the_last_request_ends_however_long_it_took(idle):
    limits, clock = idle
    with limits.working():
        clock.set(2 * HOUR)
        assert (limits.poll(), limits.idle_seconds_left) == (None, 60)
    clock.set(2 * HOUR + 59)
    assert (limits.poll(), limits.idle_seconds_left) == (None, 1)
    clock.set(2 * HOUR + 60)
    assert limits.poll().reason == "idle"
    with pytest.raises(Unavailable, match="stopping because it has had no work"), limits.working():
        pass


@pytest.mark.parametrize(("error", "left"), [(InvalidRequest, 60), (BudgetSpent, 10)])
def test_a_request_that_fails_is_work_unless_its_budget_is_spent(idle, error, left):
    limits, clock = idle
    clock.set(50)
    end_request(limits, error)
    assert limits.idle_seconds_left == left


def test_the_first_load_is_not_idle_time():
    limits, clock, _ = limits_of(idle_limit=60)
    clock.set(HOUR - 1)
    assert limits.poll() is None
    limits.loaded()
    clock.set(HOUR + 29)
    assert limits.idle_seconds_left == 30


def test_a_load_that_never_ends_is_idle_after_an_hour():
    limits, clock, _ = limits_of(idle_limit=60)
    clock.set(HOUR + 59)
    assert limits.poll() is None
    clock.set(HOUR + 60)
    assert "have not loaded in 61.0 min" in limits.poll().message


@pytest.mark.parametrize(
    ("pause", "gets_ready", "starts_to_stops"),
    [(200, False, [4, 9]), (700, False, []), (200, True, [])],
)
def test_that_hour_runs_on_over_failed_starts_that_follow_closely_and_begins_anew_after_a_stop(
    tmp_path, pause, gets_ready, starts_to_stops
):
    stops = []
    for number in range(10):
        start = number * (800 + pause)
        limits, clock, writer = limits_of(tmp_path / "ledger.sqlite", start, idle_limit=900)
        with writer:
            if gets_ready:
                limits.loaded()
            clock.set(start + 800)
            stops += [number] if limits.poll() else []
    assert stops == starts_to_stops


def test_a_back_end_that_restarts_gains_no_time(idle):
    limits, clock = idle
    clock.set(50)
    limits.loaded()
    assert limits.idle_seconds_left == 10


def test_clients_that_wait_for_a_back_end_keep_the_server_for_an_hour_and_no_more(idle):
    limits, clock = idle
    seconds = 0
    while not limits.poll():
        end_request(limits, Unavailable)
        clock.set(seconds := seconds + 30)
        assert seconds < 2 * HOUR
    assert seconds == HOUR + 60


def test_the_cap_counts_what_cost_totals_over_earlier_servers_and_no_downtime(tmp_path):
    with life(file := tmp_path / "ledger.sqlite", 0, 1000, 7.2) as writer:
        work(writer, "run", 100, 200)
    with life(file, 2000, 3000, None):
        pass
    limits, clock, writer = limits_of(file, start=5000, max_spend=3, folder=tmp_path)
    with writer:
        clock.set(5999)
        writer.write()
        limits.read_other_ledgers()
        total = sum(period.up_usd for period in read(file).periods)
        assert (limits.spent_usd, total) == pytest.approx((2.999, 2.999))
        assert (limits.refusal(), limits.poll()) == (None, None)
        clock.set(6001)
        assert "--max-spend of $3.00" in str(limits.refusal())
        # Until it is polled, a signal that came first still decides how the server ends.
        assert limits.stop is None
        assert limits.poll().reason == "max-spend"


def test_the_servers_of_one_folder_share_the_cap_while_both_run(tmp_path):
    with life(tmp_path / "ledger.sqlite", 0, 2000, 3.6) as other:
        limits, _, writer = limits_of(tmp_path / "ledger-2.sqlite", max_spend=5, folder=tmp_path)
        with writer:
            other.accounts.clock.set(2000)
            other.write()
            limits.read_other_ledgers()
            assert limits.spent_usd == pytest.approx(2)
    other.file.write_bytes(b"damaged")
    limits.read_other_ledgers()
    assert limits.spent_usd == pytest.approx(2)


def test_a_cap_is_refused_with_a_ledger_that_does_not_open(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"--max-spend needs .* cannot be opened"):
        limits_of(tmp_path / "file/ledger.sqlite", max_spend=5)


def test_the_time_left_is_that_to_the_nearer_limit(tmp_path):
    assert limits_of()[0].seconds_left == float("inf")
    limits, clock, _ = limits_of(tmp_path / "ledger.sqlite", idle_limit=60, max_spend=0.1)
    limits.loaded()
    clock.set(50)
    assert limits.seconds_left == 10
    end_request(limits, InvalidRequest)
    assert limits.seconds_left == pytest.approx(50)
