"""Keeps the accounts in a ledger file, from its own thread, so that no disk holds up a request."""

import logging
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Self

from filelock import FileLock, Timeout

from tallgrass.cost.ledger_file import MAX_COPY_BYTES, BadLedger, open_ledger, spent_by_key
from tallgrass.cost.ledger_query import read_statement
from tallgrass.cost.statement import SCORER, Query, Statement
from tallgrass.protocol.errors import InputError, InvalidRequest, TallgrassError, Unavailable
from tallgrass_server.ledger.accounts import REMEMBERED_IDS, Accounts
from tallgrass_server.ledger.pending import PendingEntries
from tallgrass_server.ledger.store import Store

_WRITE_SECONDS = 0.4
_FAULTS = (sqlite3.Error, OSError)

_log = logging.getLogger(__name__)


class _InUse(InputError):
    """Another server is writing the ledger."""


class LedgerWriter:
    """Writes the accounts to their file a few times a second, and reads statements from it."""

    def __init__(self, accounts: Accounts, file: Path | None) -> None:
        """With no file, nothing is kept. A file that is no ledger is refused now."""
        self.accounts, self.file = accounts, file
        self.written_until = accounts.started
        self._store: Store | None = None
        self._claim = FileLock(f"{file}.lock", thread_local=False)
        self._unwritten = PendingEntries()
        self._fault = ""
        self._writing, self._stop = Lock(), Event()
        self._thread = Thread(target=self._keep, name="ledger", daemon=True)
        # A disk that is full now is no more a reason to stop than one that fills later.
        with suppress(*_FAULTS):
            self._open()

    @classmethod
    def in_folder(cls, accounts: Accounts, folder: Path) -> "LedgerWriter":
        """A writer of a folder's first ledger that no other server is writing."""
        names = ("ledger.sqlite" if n == 1 else f"ledger-{n}.sqlite" for n in count(1))
        while True:
            with suppress(_InUse):
                return cls(accounts, folder / next(names))

    @property
    def is_open(self) -> bool:
        """Whether the accounts have what earlier servers wrote."""
        return self._store is not None

    def other_ledgers(self, folder: Path) -> Iterator[Path]:
        """The ledgers of this data folder's other servers, running or gone."""
        for file in folder.glob("ledger*.sqlite"):
            is_own = self.file and file.resolve() == self.file.resolve()
            if re.fullmatch(r"ledger(-[0-9]+)?", file.stem) and file.stat().st_size and not is_own:
                yield file

    def count_other_ledgers(self, folder: Path) -> None:
        """Add to each key's spending what it has spent on other servers of this data folder."""
        for file in self.other_ledgers(folder):
            with open_ledger(file) as database:
                self.accounts.restore(spent_by_key(database), ())

    def __enter__(self) -> Self:
        self.write()
        self._thread.start()
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        self._stop.set()
        self._thread.join()
        self.write()
        if self._store:
            self._store.close()
        self._claim.release()
        if self._fault:
            lost = self.accounts.clock() - self.written_until
            loss = f"{self._fault}, so the costs of the last {lost:.0f} s are not in {self.file}"
            if kind is None:
                raise TallgrassError(loss)
            _log.error("%s", loss)

    def write(self) -> None:
        """Write what is pending. What cannot be written stays in memory for the next time."""
        with self._writing:
            pending, now = self.accounts.take()
            self._unwritten.include(pending)
            del self._unwritten.fingerprints[:-REMEMBERED_IDS]
            try:
                if store := self._open():
                    store.write(self._unwritten, now, self.accounts.clock.setting())
            except (*_FAULTS, InputError) as error:
                if not self._fault:
                    _log.error("Cannot write %s (%s). Costs wait in memory", self.file, error)
                self._fault = f"the scorer cannot write its ledger ({error})"
                return
            if self._fault:
                _log.warning("%s is up to date again", self.file)
            self._unwritten, self.written_until, self._fault = PendingEntries(), now, ""

    def statement(self, query: Query, only_key: str) -> Statement:
        if SCORER in query.by:
            raise InvalidRequest("a scorer has one ledger, so only a client can group by scorer")
        with self._reading() as file:
            query = query.at(self.accounts.clock() + self.accounts.clock.setting().shift)
            return replace(read_statement(file, query, only_key), warning=self._fault)

    def copy(self) -> bytes:
        """The whole ledger as it stands, as the bytes of a file."""
        with self._reading() as file, open_ledger(file) as database:
            if file.stat().st_size > MAX_COPY_BYTES:
                raise InvalidRequest("the ledger is over 1 GiB; copy it on the scorer's machine")
            return database.serialize()

    @contextmanager
    def _reading(self) -> Iterator[Path]:
        """The file, brought up to date."""
        if self.file is None:
            raise InvalidRequest("this scorer keeps no ledger")
        self.write()
        try:
            yield self.file
        except BadLedger as error:
            raise Unavailable(self._fault or str(error)) from None

    def _open(self) -> Store | None:
        if self.file and not self._store:
            if self.file.is_dir():
                raise BadLedger(f"{self.file} is a folder; name a file in it for the ledger")
            self.file.parent.mkdir(parents=True, exist_ok=True)
            try:
                if not self._claim.is_locked:
                    self._claim.acquire(blocking=False)
            except Timeout:
                raise _InUse(f"another server writes {self.file}; pick another --ledger") from None
            store = Store(self.file, self.accounts.started, self.accounts.price)
            self.accounts.restore(store.spent, store.fingerprints)
            store.fingerprints.clear()
            self._store = store
        return self._store

    def _keep(self) -> None:
        while not self._stop.wait(_WRITE_SECONDS):
            self.write()
