"""A statement as a document, for the terminal and the page alike."""

from collections.abc import Iterator

from tallgrass.cost import charts
from tallgrass.cost.money import HOW_TO_PRICE, dollars, duration, list_usd, places_for
from tallgrass.cost.statement import Query, Row, Statement
from tallgrass.cost.times import format_time
from tallgrass.cost.totals import Costs
from tallgrass.report.document import Block, Document, Footnote, Sentence, Table, Tiles
from tallgrass.report.formats import number, rounded

TERMS = (
    "Busy is the time in which the GPU worked on a row's requests. All-in is that plus the row's "
    "share of each hour's idle time, in which the GPU was up with no work."
)
_OTHER_TERMS = (
    "Sole use is the cost of a GPU rented for that row alone. List is what a hosted API would "
    "charge for its billed tokens."
)


def cost_document(costs: Costs, query: Query, list_price: float) -> Document:
    """The report. `list_price` is a hosted API's dollars for a million billed tokens."""
    statement, partial = costs.statement, "Partial: " * bool(costs.failures)
    details, warnings = [time_range(statement)], list(cost_warnings(costs))
    if not statement.periods:
        return Document([], f"{partial}No GPU time", details, warnings)
    subject, gpu_table = subject_of(statement, query), _gpu_table(statement)
    blocks: list[Block] = [
        _row_tiles(statement) if subject else _gpu_tiles(statement, gpu_table),
        charts.over_time(statement),
        charts.by_group(statement, query),
        charts.against_list_price(statement.total, list_price),
        gpu_table,
        *[_scorers_table(costs)] * (len(costs.parts) > 1),
        _groups_table(statement, query, list_price) if statement.rows else Sentence("No requests."),
        *_per_million(statement.total, list_price),
        *[Footnote(f"{TERMS} {_OTHER_TERMS}")] * bool(statement.rows),
    ]
    spent = f"{dollars(statement.gpu.up_usd)} for " if statement.has_price else ""
    title = f"{spent}{duration(statement.gpu.up_seconds)} of GPU time"
    if subject:
        details.append(f"The whole GPU, with all other work: {title}")
        title = f"{_amount(statement, sum(_all_in(statement)))} all-in for {subject}"
    return Document(blocks, partial + title, details, warnings)


def subject_of(statement: Statement, query: Query) -> str:
    """What the rows are confined to, or nothing if they are all of the GPU's work."""
    names = {"run": query.run, "batch": query.batch, "key": statement.only_key or None}
    named = (f"{kind} {name or '(none)'}" for kind, name in names.items() if name is not None)
    return ", ".join(named)


def cost_warnings(costs: Costs) -> Iterator[str]:
    """What the figures leave out."""
    statement, gpu = costs.statement, costs.statement.gpu
    for name, error in costs.failures.items():
        yield f"These figures are partial. They lack {name}: {error}."
    for name, other in costs.repeats.items():
        yield f"{name} has the same ledger as {other}, so it counts once."
    if statement.warning:
        yield f"The newest figures are missing: {statement.warning}."
    if statement.periods and not statement.has_price:
        yield f"No price is set, so these are GPU-seconds. For dollars, {HOW_TO_PRICE}."
    elif gpu.unpriced_seconds:
        yield f"The dollars leave out {duration(gpu.unpriced_seconds)} that had no price."
    if gpu.unused_seconds:
        yield f"{duration(gpu.unused_seconds)} was idle in hours with no work, and in no row."
    if statement.only_key:
        yield f"These are the runs of the key {statement.only_key}. An admin key sees all."
    if len(statement.rows) < statement.row_count:
        shown = f"{len(statement.rows):,} of {statement.row_count:,} rows"
        yield f"This shows {shown}. --limit 0 shows all."


def time_range(statement: Statement) -> str:
    if statement.since is None or statement.until is None:
        return "The ledger has nothing in that time range"
    day, _, _ = (start := format_time(statement.since)).partition(" ")
    return f"{start} to {format_time(statement.until).removeprefix(f'{day} ')} UTC"


def _all_in(statement: Statement) -> tuple[float, float]:
    return charts.all_in(statement.total, statement.has_price)


