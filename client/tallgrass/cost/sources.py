"""One statement from any number of scorers and ledger files."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tallgrass.cost.ledger_query import read_statement
from tallgrass.cost.statement import Query, Statement, merge
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError
from tallgrass.system.console import printable, progress
from tallgrass.transport import connect
from tallgrass.transport.credentials import Credentials


def read_costs(sources: Sequence[str | Path], query: Query, timeout: float) -> Statement:
    """Read and add up the sources. If one fails, all do: a partial total would mislead."""
    # The top rows of a sum can come from far down in each part.
    whole = query if len(sources) == 1 else replace(query, limit=0)
    by_ledger: dict[str, Statement] = {}
    for source in sources:
        statement = _read(source, whole, timeout)
        if earlier := by_ledger.get(statement.ledger_id):
            progress.print(printable(f"{source} is a ledger named before; it counts once"))
            statement = max(earlier, statement, key=lambda copy: copy.until or 0)
        by_ledger[statement.ledger_id] = statement
    return statement if len(sources) == 1 else merge(list(by_ledger.values()), query)


def _read(source: str | Path, query: Query, timeout: float) -> Statement:
    if isinstance(source, Path):
        return read_statement(source.expanduser(), query)
    if ":" not in source:
        raise InputError(
            f"{quote(source)} is no server, and keeps no ledger. Give grpc://HOST:PORT or "
            "https://HOST:PORT; a file goes in --ledger, and `tallgrass report` sums up run folders"
        )
    with closing(connect(source, Credentials.find(), timeout)) as transport:
        return transport.costs(query, timeout)
