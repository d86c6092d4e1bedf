"""A query to a ledger, and the statement of costs that answers it. See docs/cost.md."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import NamedTuple

from tallgrass.cost.latency import add_histograms, percentile_ms
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InvalidRequest

MINUTE, HOUR = 60, 3600
TIMES = ("minute", "hour", "day")
# A ledger does not know its scorer's address, so only a client can group by that.
SCORER = "scorer"
GROUPINGS = ("run", "batch", "model", "key", SCORER, *TIMES)
# The attributes of a row by which a query can sort.
FIGURES = (
    *("requests", "errors", "billed_tokens", "cache_hits", "p50_ms", "p99_ms"),
    *("busy_seconds", "all_in_seconds", "busy_usd", "all_in_usd", "usd_per_badge", "usd_per_win"),
    *("decisions", "badges", "wins", "outcome", "last"),
)
# The year 9999, beyond which a date cannot be printed.
_LAST_TIME = 253_370_000_000


@dataclass(frozen=True)
class Query:
    """Which costs to read, and how to group them into rows."""

    by: tuple[str, ...] = ("run",)
    # Times are seconds since 1970.
    since: float | None = None
    until: float | None = None
    run: str | None = None
    batch: str | None = None
    # The most rows, or 0 for all.
    limit: int = 0
    # Where a time was given as an age, in seconds. A scorer counts these back by its own clock.
    since_age: float | None = None
    until_age: float | None = None
    # Only rows that have this in one of their names, whatever its case and accents.
    containing: str | None = None
    # One of `by` or of FIGURES; after a "-", the largest first. By default, by time and by cost.
    order: str | None = None

    def __post_init__(self) -> None:
        for name in self.by:
            if name not in GROUPINGS or self.by.count(name) > 1:
                names = ", ".join(GROUPINGS)
                raise InvalidRequest(f"cannot group by {quote(name)}; use each once of {names}")
        for time in (self.since, self.until, self.since_age, self.until_age):
            if time is not None and not 0 <= time < _LAST_TIME:
                raise InvalidRequest("a time range must lie between the years 1970 and 9998")
        if self.since is not None and self.until is not None and self.until <= self.since:
            raise InvalidRequest("the time range must end after it starts")
        if not 0 <= self.limit < 2**32:
            raise InvalidRequest(f"the limit is a number of rows, or 0 for all, not {self.limit}")
        if not f"{self.run}{self.batch}{self.containing}".isprintable():
            raise InvalidRequest("a run id, a batch id or a filter holds only printable characters")
        if self.order and self.order.removeprefix("-") not in (known := (*self.by, *FIGURES)):
            raise InvalidRequest(f"cannot sort by {quote(self.order)}; use {', '.join(known)}")

    def at(self, now: float) -> "Query":
        """The query with its ages turned into times."""
        since = self.since if self.since_age is None else max(0, now - self.since_age)
        until = self.until if self.until_age is None else max(0, now - self.until_age)
        return replace(self, since=since, until=until, since_age=None, until_age=None)


class Row(NamedTuple):
    """One group's use of the GPU. Dollars are None if none of its time had a price."""

    # Its value for each of the query's groupings.
    names: tuple[str, ...] = ()
    requests: int = 0
    failed_requests: int = 0
    billed_tokens: int = 0
    prompt_tokens: int = 0
    computed_tokens: int = 0
    busy_seconds: float = 0
    # Its share of the idle time.
    idle_seconds: float = 0
    sole_use_seconds: float = 0
    busy_usd: float | None = None
    idle_usd: float | None = None
    sole_use_usd: float | None = None
    first: float | None = None
    last: float | None = None
    # They never reached a model, and count under no run and no batch.
    refused_requests: int = 0
    # These four as its games have reported them. A match is a game that was won, lost or tied.
    decisions: int = 0
    badges: int | None = None
    wins: int = 0
    matches: int = 0
    # A histogram of its answered requests' time in the gateway.
    latency: str = ""
    # The time and the outcome of the newest report.
    reported: float | None = None
    outcome: str = ""

    @property
    def labels(self) -> list[str]:
        return [name or "(none)" for name in self.names]

    @property
    def all_in_usd(self) -> float | None:
        return _sum([self.busy_usd, self.idle_usd])

    @property
    def all_in_seconds(self) -> float:
        return self.busy_seconds + self.idle_seconds

    @property
    def errors(self) -> int:
        return self.failed_requests + self.refused_requests

    @property
    def cache_hits(self) -> float | None:
        """The share of its prompts' tokens that a cache supplied."""
        return 1 - self.computed_tokens / self.prompt_tokens if self.prompt_tokens else None

    @property
    def p50_ms(self) -> float | None:
        return percentile_ms(self.latency, 50)

    @property
    def p99_ms(self) -> float | None:
        return percentile_ms(self.latency, 99)

    @property
    def usd_per_badge(self) -> float | None:
        """All-in. None where the row has matches too, whose cost cannot be told from the rest."""
        usd = self.all_in_usd
        return usd / self.badges if usd is not None and self.badges and not self.matches else None

    @property
    def usd_per_win(self) -> float | None:
        """All-in. None where the row has games with badges too."""
        usd = self.all_in_usd
        return usd / self.wins if usd is not None and self.wins and self.badges is None else None


