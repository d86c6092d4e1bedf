"""The top of the page: what the GPUs cost now and today, and how each of them is."""

import time
from collections.abc import Iterator, Mapping
from html import escape

from tallgrass.cost.money import dollars, duration
from tallgrass.cost.statement import HOUR, MINUTE, Query, Statement, add_periods
from tallgrass.cost.times import format_time
from tallgrass.cost.totals import Costs
from tallgrass.dashboard.fleet import Fleet, Health
from tallgrass.protocol.server_status import ServerStatus
from tallgrass.report.formats import counted, number

_DAY = 24 * HOUR
_RECENT_MINUTES = 5


class Glance:
    """Draws it, and remembers what a scorer had spent when it was lost."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._last_parts: dict[str, Statement] = {}

    def html(self) -> str:
        health = self._fleet.health()
        # Only the whole GPUs' figures are shown, so the filter spares the ledgers adding up rows.
        today = self._fleet.costs(Query(("key",), since=time.time() // _DAY * _DAY, run=""))
        self._last_parts.update(today.parts)
        tiles = "".join(
            f"<div><dt>{name}</dt><dd>{escape(figure)}</dd><dd>{escape(note)}</dd></div>"
            for name, figure, note in _tiles(health, today)
        )
        cards = "".join(
            _card(one.name, health.get(one.name), today, self._last_parts.get(one.name))
            for one in self._fleet.sources
        )
        return f'<dl class="tiles">{tiles}</dl><div class="gpus">{cards}</div>'


def _tiles(health: Mapping[str, Health], today: Costs) -> Iterator[tuple[str, str, str]]:
    running = [one for name, one in health.items() if not (one.failure or name in today.repeats)]
    prices = [one.status.gpu_hour_price if one.status else None for one in running]
    known = [price for price in prices if price is not None]
    missing = f"; without {counted(len(today.failures), 'scorer')}" if today.failures else ""
    unpriced = f", {len(prices) - len(known)} at no known price" * (len(known) < len(prices))
    rate = dollars(sum(known) if known else None)
    yield "An hour, now", rate, f"{counted(len(prices), 'GPU')} running{unpriced}{missing}"
    gpu, priced = today.statement.gpu, today.statement.has_price
    spent = _spent(today.statement) if today.parts else "-"
    yield "Spent today", spent, f"busy and idle, since 00:00 UTC{missing}"
    idle = dollars(gpu.idle_usd) if priced else duration(gpu.idle_seconds)
    note = f"{idle} with no request to work on" if gpu.up_seconds else "no GPU time is known"
    yield "Idle today", number(gpu.idle_share, ".0%"), note


def _spent(statement: Statement) -> str:
    gpu = statement.gpu
    is_in_dollars = statement.has_price or not gpu.up_seconds
    return dollars(gpu.up_usd) if is_in_dollars else duration(gpu.up_seconds)


def _card(name: str, health: Health | None, today: Costs, last: Statement | None) -> str:
    """One source. A ledger's file has no health."""
    part, failure = today.parts.get(name), today.failures.get(name)
    facts = {}
    if health and health.failure:
        state, facts = "lost", dict(_last_seen(health, last))
    elif health and health.status:
        state = "not ready" if health.status.outage else "ready"
        facts = dict(_running(health.status, part))
    else:
        state = "lost" if failure else "no status" if health else "file"
    if part:
        idle = f", {part.gpu.idle_share:.0%} idle" if part.periods else ""
        facts = {"Today": escape(_spent(part) + idle), **facts}
    if name in today.repeats:
        facts = {"Counted as": escape(today.repeats[name])}
    why = str(failure or (health.status.outage if health and health.status else ""))
    return (
        f'<section class="gpu" data-state="{state}"><h3><span>{escape(name)}</span>'
        f"<b>{state}</b></h3>{why and f'<p>{escape(why)}</p>'}"
        f"<dl>{''.join(f'<dt>{term}</dt><dd>{html}</dd>' for term, html in facts.items())}</dl>"
        "</section>"
    )


def _last_seen(health: Health, last: Statement | None) -> Iterator[tuple[str, str]]:
    if health.status:
        yield "Last seen", f"{format_time(health.seen)} UTC"
        if last:
            yield "That day", f"{_spent(last)} until then, which is in no total here"
        if price := health.status.gpu_hour_price:
            yield "Price", f"{dollars(price)} an hour, if its machine is still rented"


def _running(status: ServerStatus, today: Statement | None) -> Iterator[tuple[str, str]]:
    price = status.gpu_hour_price
    yield "Price", "none set" if price is None else f"{dollars(price)} an hour"
    if today and (share := _recent_idle_share(today)) is not None:
        yield "Busy", f"{1 - share:.0%} of the last {_RECENT_MINUTES} minutes"
    waiting = counted(status.queue_requests, "request")
    yield "Queue", f"{waiting} waiting; {status.queue_tokens:,} tokens to do"
    if status.idle_stop_seconds is not None:
        yield "Idle stop", f"in {duration(status.idle_stop_seconds)}, unless work comes"
    if status.max_spend_usd is not None:
        yield "Cap", _meter(status.spent_usd or 0, status.max_spend_usd)
    for budget in status.budgets:
        yield f"Key {escape(budget.key)}", _meter(budget.spent_usd, budget.budget_usd, " busy")
    if status.max_spend_usd is None and not status.budgets:
        yield "Budget", "none"


def _recent_idle_share(statement: Statement) -> float | None:
    since = (statement.until or 0) - _RECENT_MINUTES * MINUTE
    return add_periods([one for one in statement.periods if one.start >= since]).idle_share


def _meter(spent: float, most: float, kind: str = "") -> str:
    share = spent / most if most else 1
    meter = f'<meter value="{share:.3f}" low="0.75" high="0.9" optimum="0"></meter>'
    return f"{dollars(spent)}{kind} of {dollars(most)} {meter}"
