"""`tallgrass loadtest`."""

import asyncio
import gc
import math
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from tallgrass.cli.loadtest_flags import LimitFlags, LoadFlags, RequestFlags, ResultFlags
from tallgrass.cli.options import SEVERAL_SCORERS, AsJson, Timeout, check_output_file
from tallgrass.protocol.errors import InputError, TallgrassError
from tallgrass.scorers.embedded import DEFAULT_MODEL
from tallgrass.scorers.lookup import EMBEDDED, PLAYERS, one_name, served
from tallgrass.system.console import print_json, progress
from tallgrass.transport import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from tallgrass.loadtest.driver import Sample
    from tallgrass.loadtest.plan import Plan
    from tallgrass.loadtest.results import LoadTestResult

_INTERRUPTED = 130


def loadtest(
    load: LoadFlags,
    sent: RequestFlags,
    results: ResultFlags,
    limits: LimitFlags,
    scorers: Annotated[
        list[str] | None,
        typer.Option(
            "--scorer",
            envvar="TALLGRASS_SCORER",
            metavar="SCORER",
            help="The server to test: a running one, as grpc(s)://HOST:PORT or "
            "http(s)://HOST:PORT; or embedded, the default, which starts and stops with this "
            f"command. {SEVERAL_SCORERS}",
        ),
    ] = None,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The model to ask. By default the recorded one, or else the scorer's own.",
        ),
    ] = "",
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: AsJson = False,
) -> None:
    """Measure how fast a scorer answers, and how many games it can serve at once.

    It sends made-up requests, those of games that you have played, or those in a
    file. p50 and p99 are the times within which 50% and 99% of the answers came.

    Example: tallgrass loadtest --scorer grpc://127.0.0.1:7070 --clients 1,4,16
    """
    from tallgrass.cli.loadtest_plan import make_plan
    from tallgrass.loadtest.gates import check_comparable, missed_limits, regressions
    from tallgrass.loadtest.likeness import Setting
    from tallgrass.loadtest.request_csv import write_requests
    from tallgrass.loadtest.stored import read_result

    _check_flags(sent, results, limits)
    stored = [read_result(file) for file in results.compare or []]
    before = stored[0] if stored else None
    baseline = None if limits.max_regression is None else before
    if len(stored) == 2:
        test = stored[1]
        if baseline:
            check_comparable(baseline, Setting.of_result(test))
        _show(test, before, results, as_json)
    else:
        plan = make_plan(load, sent, results, model, timeout)
        if baseline:
            check_comparable(baseline, Setting.of_plan(plan))
        test, samples = _run(one_name(scorers or EMBEDDED), model, plan)
        _show(test, before, results, as_json)
        if results.csv:
            write_requests(results.csv, test.steps or test.levels, samples)
        if test.stopped:
            raise typer.Exit(_INTERRUPTED)
    failures = list(missed_limits(test, limits.max_p99_ms, limits.min_goodput, limits.max_errors))
    if baseline:
        failures += regressions(baseline, test, limits.max_regression or 0)
    if failures:
        raise TallgrassError("; ".join(failures))


def _check_flags(sent: RequestFlags, results: ResultFlags, limits: LimitFlags) -> None:
    for name, value in (vars(sent) | vars(results) | vars(limits)).items():
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"--{name.replace('_', '-')} takes a finite number, not {value}")
    compared = results.compare or []
    if len(compared) > 2:
        raise InputError("--compare takes one result, or two")
    if len(compared) == 2 and results.csv:
        raise InputError("--csv needs a test to run, since a stored result keeps no requests")
    if limits.max_regression is not None and not compared:
        raise InputError("--max-regression needs an earlier result; name it with --compare")
    taken = {path.resolve() for path in (*compared, *(sent.trace or ()))}
    for file in filter(None, (results.html, results.csv)):
        check_output_file(file)
        if file.resolve() in taken:
            raise InputError(f"{file} is named twice, and would be overwritten; name another file")
        taken.add(file.resolve())


def _run(scorer: str, model: str, plan: "Plan") -> tuple["LoadTestResult", list[list["Sample"]]]:
    from tallgrass.loadtest.runner import LoadTest

    if scorer in entry_points(group=PLAYERS).names:
        raise InputError(f"{scorer} is a local player; a load test needs a server, or embedded")
    # A full collection would count as the scorer's latency.
    gc.freeze()
    # Naming the default model allows it any requests: only the answers' times are read.
    with served(scorer, [model or DEFAULT_MODEL]) as address:
        test = asyncio.run((runner := LoadTest(scorer, address, plan)).run())
    progress.print()
    return test, runner.samples


def _show(
    test: "LoadTestResult", before: "LoadTestResult | None", results: ResultFlags, as_json: bool
) -> None:
    from tallgrass.loadtest.report import load_test_document
    from tallgrass.report.page import write_page
    from tallgrass.report.text import print_document

    document = load_test_document(test, before)
    if as_json:
        print_json(msgspec.to_builtins(test))
        for warning in test.warnings:
            progress.print(warning, style="yellow")
    else:
        print_document(document)
    if results.html:
        write_page(document, results.html)
