"""`tallgrass watch` and `tallgrass replay`, and the page that `play --watch` serves."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from tallgrass import InputError
from tallgrass._cli.console import printable, progress, results
from tallgrass._stored import RUN, StoredRun, find_runs
from tallgrass_harness.commands import options
from tallgrass_harness.commands.verify import verify_run

Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="By default 7073, or any if that is taken.")
]
Scorers = Annotated[
    list[str] | None,
    typer.Option(
        "--scorer", metavar="S", help="One to offer for “Ask again”. Only these get your API key."
    ),
]


def watch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run, or a folder of runs.")],
    rom: options.RomIfGold = None,
    scorers: Scorers = None,
    port: Port = None,
) -> None:
    """Serve a page that shows running and finished games."""
    # One damaged run among many is shown as such.
    if (folder / RUN).exists() or not (folder.is_dir() and any(folder.rglob(RUN))):
        find_runs([folder])
    _serve(folder, rom, scorers or [], port, "")


def replay(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Play the log again, and check every line of it.")
    ] = False,
    rom: options.RomIfGold = None,
    scorers: Scorers = None,
    port: Port = None,
) -> None:
    """Go through a run decision by decision, or check that it was really played."""
    run = one_run(folder)
    if verify:
        results.print(printable(verify_run(run, rom)))
    else:
        _serve(run.path, rom, scorers or [], port, "#n=1")


def one_run(folder: Path) -> StoredRun:
    run, *others = find_runs([folder])
    if others:
        raise InputError(f"{folder} holds {len(others) + 1:,} runs; name one, such as {run.path}")
    return run


@contextmanager
def watching(
    is_wanted: bool, out: Path, batch_id: str, games: int, rom: Path | None, scorer: str
) -> Iterator[None]:
    """Around a batch. In a terminal, the page outlasts the games."""
    if not is_wanted:
        yield
        return
    from tallgrass_harness.viewer.api import Api
    from tallgrass_harness.viewer.server import serving

    with serving(Api(out, rom, [scorer], batch_id)) as address:
        address += "#all" if games > 1 else ""
        progress.print(f"Watch at {address}")
        try:
            yield
        except typer.Exit as ending:
            # A game that got stuck is worth a look. After Ctrl-C the user wants to leave.
            if ending.exit_code == 1:
                _linger(address, out)
            raise
        _linger(address, out)


def _linger(address: str, out: Path) -> None:
    if sys.stdin.isatty() and sys.stdout.isatty():
        progress.print(f"The page stays at {address} until Ctrl-C")
        _wait()
    else:
        progress.print(f"To see the games again: tallgrass watch {shlex.quote(str(out))}")


def _serve(
    folder: Path, rom: Path | None, scorers: Sequence[str], port: int | None, at: str
) -> None:
    from tallgrass_harness.viewer.api import Api
    from tallgrass_harness.viewer.server import serving

    with serving(api := Api(folder, rom, scorers), port) as address:
        print(f"{address}{at}", flush=True)
        if (folder / RUN).exists():
            api.warm_up()
        progress.print("Open that address in a browser. Ctrl-C ends this")
        _wait()


def _wait() -> None:
    with suppress(KeyboardInterrupt):
        Event().wait()