def _amount(statement: Statement, amount: float) -> str:
    return dollars(amount) if statement.has_price else duration(amount)


def _gpu_tiles(statement: Statement, gpu_table: Table) -> Tiles:
    figures = {row[0]: row[-1 if statement.has_price else 1] for row in gpu_table.rows}
    figures["idle share"] = number(statement.gpu.idle_share, ".0%")
    return Tiles(figures | {"billed tokens": rounded(statement.total.billed_tokens)}, True)


def _row_tiles(statement: Statement) -> Tiles:
    busy, idle = _all_in(statement)
    amounts = {"busy": busy, "share of idle": idle, "all-in": busy + idle}
    figures = {name: _amount(statement, amount) for name, amount in amounts.items()}
    return Tiles(figures | {"billed tokens": rounded(statement.total.billed_tokens)}, True)


def _scorers_table(costs: Costs) -> Table:
    """Each whole GPU, which shows one that did nothing too."""
    places, rows = places_for(costs.statement.gpu.up_usd), []
    for name, part in costs.parts.items():
        gpu = part.gpu
        amounts = (gpu.busy_usd, gpu.idle_usd, gpu.up_usd)
        priced = (dollars(usd if part.has_price else None, places) for usd in amounts)
        rows.append([name, duration(gpu.up_seconds), number(gpu.idle_share, ".1%"), *priced])
    return Table(["each whole GPU", "time", "idle share", "busy", "idle", "total"], rows)


def _gpu_table(statement: Statement) -> Table:
    gpu = statement.gpu
    times = [
        ("busy", gpu.busy_seconds, gpu.busy_usd),
        ("idle", gpu.idle_seconds, gpu.idle_usd),
        ("total", gpu.up_seconds, gpu.up_usd),
    ]
    places = places_for(gpu.up_usd)
    rows = [
        [name, duration(seconds), f"{seconds / (gpu.up_seconds or 1):.1%}", dollars(usd, places)]
        for name, seconds, usd in times
    ]
    if gpu.down_seconds:
        rows.append(["downtime", duration(gpu.down_seconds), "", dollars(gpu.down_usd, places)])
    columns = ["whole GPU", "time", "share", "cost"][: 4 if statement.has_price else 3]
    return Table(columns, [row[: len(columns)] for row in rows])


def _groups_table(statement: Statement, query: Query, list_price: float) -> Table:
    has_price = statement.has_price
    # The same for all, so that the decimal points line up.
    places = places_for(max(row.busy_usd or 0 for row in statement.rows)) + 1

    def figures(row: Row) -> list[str]:
        errors = {"failed": row.failed_requests, "refused": row.refused_requests}
        failed = "".join(f" + {count:,} {how}" for how, count in errors.items() if count)
        cells = [f"{row.requests:,}{failed}", f"{row.billed_tokens:,}", duration(row.busy_seconds)]
        listed = list_usd(row.billed_tokens, list_price)
        if not has_price:
            times = (row.idle_seconds, row.all_in_seconds, row.sole_use_seconds)
            return [*cells, *map(duration, times), dollars(listed)]
        amounts = (row.busy_usd, row.idle_usd, row.all_in_usd, row.sole_use_usd, listed)
        return [*cells, *(dollars(amount, places) for amount in amounts)]

    rows = [[*row.labels, *figures(row)] for row in statement.rows]
    if statement.row_count > 1 or statement.total.errors > statement.rows[0].errors:
        blanks = [""] * (len(query.by) - 1)
        rows.append([f"all {statement.row_count:,}", *blanks, *figures(statement.total)])
    counts = ["requests", "billed tokens", *["GPU time"] * has_price]
    columns = [*query.by, *counts, "busy", "idle", "all-in", "sole use", "list"]
    return Table(columns, rows, labels=len(query.by))


def _per_million(total: Row, list_price: float) -> Iterator[Sentence]:
    if total.busy_usd is not None and total.billed_tokens:
        amounts = (total.busy_usd, total.all_in_usd)
        busy, all_in = (dollars((usd or 0) / total.billed_tokens * 1e6) for usd in amounts)
        yield Sentence(
            f"A million billed tokens cost {busy} busy and {all_in} all-in; the list price is "
            f"${list_price:g}."
        )
