"""Writes a ledger file. tallgrass.cost.ledger_file has its format, and reads it."""

import math
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tallgrass.cost.ledger_file import (
    ADDED_COLUMNS,
    APPLICATION_ID,
    FORMAT_VERSION,
    SCHEMA,
    BadLedger,
    check_format,
    spent_by_key,
)
from tallgrass.cost.statement import HOUR, MINUTE
from tallgrass_server.ledger.accounts import REMEMBERED_IDS
from tallgrass_server.ledger.clock import Setting
from tallgrass_server.ledger.clock_shifts import Dated, shifts
from tallgrass_server.ledger.pending import Entry, PendingEntries

# Older minutes are merged into hours, so that a year's ledger stays small and quick to read.
_MINUTES_KEPT_FOR = 48 * HOUR
_PLACE = "slot = ? AND life = ? AND key = ? AND run = ? AND batch = ? AND model = ?"
# Only a writer needs it, so a ledger without it gets it when it is next written.
_CLOCKS = """CREATE TABLE IF NOT EXISTS clocks (
    life INTEGER PRIMARY KEY REFERENCES lives, boot TEXT, booted REAL NOT NULL, shift REAL NOT NULL
)"""
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)

# A row of `usage`: its slot, life, key, run, batch and model; and the rest.
_Usage = tuple[tuple[Any, ...], Entry]


