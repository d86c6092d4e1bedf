"""Flags and arguments that several commands share."""

import math
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from tallgrass.cost.times import parse_age
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError


def time_option(help: str, *, least: float = 0, most: float = 86_400, **options: Any) -> Any:
    """A flag that takes a time such as 90, 90s, 30m or 2h, and gives it in seconds."""
    parser = partial(parse_duration, least=least, most=most)
    return typer.Option(parser=wraps(parse_duration)(parser), metavar="TIME", help=help, **options)


def parse_duration(text: str | float, least: float = 0, most: float = math.inf) -> float:
    """The seconds in a time that is written with a unit, or as a number of seconds.

    >>> [parse_duration(text) for text in ("90", "1.5s", "30m", "2h")]
    [90.0, 1.5, 1800.0, 7200.0]
    """
    try:
        seconds = float(text) if (age := parse_age(str(text))) is None else age
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise typer.BadParameter(f"{quote(text)} is no time such as 90, 90s, 30m or 2h")
    if not least <= seconds <= most:
        raise typer.BadParameter(f"{text} is not from {least:g} to {most:,.0f} seconds")
    return seconds


RequestFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="A state and questions about it, as System One JSON. - reads standard input.",
    ),
]
WHO_ANSWERS = (
    "Who answers: embedded, a server that starts and stops with this command; a running "
    "server, as grpc(s)://HOST:PORT or http(s)://HOST:PORT; or a player with no model: "
    "random, markers, reference, or one that a game's package installs."
)
SEVERAL_SCORERS = "Repeat it to spread the games over servers that host the same models."
scorer_option = partial(typer.Option, "--scorer", envvar="TALLGRASS_SCORER", metavar="SCORER")
ScorerName = Annotated[str, scorer_option(help=WHO_ANSWERS)]
ScorerNames = Annotated[
    list[str] | None, scorer_option(help=f"{WHO_ANSWERS} By default, embedded. {SEVERAL_SCORERS}")
]
Timeout = Annotated[
    float, time_option("The time allowed for one request, such as 90, 90s or 30m.", least=0.001)
]
Wait = Annotated[
    float | None,
    time_option("How long to wait for a scorer that stops answering. By default, 10m.", most=10**7),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def check_output_file(file: Path | None) -> None:
    """Refuse a file that cannot be written, before the work and not after."""
    if file and (file.is_dir() or not file.parent.is_dir()):
        raise InputError(f"cannot write {file}: name a file in a folder that exists")
