"""Answers a query from a ledger's file. SQLite groups and sorts, so few rows reach Python."""

import math
import sqlite3
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from tallgrass.cost.latency import add_histograms, percentile_ms
from tallgrass.cost.ledger_file import open_ledger
from tallgrass.cost.statement import HOUR, TIMES, Period, Query, Row, Statement, add_periods
from tallgrass.cost.uptime import Lifetime, Uptime
from tallgrass.system.search import folded

_TIME_NAMES = {
    "minute": "strftime('%Y-%m-%d %H:%M', slot, 'unixepoch')",
    "hour": "strftime('%Y-%m-%d %H:00', slot, 'unixepoch')",
    "day": "strftime('%Y-%m-%d', slot, 'unixepoch')",
}
_IDLE_SECONDS = "sum(busy_us * idle_per_busy) / 1e6"
_BUSY_USD = "sum(busy_us * price) / 3.6e9"
_IDLE_USD = "sum(busy_us * price * idle_usd_per_busy) / 3.6e9"
_ALL_IN_USD = f"({_BUSY_USD} + {_IDLE_USD})"
_LATENCY = "ifnull(group_concat(nullif(latency, '')), '')"
# Each attribute of a Row, but for its names and its sole use, over a group of the ledger's rows.
_SQL = {
    **{
        name: f"sum({name})"
        for name in (
            *("requests", "failed_requests", "refused_requests"),
            *("billed_tokens", "prompt_tokens", "computed_tokens"),
            *("decisions", "badges", "wins", "matches"),
        )
    },
    "busy_seconds": "sum(busy_us) / 1e6",
    "idle_seconds": _IDLE_SECONDS,
    "busy_usd": _BUSY_USD,
    "idle_usd": _IDLE_USD,
    "first": "nullif(min(first), 9e999)",
    "last": "nullif(max(last), -9e999)",
    "latency": _LATENCY,
    "reported": "max(reported)",
    "outcome": "substr(max(printf('%016.3f', reported) || nullif(outcome, '')), 17)",
    "errors": "sum(failed_requests + refused_requests)",
    "cache_hits": "1 - 1.0 * sum(computed_tokens) / sum(prompt_tokens)",
    "p50_ms": f"percentile_ms({_LATENCY}, 50)",
    "p99_ms": f"percentile_ms({_LATENCY}, 99)",
    "all_in_seconds": f"sum(busy_us) / 1e6 + {_IDLE_SECONDS}",
    "all_in_usd": _ALL_IN_USD,
    "usd_per_badge": f"CASE WHEN sum(matches) = 0 THEN {_ALL_IN_USD} / sum(badges) END",
    "usd_per_win": f"CASE WHEN sum(badges) IS NULL THEN {_ALL_IN_USD} / sum(wins) END",
}
_SUMS = ", ".join(_SQL.get(name, "NULL") for name in Row._fields[1:])
# Refusals belong to no run, and must not pass for one.
_MORE_THAN_REFUSALS = "HAVING max(last > 0 OR reported > 0)"


def read_statement(file: Path, query: Query, only_key: str = "") -> Statement:
    """Answer a query from a ledger file. With `only_key`, the rows are that API key's alone."""
    with open_ledger(file) as database:
        database.create_function("percentile_ms", 2, percentile_ms, deterministic=True)
        database.create_function("folded", 1, folded, deterministic=True)
        return _statement(database, query, only_key)


def _statement(database: sqlite3.Connection, query: Query, only_key: str) -> Statement:
    ledger_id, hourly_before = database.execute("SELECT id, hourly_before FROM ledger").fetchone()
    lives = database.execute("SELECT id, started, ended, price FROM lives")
    uptime = Uptime(map(Lifetime._make, lives), hourly_before)
    since = uptime.slot(query.since or 0)[0]
    until = math.inf if query.until is None else uptime.slot(math.ceil(query.until) - 1)[1]
    in_range = "slot >= :since AND slot < :until"
    filters = {"key": only_key or None, "run": query.run, "batch": query.batch}
    values = {"since": since, "until": until, "limit": query.limit, "text": query.containing}

    slots = f"SELECT slot, life, sum(busy_us) / 1e6 FROM usage WHERE {in_range} GROUP BY 1, 2"
    busy = {(slot, life): seconds for slot, life, seconds in database.execute(slots, values)}
    periods = uptime.periods(since, until, busy)
    _write_rates(database, periods, list(busy), uptime.prices)

    wanted = [f"{name} = :{name}" for name, value in filters.items() if value is not None]
    if query.containing:
        names = " || char(10) || ".join(_TIME_NAMES.get(name, name) for name in query.by)
        # SQLite folds only ASCII, but needs no call to Python for that.
        is_ascii = f"length({names}) = length(CAST({names} AS BLOB))"
        plain = f"CASE WHEN {is_ascii} THEN lower({names}) ELSE folded({names}) END"
        wanted.append(f"instr({plain}, folded(:text))")
    source = "FROM usage CROSS JOIN rates USING (slot, life) WHERE "
    source += " AND ".join([in_range, *wanted])
    found, count = _groups(database, query, source, values | filters)
    rows = [_row(group, len(query.by), uptime, since) for group in found]
    sums = database.execute(f"SELECT count(*), {_SUMS} {source}", values | filters).fetchone()
    total = _row(sums, 0, uptime, since) if sums[0] else Row()
    start, end = uptime.covered(since, until)
    return Statement(ledger_id, rows, count, total, periods, start, end, only_key)


