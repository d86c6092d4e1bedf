"""Real servers that have a price, and what their ledgers hold."""

from contextlib import closing

from tallgrass.cost.statement import Query
from tallgrass.transport import connect
from tallgrass.transport.credentials import Credentials
from tests.support.processes import STAND_IN, serving


def priced_server(folder):
    """At a dollar a second."""
    return serving(folder, "--model=sprout", "--in-process", "--gpu-hour-price=3600", env=STAND_IN)


def ledger_rows(server, batch):
    """By run."""
    with closing(connect(server.address, Credentials("", ""), 60)) as transport:
        rows = transport.costs(Query(batch=batch), 60).rows
    return {row.names[0]: row for row in rows}