class Period(NamedTuple):
    """The whole GPU in one minute or hour. Time with no price adds no dollars."""

    start: int = 0
    up_seconds: float = 0
    busy_seconds: float = 0
    # Idle in an hour with no work, which therefore no run has a share of.
    unused_seconds: float = 0
    down_seconds: float = 0
    unpriced_seconds: float = 0
    up_usd: float = 0
    busy_usd: float = 0
    unused_usd: float = 0
    down_usd: float = 0

    @property
    def idle_seconds(self) -> float:
        return max(0, self.up_seconds - self.busy_seconds)

    @property
    def idle_share(self) -> float | None:
        return self.idle_seconds / self.up_seconds if self.up_seconds else None

    @property
    def idle_usd(self) -> float:
        return max(0, self.up_usd - self.busy_usd)


@dataclass(frozen=True)
class Statement:
    """The costs in a time range: a row for each group, and the whole GPU's time by period."""

    ledger_id: str
    # In the query's order.
    rows: Sequence[Row]
    # How many there are without a limit, and their sum.
    row_count: int
    total: Row
    periods: Sequence[Period]
    # The part of the range that the ledger covers. None if there is none.
    since: float | None
    until: float | None
    # The key to whose runs the rows are confined, if they are.
    only_key: str = ""
    # Why the newest figures are missing, if they are.
    warning: str = ""

    @property
    def gpu(self) -> Period:
        return add_periods(self.periods)

    @property
    def has_price(self) -> bool:
        return any(period.unpriced_seconds < period.up_seconds for period in self.periods)


def add_periods(periods: Sequence[Period], start: int = 0) -> Period:
    """The sum of some periods, as one that begins at `start`."""
    return Period(start, *map(math.fsum, list(zip(*periods, strict=True))[1:]))


def merge(statements: Sequence[Statement], query: Query) -> Statement:
    """Several GPUs' whole statements as one. A run's sole use adds up over its GPUs."""
    groups: dict[tuple[str, ...], list[Row]] = {}
    for statement in statements:
        for row in statement.rows:
            groups.setdefault(row.names, []).append(row)
    return Statement(
        "",
        top_rows([add_rows(rows) for rows in groups.values()], query),
        len(groups),
        add_rows([statement.total for statement in statements]),
        sorted(period for statement in statements for period in statement.periods),
        min(_known(statement.since for statement in statements), default=None),
        max(_known(statement.until for statement in statements), default=None),
        ", ".join(dict.fromkeys(s.only_key for s in statements if s.only_key)),
        "; ".join(statement.warning for statement in statements if statement.warning),
    )


def top_rows(rows: Sequence[Row], query: Query) -> list[Row]:
    """The rows in the query's order, up to its limit. Those that lack the figure come last."""
    rows = sorted(rows, key=attrgetter("names"))
    if not query.order:
        times = [index for index, name in enumerate(query.by) if name in TIMES]
        rows.sort(key=lambda r: ([r.names[i] for i in times], -(r.busy_usd or 0), -r.busy_seconds))
        return rows[: query.limit or None]
    if (name := query.order.removeprefix("-")) in query.by:
        values = [(row.names[query.by.index(name)], row) for row in rows]
    else:
        values = [(getattr(row, name), row) for row in rows]
    known = [pair for pair in values if pair[0] not in (None, "")]
    known.sort(key=itemgetter(0), reverse=query.order.startswith("-"))
    lacking = [pair for pair in values if pair[0] in (None, "")]
    return [row for _, row in (known + lacking)[: query.limit or None]]


def add_rows(rows: Sequence[Row]) -> Row:
    """The sum of some rows, under the first one's names."""
    if len(rows) < 2:
        return rows[0] if rows else Row()
    columns = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    newest = max(rows, key=lambda row: row.reported or 0)
    others = {
        "names": rows[0].names,
        "first": min(_known(columns["first"]), default=None),
        "last": max(_known(columns["last"]), default=None),
        "latency": add_histograms(*columns["latency"]),
        "reported": newest.reported,
        "outcome": newest.outcome,
    }
    return Row._make(others[name] if name in others else _sum(of) for name, of in columns.items())


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _sum(values: Iterable[float | None]) -> float | None:
    return sum(known) if (known := _known(values)) else None