class Store:
    """A ledger file, open for one server. sqlite3.Error means that a later try can succeed."""

    def __init__(self, file: Path, started: float, price: float | None) -> None:
        self._started, self._price = started, price
        # The clock's setting that the file agrees with.
        self._setting: Setting | None = None
        self._database = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(file)
        except BaseException as error:
            self._database.close()
            if getattr(error, "sqlite_errorcode", None) in _DAMAGE:
                raise BadLedger(f"{file} is damaged, or no Tallgrass ledger ({error})") from None
            raise

    def write(self, pending: PendingEntries, now: float, setting: Setting) -> None:
        """Add all these entries or none, with their times moved to the system clock."""
        shift = setting.shift
        with self._transaction() as database:
            if setting != self._setting:
                self._redate(setting, now)
            life = (self._life, self._started + shift, now + shift, self._price)
            database.execute("INSERT OR REPLACE INTO lives VALUES (?, ?, ?, ?)", life)
            rows = [((s, self._life, *who), entry) for (s, who), entry in pending.entries.items()]
            oldest = self._add(rows, shift)
            marks = [(fingerprint,) for fingerprint in pending.fingerprints]
            database.executemany("INSERT INTO billed (fingerprint) VALUES (?)", marks)
            database.execute(
                "DELETE FROM billed WHERE number <= (SELECT max(number) FROM billed) - ?",
                [REMEMBERED_IDS],
            )
            self._merge_minutes(now + shift, oldest)
        self._setting = setting

    def close(self) -> None:
        with suppress(sqlite3.Error):
            # Leaves one plain file, unless someone is reading it.
            self._database.execute("PRAGMA busy_timeout = 0")
            self._database.execute("PRAGMA journal_mode = DELETE")
        self._database.close()

    def _prepare(self, file: Path) -> None:
        database = self._database
        database.execute("PRAGMA temp_store = MEMORY")
        if database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0:
            with self._transaction():
                database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                database.execute("PRAGMA user_version = 1")
                for statement in SCHEMA:
                    database.execute(statement)
                database.execute("INSERT INTO ledger VALUES (?, 0)", [secrets.token_hex(16)])
        version = check_format(database, file)
        self.spent = spent_by_key(database)
        marks = database.execute("SELECT fingerprint FROM billed ORDER BY number")
        self.fingerprints: list[int] = [fingerprint for (fingerprint,) in marks]
        [self._life] = database.execute("SELECT ifnull(max(id), 0) + 1 FROM lives").fetchone()
        # With a log, readers never hold up a write. It is emptied into the file after each, so
        # that a copy of the file alone is whole even after a kill.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA wal_autocheckpoint = 1")
        database.execute("PRAGMA synchronous = NORMAL")
        if version < FORMAT_VERSION:
            self._migrate()

    def _migrate(self) -> None:
        """Bring format 1 up to date. It rewrites no row, and a kill leaves it wholly undone."""
        with self._transaction() as database:
            for name, (kind, value) in ADDED_COLUMNS.items():
                database.execute(f"ALTER TABLE usage ADD COLUMN {name} {kind} DEFAULT {value}")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _add(self, rows: Iterable[_Usage], shift: float = 0, slot_size: int = MINUTE) -> float:
        """Add rows of usage, moved in time. Gives the oldest slot among them."""
        oldest = math.inf
        for (slot, *who), entry in rows:
            # By its last moment, which lies in both its slot and its life.
            moment = max(slot, entry.last - 0.001, entry.reported or 0) + shift
            place, entry = (moment // slot_size * slot_size, *who), entry.moved(shift)
            for _, stored in self._select(_PLACE, *place):
                entry = stored.plus(entry)
            values = *place, *entry
            marks = ", ".join("?" * len(values))
            self._database.execute(f"INSERT OR REPLACE INTO usage VALUES ({marks})", values)
            oldest = min(oldest, place[0])
        return oldest

    def _select(self, where: str, *values: object) -> list[_Usage]:
        rows = self._database.execute(f"SELECT * FROM usage WHERE {where}", values)
        return [(row[:6], Entry._make(row[6:])) for row in rows]

    def _take(self, where: str, *values: object) -> list[_Usage]:
        rows = self._select(where, *values)
        self._database.execute(f"DELETE FROM usage WHERE {where}", values)
        return rows

    def _redate(self, setting: Setting, now: float) -> None:
        """Move what is stored to the system clock as it stands, so that every age stays true."""
        database, booted = self._database, setting.booted - setting.shift
        database.execute(_CLOCKS)
        stored = database.execute(
            "SELECT id, started, ended, boot, ifnull(booted, 0), ifnull(shift, 0) "
            "FROM lives LEFT JOIN clocks ON life = id ORDER BY id"
        ).fetchall()
        done = {row[0]: row[-1] for row in stored}
        lives = {n: Dated(n, start - s, end - s, *boot) for n, start, end, *boot, s in stored}
        lives[self._life] = Dated(self._life, self._started, now, setting.boot, booted)
        # Hours that were merged by a clock that was ahead are recent again.
        recent = (now + setting.shift - _MINUTES_KEPT_FOR) // HOUR * HOUR
        if database.execute(
            "UPDATE ledger SET hourly_before = ?1 WHERE hourly_before > ?1", [recent]
        ).rowcount:
            self._add(self._take("slot >= ?", recent))
        oldest = math.inf
        for life, shift in shifts(list(lives.values()), setting.shift):
            if change := shift - done.get(life, shift):
                moved = "UPDATE lives SET started = started + ?1, ended = ended + ?1 WHERE id = ?2"
                database.execute(moved, [change, life])
                oldest = min(oldest, self._add(self._take("life = ?", life), change))
            if change or life == self._life:
                clock = life, lives[life].boot, lives[life].booted, shift
                database.execute("INSERT OR REPLACE INTO clocks VALUES (?, ?, ?, ?)", clock)
        self._merge_minutes(now + setting.shift, oldest)

    def _merge_minutes(self, now: float, oldest_written: float) -> None:
        database = self._database
        [done] = database.execute("SELECT hourly_before FROM ledger").fetchone()
        until = max(done, int((now - _MINUTES_KEPT_FOR) // HOUR * HOUR))
        # A life that was moved back, or days with a full disk, can write before `done`.
        if (since := min(done, oldest_written)) == until:
            return
        minutes = self._take(f"slot >= ? AND slot < ? AND slot % {HOUR}", since, until)
        self._add(minutes, slot_size=HOUR)
        database.execute("UPDATE ledger SET hourly_before = ?", [until])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield self._database
