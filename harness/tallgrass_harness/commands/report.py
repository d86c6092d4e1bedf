"""`tallgrass report`."""

from pathlib import Path
from typing import Annotated

import typer

from tallgrass._cli.console import print_json
from tallgrass._cli.options import AsJson
from tallgrass._stored import find_runs
from tallgrass_harness.report.figures import make_report
from tallgrass_harness.report.tables import print_report


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Run folders, or folders that hold them.")
    ],
    as_json: AsJson = False,
) -> None:
    """Sum up runs: wins with their interval, score, switching, tokens and cost."""
    figures = make_report(find_runs(folders))
    if as_json:
        print_json(figures)
    else:
        print_report(figures)
