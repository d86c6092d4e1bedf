"""`tallgrass dashboard`."""

import os
import sys
from contextlib import suppress
from threading import Event
from typing import Annotated

import typer

from tallgrass.cli.cost import Ledgers, Scorers
from tallgrass.cli.options import Timeout
from tallgrass.protocol.errors import InputError
from tallgrass.system.console import printable, progress
from tallgrass.transport import DEFAULT_TIMEOUT


def dashboard(
    scorers: Scorers = None,
    ledgers: Ledgers = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="PORT",
            help="The page's port on this machine. By default 7074, or any free one if that is "
            "taken.",
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Watch what your GPUs cost, live, in your browser.

    The page has each GPU's health and spending, charts over time, and every run's tokens, latency,
    cost and progress. It shows what the key in $TALLGRASS_API_KEY may see, opens only on this
    machine, and is served until Ctrl-C.

    Example: tallgrass dashboard --scorer grpcs://gpu1:7070 --scorer grpcs://gpu2:7070
    """
    from tallgrass.cost.sources import open_sources
    from tallgrass.dashboard.fleet import Fleet
    from tallgrass.dashboard.site import dashboard_site
    from tallgrass.system.page_server import serve_site

    with open_sources(scorers or (), ledgers or (), timeout) as sources:
        health = (fleet := Fleet(sources)).health()
        failures = {name: one.failure for name, one in health.items() if one.failure}
        # A scorer that is away can come, but a refused key stays refused.
        refusals = [error for error in failures.values() if isinstance(error, InputError)]
        if len(refusals) == len(sources):
            raise refusals[0]
        for name, error in failures.items():
            progress.print(printable(f"Still trying {name}: {error}"), style="yellow")
        with serve_site(dashboard_site(fleet), port) as address, suppress(KeyboardInterrupt):
            # What a file holds may all be long ago.
            address += "" if ledgers else "?since=24h"
            print(address, flush=True)
            progress.print("Open that address in a browser. Ctrl-C ends this")
            if not no_browser:
                _open_browser(address)
            Event().wait()


def _open_browser(address: str) -> None:
    """Only at a desktop. Elsewhere a text browser would take over the terminal."""
    import webbrowser

    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_display and sys.stdout.isatty():
        webbrowser.open(address)
