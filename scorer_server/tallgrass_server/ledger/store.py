"""Writes a ledger file. tallgrass._cost.ledger_file has its format, and reads it."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tallgrass._cost.ledger_file import (
    APPLICATION_ID,
    FORMAT_VERSION,
    SCHEMA,
    BadLedger,
    check_format,
)
from tallgrass._cost.statement import HOUR
from tallgrass_server.ledger.books import REMEMBERED_IDS
from tallgrass_server.ledger.posting import Entry, Posting

# Older minutes are merged into hours, so that a year's ledger stays small and quick to read.
_MINUTES_KEPT_FOR = 48 * HOUR
_COUNTS = Entry._fields[:-2]
_ADD_UP = (
    "ON CONFLICT (slot, life, key, run, batch, model) DO UPDATE SET "
    + "".join(f"{name} = {name} + excluded.{name}, " for name in _COUNTS)
    + "first = min(first, excluded.first), last = max(last, excluded.last)"
)
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)


class Store:
    """For one server process. sqlite3.Error means that a later try can succeed."""

    def __init__(self, file: Path, started: float, price: float | None) -> None:
        self._started, self._price = started, price
        self._database = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(file)
        except BaseException as error:
            self._database.close()
            if getattr(error, "sqlite_errorcode", None) in _DAMAGE:
                raise BadLedger(f"{file} is damaged, or no Tallgrass ledger ({error})") from None
            raise

    def write(self, posting: Posting, now: float) -> None:
        """All of it, or none."""
        with self._transaction() as database:
            life = (self._life, self._started, now, self._price)
            database.execute("INSERT OR REPLACE INTO lives VALUES (?, ?, ?, ?)", life)
            rows = [(s, self._life, *who, *entry) for (s, who), entry in posting.entries.items()]
            database.executemany(f"INSERT INTO usage VALUES (?{', ?' * 13}) {_ADD_UP}", rows)
            marks = [(fingerprint,) for fingerprint in posting.fingerprints]
            database.executemany("INSERT INTO billed (fingerprint) VALUES (?)", marks)
            database.execute(
                "DELETE FROM billed WHERE number <= (SELECT max(number) FROM billed) - ?",
                [REMEMBERED_IDS],
            )
            self._merge_minutes(now, min((row[0] for row in rows), default=now))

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
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                for statement in SCHEMA:
                    database.execute(statement)
                database.execute("INSERT INTO ledger VALUES (?, 0)", [secrets.token_hex(16)])
        check_format(database, file)
        spent = "SELECT key, total(busy_us * price) / 3.6e9 FROM usage JOIN lives ON id = life"
        self.spent: dict[str, float] = dict(database.execute(f"{spent} GROUP BY key"))
        marks = database.execute("SELECT fingerprint FROM billed ORDER BY number")
        self.fingerprints: list[int] = [fingerprint for (fingerprint,) in marks]
        [self._life] = database.execute("SELECT ifnull(max(id), 0) + 1 FROM lives").fetchone()
        # With a log, readers never hold up a write. It is emptied into the file after each, so
        # that a copy of the file alone is whole even after a kill.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA wal_autocheckpoint = 1")
        database.execute("PRAGMA synchronous = NORMAL")

    def _merge_minutes(self, now: float, oldest_written: float) -> None:
        database = self._database
        [done] = database.execute("SELECT hourly_before FROM ledger").fetchone()
        until = max(done, int((now - _MINUTES_KEPT_FOR) // HOUR * HOUR))
        # A clock that was set back, or days with a full disk, can write before `done`.
        if (since := min(done, oldest_written)) == until:
            return
        minutes = f"FROM usage WHERE slot >= ? AND slot < ? AND slot % {HOUR}"
        columns = f"slot - slot % {HOUR}, life, key, run, batch, model, {', '.join(Entry._fields)}"
        database.execute(f"INSERT INTO usage SELECT {columns} {minutes} {_ADD_UP}", [since, until])
        database.execute(f"DELETE {minutes}", [since, until])
        database.execute("UPDATE ledger SET hourly_before = ?", [until])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield self._database
