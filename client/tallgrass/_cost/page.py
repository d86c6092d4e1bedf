"""A statement as one page with charts."""

from itertools import groupby

from tallgrass._cost.money import dollars, duration, list_usd
from tallgrass._cost.statement import HOUR, MINUTE, Period, Statement, add_periods
from tallgrass._cost.times import format_time
from tallgrass._cost.words import Words
from tallgrass._page import parts
from tallgrass._page.bars import Stack, bar_chart, column_chart

_MOST_BARS, _MOST_COLUMNS = 12, 72
_DAY = 24 * HOUR
# What a column can stand for, and how its time is written.
_STEPS = {
    "minute": (MINUTE, "%H:%M"),
    "10 minutes": (10 * MINUTE, "%H:%M"),
    "hour": (HOUR, "%d %b %H:%M"),
    "day": (_DAY, "%d %b"),
    "30 days": (30 * _DAY, "%d %b %Y"),
}


def cost_page(words: Words) -> str:
    statement = words.statement
    body = [parts.paragraph(words.span())]
    body += [parts.paragraph(note, is_note=True) for note in words.notes()]
    if not statement.periods:
        return parts.page("No GPU time", body)
    tiles = [(row[0], row[-1 if statement.has_price else 1]) for row in words.gpu()[1]]
    gpu = statement.gpu
    idle = f"{max(0, 1 - gpu.busy_seconds / gpu.up_seconds):.0%}" if gpu.up_seconds else "-"
    tiles += [("idle share", idle), ("billed tokens", _count(statement.total.billed_tokens))]
    charts = [_over_time(statement), _by_group(words), _methods(words)]
    body += [parts.tiles(tiles), parts.charts(charts)]
    if line := words.per_million():
        body.append(parts.paragraph(line))
    if statement.rows:
        body.append(parts.table(*words.groups(), labels=len(words.query.by)))
    spent = f"{dollars(gpu.up_usd)} for " if statement.has_price else ""
    return parts.page(f"{spent}{duration(gpu.up_seconds)} of GPU time", body)


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**7 else f"{number / 1e6:,.0f} M"


def _over_time(statement: Statement) -> str:
    periods, priced = statement.periods, statement.has_price
    first, last = periods[0].start, periods[-1].start
    is_hourly = any(max(period.up_seconds, period.down_seconds) > MINUTE for period in periods)
    fitting = (
        name
        for name, (size, _) in _STEPS.items()
        if (last - first) / size < _MOST_COLUMNS and (size >= HOUR or not is_hourly)
    )
    size, form = _STEPS[name := next(fitting, "30 days")]
    sums = {n: add_periods(list(p)) for n, p in groupby(periods, lambda p: p.start // size)}
    stacks = [
        Stack(format_time(n * size, form), _amounts(sums.get(n, Period()), priced))
        for n in range(first // size, last // size + 1)
    ]
    title = f"{'Cost' if priced else 'GPU time'} for each {name} (UTC)"
    return column_chart(
        title, ("busy", "idle", "downtime"), stacks, dollars if priced else duration
    )


def _amounts(gpu: Period, priced: bool) -> list[float]:
    if priced:
        return [gpu.busy_usd, gpu.up_usd - gpu.busy_usd, gpu.down_usd]
    return [gpu.busy_seconds, gpu.up_seconds - gpu.busy_seconds, gpu.down_seconds]


def _by_group(words: Words) -> str:
    priced = words.statement.has_price
    stacks = [
        Stack(
            ", ".join(name or "(none)" for name in row.names),
            [row.busy_usd or 0, row.idle_usd or 0]
            if priced
            else [row.busy_seconds, row.idle_seconds],
        )
        for row in words.statement.rows
    ]
    stacks.sort(key=lambda stack: -sum(stack.amounts))
    title = f"All-in by {' and '.join(words.query.by)}"
    if words.statement.row_count > _MOST_BARS:
        title += f": the top {min(len(stacks), _MOST_BARS)}"
    show = dollars if priced else duration
    return bar_chart(title, ("busy", "share of idle"), stacks[:_MOST_BARS], show)


def _methods(words: Words) -> str:
    total = words.statement.total
    if total.busy_usd is None:
        return ""
    stacks = [
        Stack("busy", [total.busy_usd]),
        Stack("all-in", [total.busy_usd, total.idle_usd or 0]),
        Stack("list price", [0, 0, list_usd(total.billed_tokens, words.list_price)]),
    ]
    title = "These runs against a hosted API"
    return bar_chart(title, ("busy", "share of idle", "hosted"), stacks, dollars)
