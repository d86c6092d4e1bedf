"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

RequestFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="A request as System One JSON, or - to read stdin.")
]
ScorerName = Annotated[
    str,
    typer.Option(
        "--scorer",
        envvar="TALLGRASS_SCORER",
        metavar="S",
        help="grpc(s)://HOST:PORT, http(s)://HOST:PORT, embedded, random or reference.",
    ),
]
Timeout = Annotated[
    float, typer.Option(min=0.001, max=86_400, help="Seconds allowed for one request.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
