"""Runs one load test: a check that the scorer works, and then the steps."""

import asyncio
import random
import secrets
import signal
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from msgspec import UNSET, structs

from tallgrass.loadtest.cautions import cautions
from tallgrass.loadtest.driver import OK, Driver, Load, Sample
from tallgrass.loadtest.figures import cost_figures, step_figures
from tallgrass.loadtest.plan import Plan
from tallgrass.loadtest.results import FORMAT_VERSION, Cost, LoadTestResult, Step
from tallgrass.loadtest.sweep import confirmed, judged, sweep
from tallgrass.loadtest.workloads import Synthetic, random_words
from tallgrass.pool.pool import Pool
from tallgrass.report.percentiles import percentiles
from tallgrass.scorers.lookup import say
from tallgrass.system.console import progress
from tallgrass.system.install import version
from tallgrass.transport.credentials import Credentials

_SECONDS_BETWEEN_LINES = 2
_PROBE_WORDS = 100


class LoadTest:
    """One test of the scorer at an address, or of several. `name` is what the result calls them."""

    def __init__(self, name: str, address: str, plan: Plan) -> None:
        self._name, self._plan = name, plan
        # With no retries, which would hide errors and add load.
        self._pool = Pool(address, Credentials.find(), plan.timeout)
        self._pool.tell(self._note)
        self._notes: list[str] = []
        self._send = partial(self._pool.score_async, seconds=plan.timeout)
        self._steps: list[Step] = []
        self._workload, self._model = plan.workload, ""
        # Of each step, if the plan keeps them.
        self.samples: list[list[Sample]] = []

    async def run(self) -> LoadTestResult:
        """Run the test. Ctrl-C ends it with what has been measured."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        work = asyncio.create_task(self._measure())
        for number in (signal.SIGINT, signal.SIGTERM):
            if threading.current_thread() is threading.main_thread():
                with suppress(NotImplementedError):
                    asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        try:
            await asyncio.wait([work])
        finally:
            await self._pool.close_async()
        if not work.cancelled():
            work.result()
        elif not self._steps:
            raise KeyboardInterrupt
        return self._result(started, work.cancelled())

    def _result(self, started: str, stopped: bool) -> LoadTestResult:
        plan, steps, capacity = self._plan, self._steps, None
        if plan.sweep:
            assert plan.target_ms
            steps = judged(steps, plan.target_ms)
            best, capacity = confirmed(steps, plan.loads[0].think)
        else:
            if len(plan.loads) > 1:
                steps = [structs.replace(step, cost=self._cost(step) or UNSET) for step in steps]
            best = max(steps, key=lambda step: (not step.stopped, step.goodput_per_s))
        test = LoadTestResult(
            format_version=FORMAT_VERSION,
            tallgrass=version(),
            started=started,
            stopped=stopped,
            scorer=self._name,
            model=self._model,
            workload=plan.workload.describe(),
            target_ms=plan.target_ms,
            result=best,
            capacity=capacity,
            cost=self._cost(best) if best else None,
            steps=steps if plan.sweep or len(plan.loads) > 1 else [],
            warnings=[],
        )
        return structs.replace(test, warnings=[*dict.fromkeys(self._notes), *cautions(test)])

    def _cost(self, step: Step) -> Cost | None:
        if (price := self._plan.gpu_hour_price) is None:
            return None
        gpus = max(1, len(step.answered_by))
        return cost_figures(step, price * gpus, self._plan.workload.decisions_per_game)

    def _note(self, text: str) -> None:
        say(text)
        self._notes.append(f"{text}.")

    async def _measure(self) -> None:
        plan = self._plan
        if isinstance(workload := plan.workload, Synthetic):
            self._workload = replace(
                workload, tokens_per_word=await self._tokens_per_word(workload)
            )
        # What would fail every request fails here, with its own message.
        self._model = (await self._send(next(next(self._workload.games())))).model
        if plan.sweep:
            assert plan.target_ms
            await sweep(self._step, plan.loads[0], plan.target_ms)
        else:
            for load in plan.loads:
                await self._step(load)

    async def _tokens_per_word(self, workload: Synthetic) -> float:
        """Measure the scorer's tokenizer, so that a state has the size that was asked for."""
        words = random_words(random.Random(secrets.token_hex()), _PROBE_WORDS)
        replies = [await self._send(workload.request(some, "loadtest")) for some in ([], words)]
        tokens = replies[1].usage.billed_tokens - replies[0].usage.billed_tokens
        return tokens / _PROBE_WORDS if tokens > 0 else 1

    async def _step(self, load: Load) -> Step:
        progress.print(str(load))
        driver = Driver(self._send, self._workload.games(), load, self._pool.release)
        cpu = time.process_time()
        showing = asyncio.create_task(_show_progress(driver, load))
        stopped_at = None
        try:
            await driver.run()
        except asyncio.CancelledError:
            stopped_at = driver.now()
            raise
        finally:
            showing.cancel()
            share = (time.process_time() - cpu) / max(driver.now(), 1e-9)
            step = step_figures(driver.samples, load, self._plan.target_ms, share, stopped_at)
            self._steps.append(step)
            if self._plan.keeps_samples:
                self.samples.append(driver.samples)
        return step


async def _show_progress(driver: Driver, load: Load) -> None:
    seen = 0
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_LINES)
        new, seen = driver.samples[seen:], len(driver.samples)
        times = [sample.latency_ms for sample in new if sample.code == OK]
        spread = "".join(
            f", {p} {ms:,.0f} ms" for p, ms in percentiles(times, (50, 99)).items() if ms
        )
        rate = len(times) / _SECONDS_BETWEEN_LINES
        progress.print(
            f"{driver.now():>6.0f} s  {rate:,.1f} answers/s{spread}, "
            f"{len(new) - len(times):,} errors, {driver.in_flight:,} in flight"
            + (" (warming up)" if driver.now() < load.warm_up + 1 else ""),
            style="dim",
        )
