"""The end of a server that has reached a limit: `--on-stop`, and an exit with status 0."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from tallgrass.cost.money import dollars
from tallgrass.protocol.errors import TallgrassError, described
from tallgrass_server.access.limits import Limits

LIMIT_POLL_SECONDS = 0.25
_CTRL_C = 130

_Result = TypeVar("_Result")


class _Reached(Exception):
    """A limit was reached before the ports were open."""


class _Interrupted(KeyboardInterrupt):
    """A signal came while a thread was downloading."""


def unless_limit(limits: Limits, fetch: Callable[[], _Result]) -> _Result:
    """Do work that may never end, such as a download. At a limit it is left to its thread."""
    if limits.idle_limit is None and limits.max_spend is None:
        return fetch()
    fetching = ThreadPoolExecutor(1, thread_name_prefix="fetch").submit(fetch)
    try:
        while not wait([fetching], LIMIT_POLL_SECONDS).done:
            limits.read_other_ledgers()
            if limits.poll():
                raise _Reached
    except KeyboardInterrupt:
        raise _Interrupted from None
    return fetching.result()


@contextmanager
def ending_at_limit(limits: Limits, command: str | None, ledger: Path | None) -> Iterator[None]:
    """If the server inside stops at a limit, run the command and exit 0, whatever else fails.

    Any other status would have a supervisor start the server again.
    """
    was_spent = limits.stop is not None
    try:
        yield
    except _Interrupted:
        os._exit(_CTRL_C)
    except BaseException as error:
        if not limits.stop:
            raise
        if not isinstance(error, _Reached | KeyboardInterrupt):
            _say(f"Error: {error if isinstance(error, TallgrassError) else described(error)}")
    if not (stop := limits.stop):
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A shutdown sends us a signal, which must not end the command that asked for it.
    with suppress(KeyboardInterrupt):
        _say(f"Stopped because {stop.message}")
        if stop.reason == "max-spend":
            _say(f"It has cost {dollars(limits.spent_usd)} in all. To go on, raise --max-spend")
        if command:
            path = str(ledger.absolute()) if ledger else ""
            _run(command, {"TALLGRASS_STOP_REASON": stop.reason, "TALLGRASS_LEDGER": path})
    if not was_spent:
        # Python would wait for the thread of a download, a load or a stuck engine.
        os._exit(0)


def _run(command: str, variables: dict[str, str]) -> None:
    # Not its text, which may hold a provider's key.
    _say("Running the --on-stop command")
    try:
        status = subprocess.Popen(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=2, env=os.environ | variables
        ).wait()
    except OSError as error:
        _say(f"Error: the --on-stop command could not start: {error}")
        return
    if status:
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        _say(f"Error: the --on-stop command ended {how}. This machine may still cost money")


def _say(line: str) -> None:
    """Print a line. A full disk or a closed pipe must not keep the command from running."""
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)
