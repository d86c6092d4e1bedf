"""The bottom of the page: runs, batches, models or keys, with links that sort and narrow them."""

from collections.abc import Callable, Iterator
from html import escape
from statistics import median_high
from typing import Any, NamedTuple

from tallgrass.cost.money import dollars, duration, places_for
from tallgrass.cost.report import TERMS
from tallgrass.cost.statement import MINUTE, Row, Statement
from tallgrass.cost.times import format_time
from tallgrass.dashboard.trends import milliseconds
from tallgrass.dashboard.view import MOST_ROWS, TABLES, View
from tallgrass.protocol.progress import PLAYING
from tallgrass.report.formats import number

# A game that has not reported for this long may have been killed, or have moved to another scorer.
_SILENT_SECONDS = 5 * MINUTE
_NOTE = (
    f"{TERMS} The cost of a badge or a win is the row's whole all-in cost, divided; a row with "
    "both has neither. Latency is time in the scorer, without the network. Errors are failed and "
    "refused requests; refusals count under no run or batch."
)


class _Column(NamedTuple):
    title: str
    # The grouping or the attribute of a Row that it shows, and sorts by.
    name: str
    html: Callable[[Row], str]
    is_text: bool = False


def table(statement: Statement, view: View, now: float) -> str:
    if not statement.rows:
        which = " match the filter" if view.filter.strip() else ""
        return f'<p class="empty">No {view.table} in this range{which}.</p>'
    name, *labels = _names(statement, view)
    # On a phone the first few columns are all that shows, so the cost comes before the labels.
    columns = [name, *_state(statement, view, now), *_figures(statement, view), *labels]
    order = view.sort or ("-busy_usd" if statement.has_price else "-busy_seconds")
    head = "".join(_header(column, view, order) for column in columns)
    body = "".join(f"<tr>{_cells(columns, row)}</tr>" for row in statement.rows)
    sums = ("" if column.is_text else column.html(statement.total) for column in columns[1:])
    foot = f'<td class="label">all {statement.row_count:,}</td><td>{"</td><td>".join(sums)}</td>'
    return (
        f'<div class="scroll" tabindex="0"><table><thead><tr>{head}</tr></thead><tbody>{body}'
        f"</tbody><tfoot><tr>{foot}</tr></tfoot></table>"
        f"</div>{_more(statement, view)}<p>{escape(_NOTE)}</p>"
    )


def _names(statement: Statement, view: View) -> Iterator[_Column]:
    def column(at: int, name: str) -> _Column:
        def html(row: Row) -> str:
            if name not in ("run", "batch"):
                return f"<span>{escape(row.labels[at])}</span>"
            link = view.link(table="runs", filter="", **{name: row.names[at]})
            return f'<a href="{escape(link)}">{escape(row.labels[at])}</a>'

        return _Column(name, name, html, is_text=True)

    for at, name in enumerate(TABLES[view.table]):
        if at == 0 or name == view.sort.lstrip("-") or any(r.names[at] for r in statement.rows):
            yield column(at, name)


def _state(statement: Statement, view: View, now: float) -> Iterator[_Column]:
    def state(row: Row) -> str:
        is_silent = row.outcome == PLAYING and now - (row.reported or 0) > _SILENT_SECONDS
        text = escape("no news" if is_silent else row.outcome)
        return f'<span data-state="{text}">{text}</span>'

    if view.table == "runs" and statement.total.outcome:
        yield _Column("state", "outcome", state, is_text=True)


def _figures(statement: Statement, view: View) -> Iterator[_Column]:
    def column(title: str, name: str, text: Callable[[Any], str] = number) -> _Column:
        return _Column(title, name, lambda row: text(getattr(row, name)))

    total = statement.total
    if statement.has_price:
        # The same for all, so that the decimal points line up.
        places = places_for(median_high(row.busy_usd or 0 for row in statement.rows))
        yield column("busy", "busy_usd", lambda usd: dollars(usd, places))
        yield column("all-in", "all_in_usd", lambda usd: dollars(usd, places))
    else:
        yield column("busy", "busy_seconds", duration)
        yield column("all-in", "all_in_seconds", duration)
    if total.outcome:
        yield column("decisions", "decisions")
    if total.badges is not None:
        yield column("badges", "badges")
    if total.badges and statement.has_price:
        yield column("all-in a\xa0badge", "usd_per_badge", dollars)
    # A run's state says whether it was won.
    if total.matches and view.table != "runs":
        yield _Column(
            "wins", "wins", lambda r: f"{r.wins:,} of {r.matches:,}" if r.matches else "-"
        )
    if total.wins and statement.has_price:
        yield column("all-in a\xa0win", "usd_per_win", dollars)
    yield column("requests", "requests")
    yield column("billed tokens", "billed_tokens")
    yield column("cache hits", "cache_hits", lambda share: number(share, ".0%"))
    yield column("median latency", "p50_ms", milliseconds)
    yield column("99% latency", "p99_ms", milliseconds)
    yield column("errors", "errors")
    yield column("last request", "last", lambda at: format_time(at, "%d %b %H:%M") if at else "-")


def _header(column: _Column, view: View, order: str) -> str:
    first = column.name if column.is_text else f"-{column.name}"
    other = f"-{column.name}" if column.is_text else column.name
    state = {column.name: "ascending", f"-{column.name}": "descending"}.get(order, "none")
    link = escape(view.link(sort=other if order == first else first))
    return (
        f'<th{_class(column)} aria-sort="{state}">'
        f'<a id="by-{column.name}" href="{link}">{column.title}</a></th>'
    )


def _cells(columns: list[_Column], row: Row) -> str:
    return "".join(f"<td{_class(column)}>{column.html(row)}</td>" for column in columns)


def _class(column: _Column) -> str:
    return ' class="label"' * column.is_text


def _more(statement: Statement, view: View) -> str:
    if len(statement.rows) == statement.row_count:
        return ""
    link = escape(view.link(rows=min(view.rows * 4, MOST_ROWS)))
    more = f' <a id="more" href="{link}">Show more</a>' * (view.rows < MOST_ROWS)
    shown = f"The first {len(statement.rows):,} of {statement.row_count:,}"
    return f"<p>{shown}; a download has all.{more}</p>"
