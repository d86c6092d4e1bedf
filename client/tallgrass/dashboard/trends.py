"""The middle of the page: six figures for the chosen range, each with its chart over time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from html import escape

from tallgrass.cost import charts
from tallgrass.cost.latency import percentiles_ms
from tallgrass.cost.money import dollars, duration
from tallgrass.cost.report import cost_warnings, subject_of, time_range
from tallgrass.cost.statement import Query, Row, Statement
from tallgrass.cost.timeline import Timeline
from tallgrass.cost.totals import Costs
from tallgrass.report.bar_charts import bar_chart
from tallgrass.report.document import Bar, BarChart
from tallgrass.report.formats import counted, number, rounded


def trends(costs: Costs, query: Query) -> str:
    """`costs` is by minute."""
    statement = costs.statement
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in cost_warnings(costs))
    if not statement.periods:
        return f'{notes}<p class="empty">No GPU time is known in this range.</p>'
    panels = "".join(
        f'<section class="panel" data-name="{name}"><h3>{name}</h3><b>{escape(figure)}</b>'
        f"<p>{escape(chart.title)}</p>{bar_chart(replace(chart, title=''))}<output></output>"
        "</section>"
        for name, figure, chart in _panels(statement, query)
    )
    covered = f"{time_range(statement)}. Each column is {_one(Timeline(statement).step)}."
    return f'{notes}<p>{covered}</p><div class="panels">{panels}</div>'


def _panels(statement: Statement, query: Query) -> Iterator[tuple[str, str, BarChart]]:
    """Each panel's name, its figure, and its chart, whose title explains the figure."""
    total, steps, priced = statement.total, list(Timeline(statement)), statement.has_price

    def chart(
        title: str,
        parts: Sequence[str],
        amounts: Callable[[Row], Sequence[float | None]],
        format_amount: Callable[[float], str] = rounded,
    ) -> BarChart:
        bars = [Bar(step.label, [a or 0 for a in amounts(step.row)]) for step in steps]
        return BarChart(title, parts, bars, format_amount, vertical=True)

    money: Callable[[float], str] = dollars if priced else duration
    whole = money(statement.gpu.up_usd if priced else statement.gpu.up_seconds)
    if subject := subject_of(statement, query):
        title = f"all-in, for {subject}; the GPUs in all: {whole}"
        spend = chart(title, ("busy", "share of idle"), lambda r: charts.all_in(r, priced))
        spend = replace(spend, format_amount=charts.axis_format(spend.bars, priced))
        yield "Spend", money(sum(charts.all_in(total, priced))), spend
    else:
        title = f"{duration(statement.gpu.up_seconds)} of GPU time, "
        title += f"{number(statement.gpu.idle_share, '.0%')} of it idle"
        if down := statement.gpu.down_seconds:
            title += f"; without {duration(down)} of downtime between one server and the next"
        yield "Spend", whole, replace(charts.over_time(statement), title=title)

    title = f"billed, in {counted(total.requests, 'request')}"
    billed = chart(title, ["billed"], lambda row: [row.billed_tokens])
    yield "Tokens", rounded(total.billed_tokens), billed

    decisions = chart(_results(total), ["decisions"], lambda row: [row.decisions])
    yield "Decisions", rounded(total.decisions), decisions

    p50, p90, p99 = map(milliseconds, percentiles_ms(total.latency))
    title = f"the median in the scorer; 90% took up to {p90}, and 99% up to {p99}"
    title = title if total.latency else "no request was timed"
    times = chart(
        title, ("median", "90%", "99%"), lambda r: percentiles_ms(r.latency), milliseconds
    )
    yield "Latency", p50, replace(times, levels=True)

    title = "of the prompts' tokens needed no computing"
    hits = chart(title, ["cache hits"], lambda row: [row.cache_hits], "{:.0%}".format)
    yield "Cache hits", number(total.cache_hits, ".0%"), hits

    title = f"{total.failed_requests:,} failed in a model"
    if query.run is None and query.batch is None:
        title += f", and {total.refused_requests:,} were refused before one"
    kinds = ("failed", "refused")
    errors = chart(title, kinds, lambda row: [row.failed_requests, row.refused_requests])
    yield "Errors", rounded(total.errors), errors


def milliseconds(amount: float | None) -> str:
    return "-" if amount is None else f"{amount:,g} ms"


def _results(total: Row) -> str:
    badges = [counted(total.badges, "badge")] if total.badges is not None else []
    wins = [f"{total.wins:,} of {counted(total.matches, 'game')} won"] if total.matches else []
    return ", and ".join(badges + wins) or "as games report them"


def _one(step: str) -> str:
    return step if step[0].isdigit() else f"one {step}"
