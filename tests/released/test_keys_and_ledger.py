"""A data folder that `tallgrass keys` and `tallgrass serve` of release 525a027 wrote."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import asdict
from itertools import count
from pathlib import Path

import pytest

from tallgrass.cost.ledger_file import ADDED_COLUMNS
from tallgrass_server.access.guard import Guard
from tallgrass_server.access.keys import KeyFile
from tests.support.ledgers import START, account, column, life, read, work
from tests.support.processes import tallgrass

RELEASE = Path(__file__).with_name("525a027")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASE / "data", tmp_path / "data")


def printed(ledger, *flags):
    result = tallgrass("cost", "--ledger", ledger, "--by=key,run", "--json", *flags)
    return json.loads(result.stdout)


def within(found, expected):
    """`found` without the fields that the release did not have."""
    if isinstance(expected, list):
        return [within(one, other) for one, other in zip(found, expected, strict=True)]
    if isinstance(expected, dict):
        return {name: within(found[name], value) for name, value in expected.items()}
    return found


def test_its_keys_work_and_keep_every_field_through_a_change(folder):
    file, written = KeyFile(folder), json.loads((folder / "keys.json").read_text())["keys"]
    for name, secret in json.loads((RELEASE / "test-keys.json").read_text()).items():
        assert Guard(file).identify(f"Bearer {secret}").name == name
    file.add("new", None)
    assert [asdict(key) for key in file.read()[:-1]] == written


def test_its_ledger_gives_the_figures_that_it_printed_before_and_after_a_new_life(folder):
    ledger, expected = folder / "ledger.sqlite", json.loads((RELEASE / "cost.json").read_text())
    content = ledger.read_bytes()
    assert within(printed(ledger), expected) == expected
    assert ledger.read_bytes() == content
    before = read(ledger, "key")
    later = max(time.time(), before.until + 7200) - START
    with life(ledger, later, later + 10, 3600) as writer:
        assert writer.accounts.spent("ada") == pytest.approx(column(before, "busy_usd")["ada"])
        work(writer, account("new", key="new"), later, later + 1)
    after = read(ledger, "key")
    assert after.since == before.since
    for name in ("requests", "billed_tokens", "busy_usd", "all_in_usd", "first", "last"):
        assert column(after, name) == pytest.approx(column(after, name) | column(before, name))


# Opens a ledger to write, and is killed just before its Nth statement.
KILLED = """
import os, sqlite3, sys
from pathlib import Path
from tallgrass_server.ledger.store import Store

left, connect = int(sys.argv[2]), sqlite3.connect

def count_down(statement):
    global left
    left -= statement.startswith(("BEGIN", "ALTER", "COMMIT")) or " = " in statement
    if left <= 0:
        os.kill(os.getpid(), 9)

def traced(*arguments, **options):
    database = connect(*arguments, **options)
    database.set_trace_callback(count_down)
    return database

sqlite3.connect = traced
Store(Path(sys.argv[1]), 0, None)
os._exit(0)
"""


def test_its_ledger_is_whole_after_a_kill_at_any_step_of_its_migration(tmp_path):
    original = RELEASE / "data/ledger.sqlite"
    expected = read(Path(shutil.copy(original, tmp_path / "original")), "key", "run")
    for step in count(1):
        shutil.copy(original, ledger := tmp_path / f"killed at {step}")
        ending = subprocess.run([sys.executable, "-c", KILLED, ledger, str(step)]).returncode
        assert ending in (0, -9)
        assert read(ledger, "key", "run") == expected
        with life(ledger, later := expected.until + 3 * 86_400 - START, later + 10, 1) as writer:
            work(writer, "new", later, later + 1)
        after = read(ledger, "run")
        assert after.total.requests == expected.total.requests + 1
        assert after.total.p50_ms == pytest.approx(1000, rel=0.03)
        with closing(sqlite3.connect(ledger)) as database:
            assert database.execute("PRAGMA user_version").fetchone() == (2,)
        if ending == 0:
            break
    assert step > len(ADDED_COLUMNS)
