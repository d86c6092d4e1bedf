"""What the page shows, which its address holds."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any
from urllib.parse import urlencode

from tallgrass.cost.statement import Query
from tallgrass.cost.times import parse_age, parse_time
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError

# Each table's groupings.
TABLES = {
    "runs": ("run", "batch", "model", "key"),
    "batches": ("batch",),
    "models": ("model",),
    "keys": ("key",),
}
MOST_ROWS = 1000


@dataclass(frozen=True)
class View:
    """The parameters of the page's address. The first four are as `tallgrass cost`'s flags."""

    since: str | None = None
    until: str | None = None
    run: str | None = None
    batch: str | None = None
    table: str = "runs"
    filter: str = ""
    sort: str = ""
    rows: int = 25

    @classmethod
    def parse(cls, parameters: Mapping[str, str]) -> "View":
        given: dict[str, Any] = {f.name: parameters.get(f.name, f.default) for f in fields(cls)}
        if given["table"] not in TABLES:
            raise InputError(f"no table is named {quote(given['table'])}; use {', '.join(TABLES)}")
        if (rows := str(given["rows"])) not in map(str, range(1, MOST_ROWS + 1)):
            raise InputError(f"rows takes a number from 1 to {MOST_ROWS}, not {quote(rows)}")
        return replace(cls(**given), rows=int(rows))

    def link(self, **changes: Any) -> str:
        """The address of this view with some changes.

        >>> View(since="1h", filter="a").link(filter="", batch="x&y")
        '?since=1h&batch=x%26y'
        """
        wanted, usual = asdict(replace(self, **changes)), asdict(View())
        return (
            f"?{urlencode({name: wanted[name] for name in usual if wanted[name] != usual[name]})}"
        )

    def over_time(self) -> Query:
        """The query for the charts. An age stays an age, so the query is the same each time."""
        since, until = self.since or None, self.until or None
        since_age, until_age = parse_age(since), parse_age(until)
        query = Query(
            by=("minute",),
            since=parse_time(since, "From") if since_age is None else None,
            until=parse_time(until, "To") if until_age is None else None,
            since_age=since_age,
            until_age=until_age,
            run=self.run,
            batch=self.batch,
        )
        # Refuses a range that ends before it starts.
        query.at(time.time())
        return query

    def for_table(self) -> Query:
        return replace(
            self.over_time(),
            by=TABLES[self.table],
            containing=self.filter.strip() or None,
            order=self.sort or None,
            limit=self.rows,
        )
