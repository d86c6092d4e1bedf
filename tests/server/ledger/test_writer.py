import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from tallgrass import InputError, TallgrassError
from tallgrass.cost.statement import Query
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.clock import Clock as SystemClock
from tallgrass_server.ledger.writer import LedgerWriter
from tests.support.ledgers import START, Clock, account, column, life, read, work

DAY = 86_400


@pytest.fixture
def file(tmp_path):
    return tmp_path / "ledger.sqlite"


def test_each_life_keeps_its_price_and_the_gaps_are_downtime(file):
    for start, price in ((0, 3.6), (1000, 36), (2000, None)):
        with life(file, start, start + 400, price) as writer:
            work(writer, "all", start, start + 100)
            work(writer, f"at {price}", start + 100, start + 110)
    statement, gpu = read(file), read(file).gpu
    busy = {"all": 1.1, "at 36": 0.1, "at 3.6": 0.01, "at None": None}
    assert column(statement, "busy_usd") == pytest.approx(busy)
    assert list(column(statement, "busy_usd")) == list(busy)
    assert (gpu.up_seconds, gpu.unpriced_seconds, gpu.down_seconds) == (1200, 400, 1200)
    assert (gpu.up_usd, gpu.down_usd) == pytest.approx((4.4, 6.6))
    assert column(statement, "sole_use_usd")["all"] == pytest.approx(11)


def test_a_request_id_is_billed_once_even_across_a_restart_but_all_work_is_charged(file):
    with life(file, 0, 10, 1) as writer:
        assert [work(writer, "a", n, n + 1, request_id="1") for n in (0, 1)] == [100, 0]
    with life(file, 20, 30, 1) as writer:
        assert work(writer, "a", 20, 21, request_id="1") == 0
        assert work(writer, "a", 21, 22, request_id="1", state="t") == 100
        assert work(writer, "b", 22, 23, request_id="1") == 100
        assert work(writer, account("a", key="other"), 23, 24, request_id="1") == 100
        assert [work(writer, "b", n, n + 1) for n in (24, 25)] == [100, 100]
    assert column(read(file), "billed_tokens") == {"a": 300, "b": 300}
    assert column(read(file), "busy_seconds") == {"a": 5, "b": 3}


def test_only_the_newest_request_ids_are_remembered(file, monkeypatch):
    for module in ("accounts", "store"):
        monkeypatch.setattr(f"tallgrass_server.ledger.{module}.REMEMBERED_IDS", 3)
    with life(file, 0, 10, 1) as writer:
        billed = [work(writer, "a", 0, 0, request_id=name) for name in "abcdda"]
    assert billed == [100, 100, 100, 100, 0, 100]
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("SELECT count(*) FROM billed").fetchone() == (3,)


def test_the_file_alone_at_any_moment_holds_work_that_is_still_out(file, tmp_path):
    with life(file, 0, 100, 3.6) as writer:
        call = writer.accounts.send(account("long"), None, 100)
        writer.accounts.clock.set(70)
        writer.write()
        killed = shutil.copy(file, tmp_path / "killed")
        writer.accounts.finish(call, 100, queued=50, computed=20)
    assert column(read(killed), "busy_seconds") == {"long": 70}
    assert column(read(file), "busy_seconds") == {"long": 20}
    with life(killed, 80, 90, 3.6) as writer:
        assert writer.accounts.spent("") == pytest.approx(0.07)
    assert read(killed).gpu.down_seconds == 10


def test_on_a_full_disk_nothing_is_lost_or_doubled(file, caplog):
    with life(file, 0, 2000, 1) as writer:
        with writer._writing:
            writer._store._database.execute("PRAGMA max_page_count = 1")
        for number in range(500):
            work(writer, f"run {number}", number, number + 1)
        for _ in range(2):
            assert "database or disk is full" in writer.statement(Query(), "").warning
        with writer._writing:
            writer._store._database.execute("PRAGMA max_page_count = 1000")
        statement = writer.statement(Query(), "")
    assert (statement.warning, statement.row_count) == ("", 500)
    assert (statement.total.billed_tokens, statement.total.busy_seconds) == (50_000, 500)
    assert [record.levelname for record in caplog.records] == ["ERROR", "WARNING"]


def test_a_ledger_that_cannot_be_made_at_the_start_is_made_later(tmp_path):
    (obstacle := tmp_path / "folder").touch()
    with life(obstacle / "ledger", 0, 10, 1) as writer:
        work(writer, "a", 0, 1)
        writer.write()
        assert writer.written_until == START
        obstacle.unlink()
    assert column(read(obstacle / "ledger"), "busy_seconds") == {"a": 1}


def test_old_minutes_become_hours_with_the_same_figures(file):
    with life(file, 30, 5000, 2) as writer:
        for start in range(100, 4900, 200):
            work(writer, f"run {start % 3}", start, start + 90)
    before, recent = read(file), read(file, since=START + 4010, until=START + 4190)
    assert (recent.since - START, recent.until - START, recent.total.busy_seconds) == (
        3960,
        4200,
        120,
    )
    with life(file, 3 * DAY, 3 * DAY + 1, 9):
        pass
    after = read(file, until=START + DAY)
    for name in ("busy_usd", "idle_usd", "sole_use_usd", "billed_tokens"):
        assert column(after, name) == pytest.approx(column(before, name))
    old = read(file, since=START + 4010, until=START + 4190)
    assert (old.since - START, old.until - START) == (3600, 7200)
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("SELECT count(*) FROM usage").fetchone() == (6,)


