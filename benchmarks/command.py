"""Runs a benchmark as a command whose errors are one line."""

import sys
from collections.abc import Callable

import typer

from tallgrass import InputError, TallgrassError
from tallgrass.cli.repeats import refuse_repeats


def run(main: Callable[..., None], about: str | None) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command(help=about)(main)
    refuse_repeats(command := typer.main.get_command(app))
    try:
        command()
    except (TallgrassError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