def _groups(
    database: sqlite3.Connection, query: Query, source: str, values: Mapping[str, object]
) -> tuple[list[tuple[Any, ...]], int]:
    """The rows within the query's limit, and how many there are in all."""
    names = ", ".join(query.by)
    named = ", ".join(f"{_TIME_NAMES.get(name, name)} AS {name}" for name in query.by)
    grouping = f"GROUP BY {names} {_MORE_THAN_REFUSALS if {'run', 'batch'} & {*query.by} else ''}"
    keys = _sort_keys(query)
    count = None
    if query.limit:
        # Ranking by a sum or two, and then adding up only the top groups, takes half the time.
        ranks = ", ".join(f"{key} AS rank{n}" for n, (key, _) in enumerate(keys))
        ranked = f"SELECT {named}, {ranks} {source} {grouping}"
        database.execute(f"CREATE TEMP TABLE ranked AS {ranked}", values)
        [count] = database.execute("SELECT count(*) FROM ranked").fetchone()
        order = ", ".join(f"rank{n} {way} NULLS LAST" for n, (_, way) in enumerate(keys))
        top = f"SELECT {names} FROM ranked ORDER BY {order}, {names} LIMIT :limit"
        source += f" AND ({names}) IN ({top})"
    order = ", ".join(f"{key} {way} NULLS LAST" for key, way in keys)
    grouped = f"SELECT {named}, count(*), {_SUMS} {source} {grouping} ORDER BY {order}, {names}"
    groups = database.execute(grouped, values).fetchall()
    return groups, len(groups) if count is None else count


def _sort_keys(query: Query) -> list[tuple[str, str]]:
    """The query's order, as expressions with their directions."""
    if not query.order:
        times = [(_TIME_NAMES[name], "ASC") for name in query.by if name in TIMES]
        return [*times, (_BUSY_USD, "DESC"), (_SQL["busy_seconds"], "DESC")]
    name = query.order.removeprefix("-")
    key = _SQL.get(name) or _TIME_NAMES.get(name) or f"nullif({name}, '')"
    return [(key, "DESC" if query.order.startswith("-") else "ASC")]


def _write_rates(
    database: sqlite3.Connection,
    periods: Sequence[Period],
    slots: Sequence[tuple[int, int]],
    prices: Mapping[int, float | None],
) -> None:
    """Fill a temporary table with each slot's price, and its hour's idle time for a busy second."""
    shares = {}
    for hour, inside in groupby(periods, lambda period: period.start // HOUR):
        gpu = add_periods(list(inside))
        shares[hour] = _excess(gpu.up_seconds, gpu.busy_seconds), _excess(gpu.up_usd, gpu.busy_usd)
    database.execute(
        "CREATE TEMP TABLE rates (slot INTEGER, life INTEGER, price, idle_per_busy, "
        "idle_usd_per_busy, PRIMARY KEY (slot, life)) WITHOUT ROWID"
    )
    rates = [(slot, life, prices[life], *shares.get(slot // HOUR, (0, 0))) for slot, life in slots]
    database.executemany("INSERT INTO rates VALUES (?, ?, ?, ?, ?)", rates)


def _excess(whole: float, part: float) -> float:
    return max(0, whole / part - 1) if part else 0


def _row(found: tuple[Any, ...], names: int, uptime: Uptime, since: float) -> Row:
    """A Row from a group's names, the number of the ledger's rows in it, and its sums."""
    row = Row(found[:names], *found[names + 1 :])
    first, seconds, usd = row.first, 0.0, None
    if first is not None and row.last is not None:
        # A request that ends in the range can have come before it.
        first = max(first, since)
        seconds = row.last - first
        usd = None if row.busy_usd is None else uptime.rent(first, row.last)
    return row._replace(
        first=first,
        sole_use_seconds=seconds,
        sole_use_usd=usd,
        latency=add_histograms(row.latency) if found[names] > 1 else row.latency,
        outcome=row.outcome or "",
    )
