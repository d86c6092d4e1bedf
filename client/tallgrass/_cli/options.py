"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from tallgrass._errors import InputError

RequestFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="A request as System One JSON, or - to read stdin.")
]
ScorerName = Annotated[
    str,
    typer.Option(
        "--scorer",
        envvar="TALLGRASS_SCORER",
        metavar="S",
        help="grpc(s)://HOST:PORT, http(s)://HOST:PORT, embedded, random, markers or reference.",
    ),
]
Timeout = Annotated[
    float, typer.Option(min=0.001, max=86_400, help="Seconds allowed for one request.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def check_output_file(file: Path | None) -> None:
    """Find out before the work, not after."""
    if file and (file.is_dir() or not file.parent.is_dir()):
        raise InputError(f"cannot write {file}: name a file in a folder that exists")
