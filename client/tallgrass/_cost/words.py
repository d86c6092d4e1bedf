"""A statement as lines and tables, for the terminal and the page alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tallgrass._cost.money import HOW_TO_PRICE, dollars, duration, list_usd, places_for
from tallgrass._cost.statement import Query, Row, Statement
from tallgrass._cost.times import format_time

Table = tuple[Sequence[str], Sequence[Sequence[str]]]


@dataclass(frozen=True)
class Words:
    statement: Statement
    query: Query
    list_price: float

    def span(self) -> str:
        since, until = self.statement.since, self.statement.until
        if since is None or until is None:
            return "The ledger has nothing in that time range"
        day, _, _ = (start := format_time(since)).partition(" ")
        return f"{start} to {format_time(until).removeprefix(f'{day} ')} UTC"

    def gpu(self) -> Table:
        gpu = self.statement.gpu
        times = [
            ("busy", gpu.busy_seconds, gpu.busy_usd),
            ("idle", gpu.idle_seconds, gpu.idle_usd),
            ("total", gpu.up_seconds, gpu.up_usd),
        ]
        places = places_for(gpu.up_usd)
        rows = [
            [name, duration(seconds), self._share(seconds), dollars(usd, places)]
            for name, seconds, usd in times
        ]
        if gpu.down_seconds:
            rows.append(["downtime", duration(gpu.down_seconds), "", dollars(gpu.down_usd, places)])
        columns = ["GPU", "time", "share", "cost"][: 4 if self.statement.has_price else 3]
        return columns, [row[: len(columns)] for row in rows]

    def groups(self) -> Table:
        statement, by = self.statement, self.query.by
        labelled = [([name or "(none)" for name in row.names], row) for row in statement.rows]
        if statement.row_count > 1:
            blanks = [""] * (len(by) - 1)
            labelled.append(([f"all {statement.row_count:,}", *blanks], statement.total))
        columns = ["requests", "billed tokens", "GPU time", "busy", "idle", "all-in", "sole use"]
        if not statement.has_price:
            columns.remove("GPU time")
        # One number of places, so that the points line up.
        places = places_for(max((row.busy_usd or 0 for row in statement.rows), default=0))
        places += 1
        rows = [[*names, *self._figures(row, places)] for names, row in labelled]
        return [*by, *columns, "list"], rows

    def per_million(self) -> str | None:
        total = self.statement.total
        if total.busy_usd is None or not total.billed_tokens:
            return None
        busy, all_in = (
            dollars((usd or 0) / total.billed_tokens * 1e6)
            for usd in (total.busy_usd, total.all_in_usd)
        )
        return (
            f"A million billed tokens cost {busy} busy and {all_in} all-in; the list price is "
            f"${self.list_price:g}."
        )

    def notes(self) -> Iterator[str]:
        statement, gpu = self.statement, self.statement.gpu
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

    def _figures(self, row: Row, places: int) -> list[str]:
        failed = f" + {row.failed_requests:,} failed" if row.failed_requests else ""
        cells = [f"{row.requests:,}{failed}", f"{row.billed_tokens:,}", duration(row.busy_seconds)]
        listed = list_usd(row.billed_tokens, self.list_price)
        if not self.statement.has_price:
            times = (row.idle_seconds, row.busy_seconds + row.idle_seconds, row.sole_use_seconds)
            return [*cells, *map(duration, times), dollars(listed)]
        amounts = (row.busy_usd, row.idle_usd, row.all_in_usd, row.sole_use_usd, listed)
        return [*cells, *(dollars(amount, places) for amount in amounts)]

    def _share(self, seconds: float) -> str:
        return f"{seconds / (self.statement.gpu.up_seconds or 1):.1%}"
