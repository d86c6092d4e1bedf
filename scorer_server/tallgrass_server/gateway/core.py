"""The gateway's core, which knows no transport: it lets a request in, answers it and counts it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from grpc import StatusCode
from prometheus_client.registry import Collector

from tallgrass.cost.statement import Query, Statement
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import AccessDenied, Unavailable, UnknownModel
from tallgrass.protocol.info import Info
from tallgrass.protocol.progress import ProgressReport
from tallgrass.protocol.reply import Reply, Timing
from tallgrass.protocol.request import Request
from tallgrass.protocol.server_status import KeyBudget, ServerStatus
from tallgrass.protocol.status import status_of
from tallgrass.system.install import version
from tallgrass_server.access.budgets import Budgets
from tallgrass_server.access.guard import Guard, Purpose
from tallgrass_server.access.keys import Key
from tallgrass_server.access.limits import Limits
from tallgrass_server.gateway.admission import Admission, Turn
from tallgrass_server.gateway.fair_queue import Caller
from tallgrass_server.gateway.scoring import Context, ServedModel
from tallgrass_server.gateway.steps import Step
from tallgrass_server.ledger.meter import Account
from tallgrass_server.ledger.metered_engine import RequestMeter
from tallgrass_server.ledger.writer import LedgerWriter
from tallgrass_server.monitoring.call_record import note, note_ids, note_reply
from tallgrass_server.monitoring.metrics import Metrics
from tallgrass_server.monitoring.recorder import Recorder
from tallgrass_server.monitoring.requests import UNKNOWN_MODEL

_POLL_SECONDS = 0.02
# A request of more bytes is parsed in a thread, so that it does not hold up all others.
_PARSED_AT_ONCE = 64 * 1024

_Result = TypeVar("_Result")


async def parse(size: int, read: Callable[[], _Result]) -> _Result:
    return read() if size <= _PARSED_AT_ONCE else await asyncio.to_thread(read)


@dataclass(frozen=True)
class Incoming:
    """A request of which only as much has been read as it takes to refuse it."""

    key: Key | None
    model: str
    run_id: str
    size: int
    questions: int
    seconds_left: float | None
    decode: Callable[[], Request]


class Gateway:
    """Answers the calls of both transports: requests, costs, progress and metrics."""

    def __init__(
        self,
        guard: Guard,
        budgets: Budgets,
        admission: Admission,
        writer: LedgerWriter,
        recorder: Recorder | None = None,
        limits: Limits | None = None,
    ) -> None:
        self.limits = limits or Limits(writer)
        self._guard, self._budgets, self._admission = guard, budgets, admission
        self._writer, self._accounts = writer, writer.accounts
        # Not the threads that compile requests, which statements would otherwise hold up.
        self._reader = ThreadPoolExecutor(1, thread_name_prefix="statements")
        self._models: Mapping[str, ServedModel] = {}
        self._under_way: set[asyncio.Timeout] = set()
        # Why requests cannot be answered now, if they cannot.
        self.outage: str | None = "the scorer is loading its models"
        self.metrics = Metrics(writer, self._levels)
        self.recorder = recorder
        if recorder and recorder.log:
            self.metrics.requests.registry.register(recorder.log.dropped)

    def host(self, models: Mapping[str, ServedModel]) -> None:
        """Serve these, each under every name that it has. The first is the default."""
        self._models = {"": next(iter(models.values())), **models}
        for model in models.values():
            self.metrics.requests.start_at_zero(model.info.name)

    def let_in(self, authorization: str | None, purpose: Purpose) -> Key | None:
        """Check a call's key and its rate: before its body, and for all but health checks."""
        key = None
        try:
            key = self._guard.identify(authorization)
            note(key=key.name if key else None)
            self._guard.charge(key, purpose)
        except Exception as error:
            if key is None or purpose is Purpose.SCORING:
                self.metrics.requests.failed(UNKNOWN_MODEL, status_of(error).grpc)
            if key and purpose is Purpose.SCORING:
                self._accounts.refused(key.name, "")
            raise
        return key

    def info(self) -> Info:
        if not self._models:
            raise self._unavailable()
        models = tuple(dict.fromkeys(model.info for model in self._models.values()))
        return Info(version(), models, gpu_hour_price=self._accounts.price)

    async def costs(
        self, key: Key | None, query: Query, encode: Callable[[Statement], bytes]
    ) -> bytes:
        """A statement of costs, read and encoded off the event loop, since it can be large."""
        read = partial(self._writer.statement, query, _confined_to(key))
        return await asyncio.wrap_future(self._reader.submit(lambda: encode(read())))

    async def ledger(self, key: Key | None) -> bytes:
        if _confined_to(key):
            raise AccessDenied("the ledger holds every key's runs, so it takes an admin key")
        return await asyncio.wrap_future(self._reader.submit(self._writer.copy))

    def status(self, key: Key | None) -> ServerStatus:
        queue, only_key = self._admission.queue, _confined_to(key)
        budgets = (
            KeyBudget(one.name, self._accounts.spent(one.name), one.budget)
            for one in self._guard.keys
            if one.budget is not None and only_key in ("", one.name)
        )
        return ServerStatus(
            self.outage or "",
            queue.waiting,
            round(queue.tokens),
            self._accounts.price,
            self.limits.max_spend,
            self.limits.spent_usd,
            self.limits.idle_seconds_left,
            tuple(budgets),
        )

    def report(self, key: Key | None, progress: ProgressReport) -> None:
        if not self._models:
            raise self._unavailable()
        model, name = self._models.get(progress.model), key.name if key else ""
        account = Account(
            name, progress.run_id, progress.batch_id, model.info.name if model else ""
        )
        self._accounts.progressed(account, progress)
        self.metrics.runs.progressed(name, progress)

    def metrics_for(self, key: Key | None, scraper: Hashable | None) -> Collector:
        return self.metrics.view(self._guard.keys, _confined_to(key), scraper)

    async def score(self, incoming: Incoming) -> Reply:
        model, key = self._models.get(incoming.model), incoming.key.name if incoming.key else ""
        # Only hosted names become labels, or a client could make any number of series.
        label = model.info.name if model else UNKNOWN_MODEL
        meter = RequestMeter(self._accounts, Account(key, "", "", label))
        note(model=label, bytes=incoming.size, questions=incoming.questions)
        note_ids(run_id=incoming.run_id)
        try:
            with self.limits.working():
                self._budgets.check_settled(incoming.key)
                if self.outage:
                    raise self._unavailable()
                if model is None:
                    hosted = ", ".join(info.name for info in self.info().models)
                    raise UnknownModel(
                        f"unknown model {quote(incoming.model)}; this scorer hosts {hosted}. "
                        "`tallgrass serve --alias NAME=MODEL` gives one of them another name"
                    )
                return await self._answer(model, incoming, meter)
        except BaseException as error:
            is_cancelled = isinstance(error, asyncio.CancelledError)
            code = StatusCode.CANCELLED if is_cancelled else status_of(error).grpc
            self.metrics.requests.failed(label, code)
            if not meter.reached_an_engine:
                self._accounts.refused(key, model.info.name if model else "")
            raise

    def interrupt(self) -> None:
        """Fail every request that waits or runs as unavailable, for the reason in `outage`."""
        for scope in self._under_way:
            if not scope.expired():
                scope.reschedule(0)

    async def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._under_way and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    async def _answer(self, model: ServedModel, incoming: Incoming, meter: RequestMeter) -> Reply:
        caller = Caller(incoming.key.name if incoming.key else "", incoming.run_id)
        size, came = incoming.size, self._accounts.clock()
        ticket = self._admission.admit(caller, size, incoming.seconds_left, incoming.questions)
        # So that a malformed request need not wait to hear it. A large one is work, and must.
        small = incoming.decode() if size <= _PARSED_AT_ONCE else None
        async with self._interruptible(), self._admission.turn(ticket) as turn:
            request = small or await parse(size, incoming.decode)
            note_ids(batch_id=request.batch_id, request_id=request.request_id)
            account = Account(caller.key, request.run_id, request.batch_id, model.info.name)
            meter.account, salt = account, incoming.key.cache_salt if incoming.key else ""
            before_step = partial(self._before_step, incoming.key, turn, meter)
            context = Context(meter, salt, before_step, size)
            try:
                reply = await model.score(request, context)
            except BaseException:
                if meter.reached_an_engine:
                    self._accounts.failed(account, came)
                raise
        timing = reply.timing + Timing(queue_ms=turn.waited * 1000)
        reply = replace(reply, timing=timing, cost=meter.cost)
        self._admission.learn(size, reply.usage.billed_tokens)
        billed = self._accounts.answered(account, came, request, reply.usage)
        note_reply(reply, billed)
        self.metrics.answered(account, reply, billed, self._accounts.clock() - came)
        return reply

    async def _before_step(
        self, key: Key | None, turn: Turn, meter: RequestMeter, step: Step
    ) -> None:
        await self._admission.step(turn, step.tokens, step.tokens_left)
        self.limits.check()
        if step.tokens_done:
            # At its speed so far. Stopping now leaves the key the rest of its budget.
            speed = meter.seconds / (turn.tokens_asked - step.tokens)
            self._budgets.check(key, speed * (step.tokens + step.tokens_left))
        elif not meter.reached_an_engine:
            self._budgets.check(key)

    @asynccontextmanager
    async def _interruptible(self) -> AsyncIterator[None]:
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._under_way.add(scope)
                yield
        except TimeoutError:
            raise self._unavailable() from None
        finally:
            self._under_way.discard(scope)

    def _levels(self) -> Iterator[tuple[str, str, float]]:
        queue = self._admission.queue
        yield "ready", "1 while requests can be answered.", not self.outage
        yield "queue_tokens", "Estimated tokens that wait or are being computed.", queue.tokens
        yield "queue_requests", "Requests that wait for their turn.", queue.waiting
        yield "stops_in_seconds", "Time until the server stops itself.", self.limits.seconds_left

    def _unavailable(self) -> Unavailable:
        if refusal := self.limits.refusal():
            return refusal
        return Unavailable(f"{self.outage or 'the scorer was interrupted'}; try again shortly")


def _confined_to(key: Key | None) -> str:
    """The key whose runs alone this caller may see, or nothing if it may see all."""
    return "" if key is None or key.admin else key.name
