"""Load tests on a clock that only pretends to pass, against scorers whose delays are known."""

import asyncio
import selectors
from contextlib import suppress
from unittest.mock import patch

from tallgrass import Reply, Timing, Usage
from tallgrass.loadtest.driver import Driver, Load
from tallgrass.loadtest.figures import step_figures
from tallgrass.loadtest.workloads import Synthetic
from tallgrass.pool.pool import Pool
from tests.support.processes import invoke, with_defaults

LOAD = Load(None, poisson=False, clients=4, think=0, warm_up=1.01, duration=20, requests=None)
GAMES = Synthetic(8, 2, 0.5, 25, "")
REPLY = Reply("m", {}, Usage(100, 200, 50), Timing(0, 10, 30))


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        class Skipping(selectors.DefaultSelector):
            def select(_, timeout=None):
                self.now += timeout
                return []

        self.now = 0.0
        super().__init__(Skipping())

    def time(self):
        return self.now


def virtually(work):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(work)


async def step(send, load, target_ms=None, stop_at=None):
    """A step's figures. `stop_at` is when Ctrl-C comes."""
    driver = Driver(send, GAMES.games(), load)
    with suppress(TimeoutError):
        await asyncio.wait_for(driver.run(), stop_at)
    return step_figures(driver.samples, load, target_ms, 0, stop_at)


def after(seconds):
    return lambda request: asyncio.sleep(seconds, REPLY)


def one_at_a_time(seconds):
    lock = asyncio.Lock()

    async def send(request):
        async with lock:
            return await asyncio.sleep(seconds, REPLY)

    return send


def loadtest(send, *arguments):
    """The whole command on that clock, with `send` for its scorer. Nothing is connected to."""
    defaults = ["--scorer=http://127.0.0.1:1", "--model=m", "--arrivals=constant"]
    if not any(str(one).startswith("--trace") for one in arguments):
        defaults += ["--state-tokens=4", "--options=2"]
    with (
        patch.object(asyncio, "run", virtually),
        patch.object(Pool, "score_async", lambda _, request, seconds: send(request)),
    ):
        return invoke("loadtest", *with_defaults(arguments, *defaults))
