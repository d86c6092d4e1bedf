"""Where costs are read: running scorers, and ledger files."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from tallgrass.cost.ledger_file import open_ledger
from tallgrass.cost.ledger_query import read_statement
from tallgrass.cost.statement import Query, Statement
from tallgrass.protocol.address import DEFAULT_PORT, split_names
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError, Overloaded, asked_pause
from tallgrass.protocol.server_status import ServerStatus
from tallgrass.transport import connect
from tallgrass.transport.credentials import Credentials

# A status takes a scorer no work, so one that is this late is not coming.
_STATUS_SECONDS = 5

_Result = TypeVar("_Result")


class LedgerSource:
    """A ledger's file. One that is no ledger is refused at once."""

    def __init__(self, file: Path) -> None:
        self.name, self._file = str(file), file.expanduser()
        with open_ledger(self._file):
            pass

    def costs(self, query: Query) -> Statement:
        return read_statement(self._file, query.at(time.time()))


class ScorerSource:
    """A running scorer, asked with the user's key."""

    def __init__(self, address: str, timeout: float) -> None:
        if ":" not in address:
            raise InputError(
                f"{quote(address)} is no server, and keeps no ledger. Give grpc://HOST:PORT or "
                "https://HOST:PORT; a file goes in --ledger, and `tallgrass report` sums up runs"
            )
        self.name, self._timeout = address, timeout
        self._transport = connect(address, credentials := Credentials.find(), timeout)
        self._probe = connect(address, credentials, _STATUS_SECONDS)

    def costs(self, query: Query) -> Statement:
        return _within_rate(partial(self._transport.costs, query), self._timeout)

    def ledger(self) -> bytes:
        return _within_rate(self._transport.ledger, self._timeout)

    def status(self) -> ServerStatus:
        return _within_rate(self._probe.status, _STATUS_SECONDS)

    def close(self) -> None:
        self._transport.close()
        self._probe.close()


Source = LedgerSource | ScorerSource


@contextmanager
def open_sources(
    scorers: Sequence[str], ledgers: Sequence[Path], timeout: float
) -> Iterator[list[Source]]:
    """The sources that were named, each once. With none, $TALLGRASS_SCORER or this machine's."""
    if not (scorers or ledgers):
        named = split_names(os.environ.get("TALLGRASS_SCORER", ""))
        scorers = named or [f"grpc://127.0.0.1:{DEFAULT_PORT}"]
    with ExitStack() as stack:
        opened = (ScorerSource(address, timeout) for address in split_names(scorers))
        yield [
            *(stack.enter_context(closing(scorer)) for scorer in opened),
            *map(LedgerSource, dict.fromkeys(ledgers)),
        ]


def _within_rate(call: Callable[[float], _Result], seconds: float) -> _Result:
    """Make a call, and wait as asked while the key is over its rate."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return call(seconds)
        except Overloaded as error:
            if time.monotonic() + (pause := 0.05 + asked_pause(error)) >= deadline:
                raise
            time.sleep(pause)