def test_a_ledger_that_is_unwritten_at_the_end_is_an_error(tmp_path):
    (obstacle := tmp_path / "folder").touch()
    with (
        pytest.raises(TallgrassError, match="costs of the last 10 s are not in"),
        life(obstacle / "ledger", 0, 10, 1) as writer,
    ):
        work(writer, "a", 0, 1)


def runs_of_the_last(writer, seconds):
    return sorted(column(writer.statement(Query(since_age=seconds), ""), "requests"))


@pytest.mark.parametrize("step", [-400 * DAY - 7, -3601.5, -45, 45, 7200, 5 * DAY + 13])
def test_ages_and_sums_stay_right_when_the_clock_is_set_during_a_life(file, step):
    with life(file, 0, 4000, 3.6) as writer:
        work(writer, "old", 100, 200)
        work(writer, "before", 3500, 3600)
        writer.write()
        work(writer, "unwritten", 3700, 3710)
        writer.accounts.clock.shift = step
        work(writer, "after", 3890, 3900)
        assert runs_of_the_last(writer, 5) == ["after"]
        assert runs_of_the_last(writer, 600) == ["after", "before", "unwritten"]
    assert list(column(read(file, since=START + step + 3850), "requests")) == ["after"]
    whole = read(file)
    assert (whole.since, whole.until) == (START + step, START + step + 4000)
    assert whole.gpu[1:3] == pytest.approx((4000, 220))
    assert whole.total.busy_usd == pytest.approx(0.22)


@pytest.mark.parametrize("step", [-9 * DAY, -500, 500, 9 * DAY])
def test_ages_and_downtime_stay_right_when_the_clock_is_set_between_two_lives(file, step):
    with life(file, -30 * DAY, 100 - 30 * DAY, 3.6, boot="earlier") as writer:
        work(writer, "ancient", -30 * DAY, 50 - 30 * DAY)
    with life(file, 0, 1000, 3.6, boot="this") as writer:
        work(writer, "first", 100, 200)
    with life(file, step + 1100, step + 1200, 3.6, boot="this", booted=step) as writer:
        work(writer, "second", step + 1100, step + 1150)
        assert runs_of_the_last(writer, 300) == ["second"]
        assert runs_of_the_last(writer, 1200) == ["first", "second"]
    assert read(file, since=START + step).gpu.down_seconds == pytest.approx(100, abs=60)
    assert (read(file).since, read(file).gpu.busy_seconds) == (START - 30 * DAY, 200)


def test_a_boot_with_its_clock_far_behind_moves_earlier_lives_only_until_that_is_mended(file):
    with life(file, 0, 1000, 3.6, boot="earlier") as writer:
        work(writer, "first", 100, 200)
    before, behind = read(file), 300 * DAY
    with life(file, 5000 - behind, 5100 - behind, 3.6, boot="this") as writer:
        work(writer, "second", 5000 - behind, 5050 - behind)
        assert runs_of_the_last(writer, 300) == ["second"]
        writer.accounts.clock.shift = behind
    assert read(file, until=START + 1000).rows[0][:7] == before.rows[0][:7]
    assert (read(file).since, read(file).gpu.down_seconds) == (START, 4000)


def test_the_real_clock_tells_how_far_the_systems_has_been_set(monkeypatch):
    clock, real = SystemClock(), time.time
    monkeypatch.setattr(time, "time", lambda: real() - 3600)
    assert clock.setting().shift == pytest.approx(-3600, abs=1)
    assert clock() == pytest.approx(real(), abs=1)
    assert clock.setting().booted == pytest.approx(SystemClock().setting().booted, abs=1)


def test_a_key_has_spent_what_is_not_final_yet_and_what_the_folders_other_ledgers_hold(file):
    with life(file.with_name("ledger-2.sqlite"), 0, 100, 3600) as writer:
        work(writer, account("a", key="k"), 0, 7)
    shutil.copy(file.with_name("ledger-2.sqlite"), file.with_name("ledger-backup.sqlite"))
    with life(file, 200, 300, 3600) as writer:
        writer.count_other_ledgers(file.parent)
        long = writer.accounts.send(account("long", key="other"), None, 100)
        work(writer, account("a", key="k"), 200, 210)
        assert writer.accounts.spent_so_far("k") == pytest.approx(7 + 5)
        writer.accounts.abandon(long)


def test_servers_that_share_a_folder_get_a_ledger_each(file):
    with life(file, 0, 1, 1):
        with LedgerWriter.in_folder(Accounts(Clock(), START, 1), file.parent) as second:
            assert second.file.name == "ledger-2.sqlite"
        with pytest.raises(InputError, match="another server writes"):
            LedgerWriter(Accounts(Clock(), START, 1), file)


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ("PRAGMA user_version = 3", "upgrade Tallgrass"),
        ("PRAGMA application_id = 0", "no Tallgrass ledger"),
        ("DROP TABLE usage", "damaged"),
        (None, "damaged"),
    ],
)
def test_a_file_that_is_no_usable_ledger_is_refused_and_left_alone(file, change, phrase):
    with life(file, 0, 1, 1):
        pass
    if change:
        with closing(sqlite3.connect(file)) as database:
            database.execute(change)
    else:
        file.write_text("not a database " * 100)
    content = file.read_bytes()
    for use in (read, lambda file: LedgerWriter(Accounts(Clock(), START, 1), file)):
        with pytest.raises(InputError, match=phrase):
            use(file)
    assert file.read_bytes() == content
