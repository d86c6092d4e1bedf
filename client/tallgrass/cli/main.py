"""Gathers the subcommands, and turns errors into one line and an exit status."""

import io
import os
import signal
import sys
from importlib.metadata import entry_points
from typing import Annotated

import typer

from tallgrass.cli.cost import cost
from tallgrass.cli.dashboard import dashboard
from tallgrass.cli.doctor import doctor_command
from tallgrass.cli.eval import evaluate
from tallgrass.cli.flags import with_groups
from tallgrass.cli.help import RootGroup
from tallgrass.cli.loadtest import loadtest
from tallgrass.cli.monitoring import monitoring
from tallgrass.cli.score import score
from tallgrass.protocol.errors import InputError, TallgrassError
from tallgrass.system.console import progress
from tallgrass.system.install import version


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tallgrass {version()}")
        raise typer.Exit


def _root(
    show_version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Host a model that scores options, and play games through it.

    A game sends its state and its options to a scorer, which says how likely each option is to be
    the best. `tallgrass play --help` lists the games, and each command has its own --help.

    Example: tallgrass doctor
    """


def make_app() -> typer.Typer:
    app = typer.Typer(
        cls=RootGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    app.command()(score)
    app.command("eval")(evaluate)
    app.command()(with_groups(loadtest))
    app.command()(cost)
    app.command()(dashboard)
    app.command()(monitoring)
    app.command()(doctor_command())
    for entry in entry_points(group="tallgrass.commands"):
        app.add_typer(entry.load())
    return app


def main() -> None:
    # gRPC's own log would only repeat our errors, less clearly.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # A polite kill cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        make_app()(prog_name="tallgrass")
    except (TallgrassError, OSError) as error:
        progress.print(f"Error: {error}", style="red")
        sys.exit(2 if isinstance(error, InputError) else 1)
