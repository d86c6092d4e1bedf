"""Arguments that several of the harness's commands share."""

from pathlib import Path
from typing import Annotated

import typer

RUNS = Path("runs")
LOGIN_SERVER = "https://play.pokemonshowdown.com/api/login"

Model = Annotated[str, typer.Option(help="By default, the scorer's own default.")]
BattleModel = Annotated[str, typer.Option(help="Another model for battle turns.")]
Seed = Annotated[int, typer.Option(min=0, max=2**63, help="Game i gets this plus i.")]
Games = Annotated[int, typer.Option(min=1, max=100_000, help="How many games.")]
Jobs = Annotated[int, typer.Option(min=1, help="How many at once.")]
MaxDecisions = Annotated[
    int | None, typer.Option(min=1, help="For each game. Without it, play to the end or Ctrl-C.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where run folders go. By default, ./runs.")
]
Wait = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=10**7,
        metavar="SECONDS",
        help="How long to wait for a scorer that is away. By default 600, if it was ever reached.",
    ),
]
LoginServer = Annotated[
    str,
    typer.Option(
        metavar="URL",
        help="What checks $TALLGRASS_SHOWDOWN_PASSWORD.",
        rich_help_panel="Against people",
    ),
]
