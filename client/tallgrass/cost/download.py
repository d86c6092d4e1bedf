"""Saves a running scorer's ledger as a file."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tallgrass.cost.ledger_file import BadLedger, open_ledger
from tallgrass.cost.sources import ScorerSource
from tallgrass.cost.statement import Statement
from tallgrass.protocol.errors import BadReply, InputError
from tallgrass.system.files import atomic_write

# In SQLite's header, these two bytes say whether a file has a write-ahead log beside it.
_JOURNAL_MODE, _NO_LOG = slice(18, 20), b"\1\1"


def download_ledger(scorer: ScorerSource, statement: Statement, file: Path) -> None:
    """Write a copy, which replaces nothing but an earlier copy. `statement` is the scorer's."""
    if statement.only_key:
        raise InputError(
            f"the ledger holds every key's runs, so --download takes an admin key, which "
            f"{statement.only_key} is not. --csv or --json saves that key's own rows"
        )
    if file.exists() and not _is_copy_of(statement.ledger_id, file):
        raise InputError(f"{file} exists, and is no earlier copy of this ledger; name another file")
    content = bytearray(scorer.ledger())
    content[_JOURNAL_MODE] = _NO_LOG
    _check(content, scorer.name)
    with atomic_write(file, sync=True) as out:
        out.write(content)


def _is_copy_of(ledger_id: str, file: Path) -> bool:
    """False for the scorer's own file too, which has a lock beside it."""
    try:
        with open_ledger(file) as database:
            is_same = database.execute("SELECT id FROM ledger").fetchone() == (ledger_id,)
    except BadLedger:
        return False
    return is_same and not Path(f"{file.resolve()}.lock").exists()


def _check(content: bytearray, scorer: str) -> None:
    """Find damage now, while the machine is still there."""
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(content)
            database.execute("SELECT id FROM ledger")
            [finding] = database.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        finding = str(error)
    if finding != "ok":
        raise BadReply(f"{scorer} sent no whole ledger ({finding}); nothing is saved")
