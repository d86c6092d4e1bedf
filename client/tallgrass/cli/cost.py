"""`tallgrass cost`."""

import gc
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tallgrass.cli.options import AsJson, Timeout, check_output_file
from tallgrass.cost.money import LIST_USD_PER_MILLION, check_usd
from tallgrass.cost.statement import GROUPINGS, TIMES, Query
from tallgrass.cost.times import parse_age, parse_time
from tallgrass.protocol.errors import InputError
from tallgrass.system.console import printable, progress
from tallgrass.transport import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from tallgrass.cost.totals import Costs

_ROWS = 30

_which = partial(typer.Option, rich_help_panel="Which costs")
_output = partial(typer.Option, rich_help_panel="Results")

Scorers = Annotated[
    list[str] | None,
    typer.Option(
        "--scorer",
        metavar="SCORER",
        help="A running server's address. Repeat it to add up several. By default "
        "$TALLGRASS_SCORER, or else the server on this machine.",
    ),
]
Ledgers = Annotated[
    list[Path] | None,
    typer.Option(
        "--ledger",
        metavar="FILE",
        help="Read a server's ledger, the file in which it records costs. Repeatable.",
    ),
]


def cost(
    scorers: Scorers = None,
    ledgers: Ledgers = None,
    by: Annotated[
        list[str] | None,
        _which(
            metavar="NAME",
            help=f"Give a row to each {', '.join(GROUPINGS[:-1])} or {GROUPINGS[-1]}. Join several "
            "with commas. By default, run.",
        ),
    ] = None,
    since: Annotated[
        str | None,
        _which(
            metavar="TIME",
            help="From this time: 2026-12-25, 2026-12-25T14:30 (in UTC unless it has an offset), "
            "or so long ago: 30m, 12h, 7d.",
        ),
    ] = None,
    until: Annotated[
        str | None, _which(metavar="TIME", help="Up to this time, written as for --since.")
    ] = None,
    run: Annotated[
        str | None, _which(metavar="ID", help="Only this run, by the name of its folder.")
    ] = None,
    batch: Annotated[
        str | None, _which(metavar="ID", help="Only this batch: the games of one play command.")
    ] = None,
    limit: Annotated[
        int | None,
        _output(
            min=0,
            metavar="N",
            help=f"Show at most this many rows, or 0 for all. By default {_ROWS} in a table that "
            "is not by time.",
        ),
    ] = None,
    list_price: Annotated[
        float,
        _output(metavar="USD", help="A hosted API's price for a million tokens, to compare with."),
    ] = LIST_USD_PER_MILLION,
    as_csv: Annotated[bool, _output("--csv", help="Print the rows as CSV.")] = False,
    html: Annotated[
        Path | None, _output(metavar="FILE", help="Also write a web page, with charts.")
    ] = None,
    download: Annotated[
        Path | None,
        _output(
            metavar="FILE",
            help="Also save the scorer's whole ledger, to read with --ledger once its machine is "
            "gone. Where the scorer has keys, this takes an admin key.",
        ),
    ] = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: AsJson = False,
) -> None:
    """Show what runs have cost, and how much of the GPU's time was idle.

    Busy is the time in which the GPU worked on a run's requests. All-in adds
    the run's share of the idle time. Sole use is the cost of a GPU rented for
    that run alone. List is what a hosted API would charge for its tokens.

    If only some of the scorers answer, it shows those, says so, and exits 1.

    Example: tallgrass cost --by batch --since 7d --html week.html
    """
    from tallgrass.cost.download import download_ledger
    from tallgrass.cost.sources import ScorerSource, open_sources
    from tallgrass.cost.totals import read_costs

    if as_json and as_csv:
        raise InputError("--json and --csv exclude each other")
    check_usd(list_price, "--list-price")
    check_output_file(html)
    check_output_file(download)
    for ledger in [*(ledgers or ()), *([download] if download else ())]:
        if html and html.resolve() == ledger.resolve():
            raise InputError(f"--html would overwrite the ledger {html}")
    groupings = tuple(name.strip() for given in by or ["run"] for name in given.split(","))
    if limit is None:
        limit = 0 if as_json or as_csv or set(groupings) & set(TIMES) else _ROWS
    times = parse_time(since, "--since"), parse_time(until, "--until")
    query = Query(groupings, *times, run, batch, limit, parse_age(since), parse_age(until))
    # Or each collection would walk all modules again while the rows are made.
    gc.freeze()
    with open_sources(scorers or (), ledgers or (), timeout) as sources:
        scorer = sources[0] if len(sources) == 1 and isinstance(sources[0], ScorerSource) else None
        if download and not scorer:
            raise InputError("--download saves one running scorer's ledger; give one --scorer")
        costs = read_costs(sources, query)
        if not costs.parts:
            *others, last = costs.failures.values()
            for error in others:
                progress.print(printable(f"Error: {error}"), style="red")
            raise last
        if download and scorer:
            download_ledger(scorer, costs.statement, download)
            progress.print(printable(f"Wrote {download}"))
    _show(costs, query, list_price, "json" if as_json else "csv" if as_csv else "text", html)
    if costs.failures:
        raise typer.Exit(1)


def _show(costs: "Costs", query: Query, list_price: float, form: str, html: Path | None) -> None:
    from tallgrass.cost.exports import write_csv, write_json
    from tallgrass.cost.report import cost_document, cost_warnings
    from tallgrass.report.page import write_page
    from tallgrass.report.text import print_document

    if form == "text":
        print_document(cost_document(costs, query, list_price))
    else:
        (write_json if form == "json" else write_csv)(sys.stdout, costs, query, list_price)
        for warning in cost_warnings(costs):
            progress.print(printable(warning), style="yellow")
    if html:
        write_page(cost_document(costs, query, list_price), html)
