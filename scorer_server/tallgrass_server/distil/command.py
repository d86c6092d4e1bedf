"""`tallgrass distil`."""

from pathlib import Path
from typing import Annotated

import typer

from tallgrass._cli.console import print_json, results
from tallgrass._cli.options import AsJson
from tallgrass._install import require_extra


def distil(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Runs, or folders of runs.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    steps: Annotated[int, typer.Option(min=1, help="Of 32 questions each.")] = 3_000,
    seed: Annotated[int, typer.Option(min=0, max=2**63, help="For all that is drawn.")] = 0,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="S", help="Learn this scorer's answers in place of the logged ones."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Go on from a model that this command made."),
    ] = None,
    reads_all: Annotated[
        bool, typer.Option("--read-all", help="Read the states' prose too, at five times the cost.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train a small model to answer as the players of these runs did."""
    require_extra("cpu", "tallgrass distil")
    from tallgrass_server.distil import card, pipeline
    from tallgrass_server.distil.workshop import Plan

    plan = Plan(steps, seed, teacher, start, reads_all)
    figures = pipeline.distil(folders, out.expanduser(), plan)
    if as_json:
        print_json(figures)
    else:
        results.print(card.agreement_table(figures))
        results.print(f"\nTo host it: tallgrass serve --model {out}")
