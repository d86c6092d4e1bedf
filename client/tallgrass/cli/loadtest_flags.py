"""The flags of `tallgrass loadtest`, in the groups that its help shows."""

from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tallgrass.cli.options import time_option
from tallgrass.protocol.info import LIMITS

_load = partial(typer.Option, rich_help_panel="Load")
_time = partial(time_option, most=10**7, rich_help_panel="Load")
_requests = partial(typer.Option, rich_help_panel="Requests")
_output = partial(typer.Option, rich_help_panel="Results")
_gate = partial(typer.Option, rich_help_panel="Limits: exit 1 if one is missed")


class Arrivals(StrEnum):
    """How the requests of a set rate are spaced."""

    POISSON = "poisson"
    CONSTANT = "constant"


@dataclass(frozen=True)
class LoadFlags:
    """How hard to load the scorer, and for how long."""

    clients: Annotated[
        list[str] | None,
        _load(
            metavar="N",
            help="How many games play at once, each waiting for its answer. By default 4, or 16 "
            "with --rate or --sweep. Several, such as 1,4,16, are tested in turn.",
        ),
    ] = None
    think: Annotated[
        float | None,
        _time(
            "A game's mean pause between an answer and its next request. By default 0, or 1 "
            "s with --sweep.",
        ),
    ] = None
    rate: Annotated[
        list[str] | None,
        _load(
            metavar="N",
            help="Send this many requests a second, however slowly they are answered. Several, "
            "such as 5,10,20, are tested in turn.",
        ),
    ] = None
    arrivals: Annotated[
        Arrivals,
        _load(
            metavar="KIND",
            help="The gaps between requests at a rate: poisson (random) or constant.",
        ),
    ] = Arrivals.POISSON
    sweep: Annotated[
        bool,
        _load(
            "--sweep",
            help="Try several rates, to find the highest at which 99% of answers come within "
            "--target-ms, and confirm it with as many games as make that rate.",
        ),
    ] = False
    warm_up: Annotated[float, _time("How long to send before measuring begins.")] = 2
    duration: Annotated[
        float | None,
        _time("How long to measure, at each level or rate. By default 20s.", least=0.01),
    ] = None
    requests: Annotated[
        int | None, _load(min=1, metavar="N", help="Stop after this many measured requests.")
    ] = None
    seed: Annotated[int, _load(metavar="N", help="Seeds the random gaps and pauses.")] = 0


@dataclass(frozen=True)
class RequestFlags:
    """What to send."""

    trace: Annotated[
        list[Path] | None,
        _requests(
            metavar="PATH",
            help="Send real requests in place of made-up ones: those of the games that were played "
            "into this folder, or of a JSONL file with one on each line. Repeatable.",
        ),
    ] = None
    state_tokens: Annotated[
        int | None,
        _requests(
            min=1,
            max=LIMITS.max_prompt_tokens,
            metavar="N",
            help="The length of a made-up request's state. By default 500.",
        ),
    ] = None
    options: Annotated[
        int | None,
        _requests(
            min=1,
            max=LIMITS.max_options,
            metavar="N",
            help="How many options a made-up question has. By default 8.",
        ),
    ] = None
    shared_prefix: Annotated[
        float | None,
        _requests(
            min=0,
            max=1,
            metavar="SHARE",
            help="How much of a made-up state stays the same throughout a game, and so can be "
            "cached. By default 0.75.",
        ),
    ] = None
    game_decisions: Annotated[
        int | None,
        _requests(
            min=1,
            metavar="N",
            help="How many requests, made-up or from JSONL, make a game. By default 25.",
        ),
    ] = None


@dataclass(frozen=True)
class ResultFlags:
    """What to report, and where."""

    target_ms: Annotated[
        float | None,
        _output(
            min=0.001,
            metavar="MS",
            help="The longest wait that is good enough. Answers within it count as goodput. By "
            "default none, or 1000 with --sweep.",
        ),
    ] = None
    gpu_hour_price: Annotated[
        float | None,
        _output(
            min=0,
            metavar="USD",
            help="What each GPU costs an hour. Adds the cost of a game and of a million tokens.",
        ),
    ] = None
    html: Annotated[
        Path | None, _output(metavar="FILE", help="Also write a web page, with charts.")
    ] = None
    csv: Annotated[
        Path | None,
        _output(metavar="FILE", help="Also write a CSV file, with a row for each request."),
    ] = None
    compare: Annotated[
        list[Path] | None,
        _output(
            metavar="FILE",
            help="Compare with a result that --json printed earlier. Given twice, it compares "
            "those two and runs no test.",
        ),
    ] = None


@dataclass(frozen=True)
class LimitFlags:
    """What makes a test fail."""

    max_p99_ms: Annotated[
        float | None,
        _gate(min=0, metavar="MS", help="Fail if over 1% of answers take longer than this."),
    ] = None
    min_goodput: Annotated[
        float | None,
        _gate(min=0, metavar="N", help="Fail if fewer answers a second come within the target."),
    ] = None
    max_errors: Annotated[
        float | None,
        _gate(
            min=0,
            max=1,
            metavar="SHARE",
            help="Fail if a larger share of requests fails, such as 0.01.",
        ),
    ] = None
    max_regression: Annotated[
        float | None,
        _gate(
            min=0,
            max=1,
            metavar="SHARE",
            help="Fail if goodput, p50, p99, the share answered or a sweep's capacity is worse "
            "than in --compare by over this share, such as 0.1. Both need the same load.",
        ),
    ] = None
