"""The ledger's time: seconds since 1970 that never jump."""

import sys
import time

import psutil

_MOST_START_SECONDS = 60


class Clock:
    def __init__(self) -> None:
        self._offset = time.time() - _steady()
        # Starting Python and importing the server are paid for too.
        self.process_started = self() - min(max(0, _age()), _MOST_START_SECONDS)

    def __call__(self) -> float:
        return self._offset + _steady()


def _steady() -> float:
    """Where it can be had, a clock that goes on while the machine is suspended."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()


def _age() -> float:
    created = psutil.Process().create_time()
    # Linux counts from the boot, whose own time it gives only to the second.
    return (
        _steady() - (created - psutil.boot_time())
        if sys.platform == "linux"
        else time.time() - created
    )
