"""Runs one load test: a check that the scorer works, and then the steps."""

import asyncio
import random
import secrets
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from msgspec import structs

from tallgrass.loadtest.driver import OK, Driver, Load
from tallgrass.loadtest.figures import cost_figures, generator_warning, step_figures, step_warnings
from tallgrass.loadtest.results import FORMAT_VERSION, Capacity, LoadTestResult, Step
from tallgrass.loadtest.sweep import passes, sweep
from tallgrass.loadtest.workloads import Synthetic, Workload, random_words
from tallgrass.pool.pool import Pool
from tallgrass.report.percentiles import percentiles
from tallgrass.scorers.lookup import say
from tallgrass.system.console import progress
from tallgrass.system.install import version
from tallgrass.transport.credentials import Credentials

_SECONDS_BETWEEN_LINES = 2
_PROBE_WORDS = 100


@dataclass(frozen=True)
class Plan:
    """What a load test sends, and what it measures against."""

    load: Load
    workload: Workload
    sweep: bool
    target_ms: float | None
    gpu_hour_price: float | None
    timeout: float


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

    async def run(self) -> LoadTestResult:
        """Run the test. Ctrl-C ends it with what has been measured."""
        plan, started = self._plan, datetime.now(UTC).isoformat(timespec="seconds")
        work = asyncio.create_task(self._measure())
        for number in (signal.SIGINT, signal.SIGTERM):
            if threading.current_thread() is threading.main_thread():
                with suppress(NotImplementedError):
                    asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        try:
            await asyncio.wait([work])
        finally:
            await self._pool.close_async()
        if work.cancelled() and not self._steps:
            raise KeyboardInterrupt
        stopped = work.cancelled()
        best, games = (None if plan.sweep else self._steps[-1], None) if stopped else work.result()
        cost = None
        if best and plan.gpu_hour_price is not None:
            price = plan.gpu_hour_price * max(1, len(best.answered_by))
            cost = cost_figures(best, price, plan.workload.decisions_per_game)
        capacity = Capacity(
            rate=best.offered_per_s if best else None,
            games=games.load.clients if games else None,
            think=plan.load.think,
        )
        return LoadTestResult(
            format_version=FORMAT_VERSION,
            tallgrass=version(),
            started=started,
            stopped=stopped,
            scorer=self._name,
            model=self._model,
            workload=plan.workload.describe(),
            target_ms=plan.target_ms,
            result=best,
            capacity=capacity if plan.sweep else None,
            cost=cost,
            steps=self._steps if plan.sweep else [],
            warnings=[*dict.fromkeys(self._notes), *self._warnings(best)],
        )

    def _note(self, text: str) -> None:
        say(text)
        self._notes.append(f"{text}.")

    async def _measure(self) -> tuple[Step | None, Step | None]:
        plan = self._plan
        if isinstance(workload := plan.workload, Synthetic):
            self._workload = replace(
                workload, tokens_per_word=await self._tokens_per_word(workload)
            )
        # What would fail every request fails here, with its own message.
        self._model = (await self._send(next(next(self._workload.games())))).model
        if plan.sweep:
            assert plan.target_ms
            return await sweep(self._step, plan.load, plan.target_ms)
        return await self._step(plan.load), None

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
        try:
            await driver.run()
        finally:
            showing.cancel()
            share = (time.process_time() - cpu) / max(driver.now(), 1e-9)
            step = step_figures(driver.samples, load, self._plan.target_ms, driver.now(), share)
            messages = {code: driver.messages.get(code, "") for code in step.errors}
            step = structs.replace(step, messages=messages)
            if self._plan.sweep and self._plan.target_ms:
                step = structs.replace(step, passed=passes(step, self._plan.target_ms))
            self._steps.append(step)
        return step

    def _warnings(self, best: Step | None) -> list[str]:
        """The result's warnings, and the generator's at the lowest rate that a sweep missed."""
        found = step_warnings(best) if best else []
        missed = [step for step in self._steps if step.load.rate and step.passed is False]
        if above := min(missed, key=lambda step: step.load.rate or 0, default=None):
            if limit := generator_warning(above):
                found.append(f"At {above.load.rate:,.1f} a second: {limit}")
        elif self._plan.sweep and best:
            found.append("No rate that was tried missed the target, so the limit is higher.")
        return found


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
