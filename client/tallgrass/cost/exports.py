"""A statement as JSON and as CSV. docs/formats.md defines the fields."""

import csv
import json
from typing import Any, TextIO

from tallgrass.cost.latency import percentiles_ms
from tallgrass.cost.money import list_usd
from tallgrass.cost.statement import HOUR, TIMES, Query, Row, Statement
from tallgrass.cost.times import iso_time
from tallgrass.cost.totals import Costs
from tallgrass.report.spreadsheet import as_text

FORMAT_VERSION = 1


def write_json(out: TextIO, costs: Costs, query: Query, list_price: float) -> None:
    statement = costs.statement
    scorers = [{"scorer": name, **_gpu(part)} for name, part in costs.parts.items()]
    head = {
        "format_version": FORMAT_VERSION,
        **_gpu(statement),
        "partial": bool(costs.failures),
        "missing": [{"scorer": name, "error": str(why)} for name, why in costs.failures.items()],
        "scorers": scorers,
        "list_usd_per_million": list_price,
        "only_key": statement.only_key or None,
        "warning": statement.warning or None,
        "by": query.by,
        "count": statement.row_count,
        "all": _figures(statement.total, list_price),
    }
    # A line for each row: json's own indenting is several times as slow.
    rows = (
        json.dumps(dict(zip(query.by, row.names, strict=True)) | _figures(row, list_price))
        for row in statement.rows
    )
    out.write("{\n")
    out.writelines(f'  "{name}": {json.dumps(value)},\n' for name, value in head.items())
    out.write(f'  "{"runs" if "run" in query.by else "groups"}": [')
    out.write(",".join(f"\n    {row}" for row in rows))
    out.write("\n  ]\n}\n")


def write_csv(out: TextIO, costs: Costs, query: Query, list_price: float) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*query.by, *_figures(Row(), list_price)])
    for row in costs.statement.rows:
        named = zip(query.by, row.names, strict=True)
        names = [name if by in TIMES else as_text(name) for by, name in named]
        writer.writerow([*names, *_figures(row, list_price).values()])


def _gpu(statement: Statement) -> dict[str, Any]:
    gpu = statement.gpu
    amounts = {
        "total_usd": gpu.up_usd,
        "busy_usd": gpu.busy_usd,
        "idle_usd": gpu.idle_usd,
        "unshared_idle_usd": gpu.unused_usd,
        "downtime_usd": gpu.down_usd,
    }
    return {
        "since": iso_time(statement.since),
        "until": iso_time(statement.until),
        "gpu_hours": gpu.up_seconds / HOUR,
        "busy_seconds": gpu.busy_seconds,
        "idle_seconds": gpu.idle_seconds,
        "downtime_seconds": gpu.down_seconds,
        "unpriced_seconds": gpu.unpriced_seconds,
        **{name: usd if statement.has_price else None for name, usd in amounts.items()},
    }


def _figures(row: Row, list_price: float) -> dict[str, Any]:
    return {
        "requests": row.requests,
        "failed_requests": row.failed_requests,
        "billed_tokens": row.billed_tokens,
        "prompt_tokens": row.prompt_tokens,
        "computed_tokens": row.computed_tokens,
        "busy_seconds": row.busy_seconds,
        "idle_seconds": row.idle_seconds,
        "sole_use_seconds": row.sole_use_seconds,
        "busy_usd": row.busy_usd,
        "idle_usd": row.idle_usd,
        "all_in_usd": row.all_in_usd,
        "sole_use_usd": row.sole_use_usd,
        "list_usd": list_usd(row.billed_tokens, list_price),
        "first": iso_time(row.first),
        "last": iso_time(row.last),
        "refused_requests": row.refused_requests,
        **dict(zip(("p50_ms", "p90_ms", "p99_ms"), percentiles_ms(row.latency), strict=True)),
        "decisions": row.decisions,
        "badges": row.badges,
        "wins": row.wins,
        "matches": row.matches,
        "outcome": row.outcome or None,
        "all_in_usd_per_badge": row.usd_per_badge,
        "all_in_usd_per_win": row.usd_per_win,
    }
