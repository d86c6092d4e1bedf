"""`tallgrass loadtest`."""

import asyncio
import gc
import math
from enum import StrEnum
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from tallgrass.cli.options import SEVERAL_SCORERS, AsJson, Timeout, check_output_file, time_option
from tallgrass.protocol.errors import InputError, TallgrassError
from tallgrass.protocol.info import LIMITS
from tallgrass.scorers.embedded import DEFAULT_MODEL
from tallgrass.scorers.lookup import EMBEDDED, PLAYERS, one_name, served
from tallgrass.system.console import print_json, progress
from tallgrass.transport import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from tallgrass.loadtest.workloads import Workload

_INTERRUPTED = 130
_DURATION = 20
_SWEEP_TARGET_MS = 1000
_SWEEP_THINK = 1


class Arrivals(StrEnum):
    """How the requests of a set rate are spaced."""

    POISSON = "poisson"
    CONSTANT = "constant"


_load = partial(typer.Option, rich_help_panel="Load")
_time = partial(time_option, most=10**7, rich_help_panel="Load")
_requests = partial(typer.Option, rich_help_panel="Requests")
_output = partial(typer.Option, rich_help_panel="Results")


def loadtest(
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
    clients: Annotated[
        int | None,
        _load(
            min=1,
            max=10_000,
            metavar="N",
            help="How many games play at once, each waiting for its answer. By default 4, or 16 "
            "with --rate or --sweep.",
        ),
    ] = None,
    think: Annotated[
        float | None,
        _time(
            "A game's mean pause between an answer and its next request. By default 0, or 1 "
            "s with --sweep.",
        ),
    ] = None,
    rate: Annotated[
        float | None,
        _load(
            min=0.001,
            max=1e6,
            metavar="N",
            help="Send this many requests a second, however slowly they are answered.",
        ),
    ] = None,
    arrivals: Annotated[
        Arrivals,
        _load(
            metavar="KIND",
            help="The gaps between requests at a rate: poisson (random) or constant.",
        ),
    ] = Arrivals.POISSON,
    sweep: Annotated[
        bool,
        _load(
            "--sweep",
            help="Try several rates, to find the highest at which 99% of answers come within "
            "--target-ms.",
        ),
    ] = False,
    warm_up: Annotated[float, _time("How long to send before measuring begins.")] = 2,
    duration: Annotated[
        float | None,
        _time("How long to measure, for each rate of a sweep too. By default 20s.", least=0.01),
    ] = None,
    requests: Annotated[
        int | None, _load(min=1, metavar="N", help="Stop after this many measured requests.")
    ] = None,
    seed: Annotated[int, _load(metavar="N", help="Seeds the random gaps and pauses.")] = 0,
    trace: Annotated[
        list[Path] | None,
        _requests(
            metavar="DIR",
            help="Send the requests of the games that were played into this folder, in place of "
            "made-up ones. Repeatable.",
        ),
    ] = None,
    state_tokens: Annotated[
        int | None,
        _requests(
            min=1,
            max=LIMITS.max_prompt_tokens,
            metavar="N",
            help="The length of a made-up request's state. By default 500.",
        ),
    ] = None,
    options: Annotated[
        int | None,
        _requests(
            min=1,
            max=LIMITS.max_options,
            metavar="N",
            help="How many options a made-up question has. By default 8.",
        ),
    ] = None,
    shared_prefix: Annotated[
        float | None,
        _requests(
            min=0,
            max=1,
            metavar="SHARE",
            help="How much of a made-up state stays the same throughout a game, and so can be "
            "cached. By default 0.75.",
        ),
    ] = None,
    game_decisions: Annotated[
        int | None,
        _requests(min=1, metavar="N", help="How many requests a made-up game has. By default 25."),
    ] = None,
    target_ms: Annotated[
        float | None,
        _output(
            min=0.001,
            metavar="MS",
            help="The longest wait that is good enough. Answers within it count as goodput. By "
            "default none, or 1000 with --sweep.",
        ),
    ] = None,
    gpu_hour_price: Annotated[
        float | None,
        _output(
            min=0,
            metavar="USD",
            help="What each GPU costs an hour. Adds the cost of a game and of a million tokens.",
        ),
    ] = None,
    html: Annotated[
        Path | None, _output(metavar="FILE", help="Also write a web page, with charts.")
    ] = None,
    compare: Annotated[
        list[Path] | None,
        _output(
            metavar="FILE",
            help="Compare with a result that --json printed earlier. Given twice, it compares "
            "those two and runs no test.",
        ),
    ] = None,
    max_p99_ms: Annotated[
        float | None,
        _output(min=0, metavar="MS", help="Fail if over 1% of answers take longer than this."),
    ] = None,
    min_goodput: Annotated[
        float | None,
        _output(min=0, metavar="N", help="Fail if fewer answers a second come within the target."),
    ] = None,
    max_errors: Annotated[
        float | None,
        _output(
            min=0,
            max=1,
            metavar="SHARE",
            help="Fail if a larger share of requests fails, such as 0.01.",
        ),
    ] = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: AsJson = False,
) -> None:
    """Measure how fast a scorer answers, and how many games it can serve at once.

    It sends made-up requests, or those of games that you have played. p99 is
    the time within which 99% of the answers came.

    Example: tallgrass loadtest --scorer grpc://127.0.0.1:7070 --sweep
    """
    for name, value in dict(locals()).items():
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"--{name.replace('_', '-')} takes a finite number, not {value}")
    from tallgrass.loadtest.checks import missed_thresholds, read_result
    from tallgrass.loadtest.driver import Load
    from tallgrass.loadtest.report import load_test_document
    from tallgrass.loadtest.runner import LoadTest, Plan
    from tallgrass.report.page import write_page
    from tallgrass.report.text import print_document

    stored = [read_result(file) for file in compare or []]
    if len(stored) > 2:
        raise InputError("--compare takes one result, or two")
    check_output_file(html)
    before = stored[0] if stored else None
    if len(stored) == 2:
        test = stored[1]
    else:
        _check_flags(scorer := one_name(scorers or EMBEDDED), rate, think, sweep)
        load = Load(
            rate,
            arrivals is Arrivals.POISSON,
            clients or (16 if rate or sweep else 4),
            (_SWEEP_THINK if sweep else 0) if think is None else think,
            warm_up,
            duration or (None if requests else _DURATION),
            requests,
            seed,
        )
        workload = _workload(trace, model, state_tokens, options, shared_prefix, game_decisions)
        target_ms = target_ms or (_SWEEP_TARGET_MS if sweep else None)
        plan = Plan(load, workload, sweep, target_ms, gpu_hour_price, timeout)
        # A full collection would count as the scorer's latency.
        gc.freeze()
        # Naming the default model allows it any requests: only the answers' times are read.
        with served(scorer, [model or DEFAULT_MODEL]) as address:
            test = asyncio.run(LoadTest(scorer, address, plan).run())
        progress.print()
    document = load_test_document(test, before)
    if as_json:
        print_json(msgspec.to_builtins(test))
        for warning in test.warnings:
            progress.print(warning, style="yellow")
    else:
        print_document(document)
    if html:
        write_page(document, html)
    if test.stopped and len(stored) < 2:
        raise typer.Exit(_INTERRUPTED)
    if failures := list(missed_thresholds(test.result, max_p99_ms, min_goodput, max_errors)):
        raise TallgrassError("; ".join(failures))


def _check_flags(scorer: str, rate: float | None, think: float | None, sweep: bool) -> None:
    if scorer in entry_points(group=PLAYERS).names:
        raise InputError(f"{scorer} is a local player; a load test needs a server, or embedded")
    if rate and sweep:
        raise InputError("--sweep picks its own rates; leave --rate out")
    if rate and think:
        raise InputError("--think is for a closed loop; with --rate, the arrivals set the pace")


def _workload(
    trace: list[Path] | None,
    model: str,
    state_tokens: int | None,
    options: int | None,
    shared_prefix: float | None,
    game_decisions: int | None,
) -> "Workload":
    from tallgrass.loadtest.workloads import Synthetic, Trace

    if not trace:
        shared = 0.75 if shared_prefix is None else shared_prefix
        return Synthetic(state_tokens or 500, options or 8, shared, game_decisions or 25, model)
    if (state_tokens, options, shared_prefix, game_decisions) != (None,) * 4:
        raise InputError("--trace sends recorded requests; leave the synthetic ones' flags out")
    return Trace(trace, model)
