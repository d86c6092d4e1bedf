"""The ledger's file: its formats, which every later release must open, and how it is opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tallgrass.protocol.errors import InputError

FORMAT_VERSION = 2
# "TGCL", in the file's header.
APPLICATION_ID = 0x5447434C
# Format 1, which every ledger starts as.
SCHEMA = (
    "CREATE TABLE ledger (id TEXT NOT NULL, hourly_before INTEGER NOT NULL)",
    """CREATE TABLE lives (
        id INTEGER PRIMARY KEY, started REAL NOT NULL, ended REAL NOT NULL, price REAL
    )""",
    """CREATE TABLE usage (
        slot INTEGER, life INTEGER REFERENCES lives, key TEXT, run TEXT, batch TEXT, model TEXT,
        requests INTEGER NOT NULL, failed_requests INTEGER NOT NULL,
        billed_tokens INTEGER NOT NULL, prompt_tokens INTEGER NOT NULL,
        computed_tokens INTEGER NOT NULL, busy_us INTEGER NOT NULL,
        first REAL NOT NULL, last REAL NOT NULL,
        PRIMARY KEY (slot, life, key, run, batch, model)
    ) WITHOUT ROWID""",
    "CREATE TABLE billed (number INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL)",
)
# The columns that format 2 adds to `usage`, each with its type and its value in an older row.
ADDED_COLUMNS = {
    "refused_requests": ("INTEGER NOT NULL", "0"),
    "decisions": ("INTEGER NOT NULL", "0"),
    "badges": ("INTEGER", "NULL"),
    "wins": ("INTEGER NOT NULL", "0"),
    "matches": ("INTEGER NOT NULL", "0"),
    "latency": ("TEXT NOT NULL", "''"),
    "reported": ("REAL", "NULL"),
    "outcome": ("TEXT NOT NULL", "''"),
}
# The most that a scorer sends, and a client takes, as one copy.
MAX_COPY_BYTES = 2**30 - 1024


class BadLedger(InputError):
    """The file is no ledger that this release can use. It is left as it is."""


def check_format(database: sqlite3.Connection, file: Path) -> int:
    """The database's format version. Raises BadLedger unless this release can read it."""
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise BadLedger(f"{file} is no Tallgrass ledger")
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise BadLedger(
            f"{file} has format version {version}, and this release reads {FORMAT_VERSION}; "
            "upgrade Tallgrass"
        )
    return version


def spent_by_key(database: sqlite3.Connection) -> dict[str, float]:
    """Each key's busy cost."""
    spent = "SELECT key, total(busy_us * price) / 3.6e9 FROM usage JOIN lives ON id = life"
    return dict(database.execute(f"{spent} GROUP BY key"))


def spent_in_all(database: sqlite3.Connection) -> float:
    """What the GPU has cost, busy and idle."""
    [usd] = database.execute("SELECT total((ended - started) * price) / 3600 FROM lives").fetchone()
    return float(usd)


@contextmanager
def open_ledger(file: Path) -> Iterator[sqlite3.Connection]:
    """Open a ledger to read, as the newest format. It may be in use, or on a read-only volume."""
    if not file.is_file():
        problem = "is a folder; name the ledger in it" if file.is_dir() else "does not exist"
        raise BadLedger(f"{file} {problem}")
    try:
        with closing(_open(file)) as database:
            database.execute("PRAGMA temp_store = MEMORY")
            database.execute("BEGIN")
            if check_format(database, file) == 1:
                added = (f"{value} AS {name}" for name, (_, value) in ADDED_COLUMNS.items())
                view = f"SELECT *, {', '.join(added)} FROM main.usage"
                database.execute(f"CREATE TEMP VIEW usage AS {view}")
            yield database
    except InputError:
        raise
    except (sqlite3.Error, TypeError, KeyError, ValueError) as error:
        raise BadLedger(f"{file} is damaged, or no Tallgrass ledger ({error})") from None


def _open(file: Path) -> sqlite3.Connection:
    uri = f"{file.resolve().as_uri()}?mode=ro"
    database = sqlite3.connect(uri, uri=True, isolation_level=None)
    try:
        database.execute("PRAGMA schema_version")
    except sqlite3.Error:
        database.close()
        # A killed server's file needs an index beside it, unless it is declared never to change.
        return sqlite3.connect(f"{uri}&immutable=1", uri=True, isolation_level=None)
    return database
