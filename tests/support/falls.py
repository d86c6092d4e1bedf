"""Climbs that go wrong, for batches whose games have a process each. Run it for an endless one."""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

from tallgrass import InvalidRequest
from tallgrass_harness.batch import Batch
from tallgrass_harness.jobs import new_jobs
from tallgrass_harness.loop import Settings
from tests.support.runs import Climb

FALL_AFTER = 4


def _refuse():
    raise InvalidRequest("too many options")


FALLS = {
    "segfault": lambda: ctypes.string_at(0),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "exception": lambda: 1 / 0,
    "refusal": _refuse,
    "hang": lambda: time.sleep(600),
}


class Fall(Climb):
    """Seed i meets the fall that is named at i, if any."""

    def __init__(self, falls, seed, top=30):
        super().__init__(seed, top)
        self._fall, self._steps = FALLS.get(falls[seed]), 0

    def act(self, option):
        if self._fall and self._steps == FALL_AFTER:
            self._fall()
        self._steps += 1
        return super().act(option)


def climb_again(details):
    return Climb(details["seed"], details["top"])


if __name__ == "__main__":
    from functools import partial

    from tests.support import falls

    out, *names = sys.argv[1:]
    batch, game = Batch(2, timeout=9), partial(falls.Fall, names, top=10**9)
    batch.play(new_jobs("gold", [game], range(3), "random", Settings(), Path(out), apart=True))
