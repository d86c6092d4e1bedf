"""The gateway's core, which knows no transport: it lets a request in, answers it and counts it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from grpc import StatusCode

from tallgrass._content import quote
from tallgrass._errors import Unavailable, UnknownModel
from tallgrass._info import Info
from tallgrass._install import version
from tallgrass._reply import Reply
from tallgrass._request import Request
from tallgrass._status import status_of
from tallgrass_server.access.guard import Guard
from tallgrass_server.access.keys import Key
from tallgrass_server.gateway.admission import Admission
from tallgrass_server.gateway.fair_queue import Caller
from tallgrass_server.gateway.hosted import Hosted
from tallgrass_server.gateway.metrics import UNKNOWN_MODEL, Metrics

_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Incoming:
    """A request of which only as much has been read as it takes to refuse it."""

    key: Key | None
    model: str
    run_id: str
    size: int
    seconds_left: float | None
    decode: Callable[[], Request]


class Gateway:
    def __init__(self, guard: Guard, admission: Admission) -> None:
        self._guard, self._admission = guard, admission
        self._models: Mapping[str, Hosted] = {}
        self._under_way: set[asyncio.Timeout] = set()
        # Why requests cannot be answered now, if they cannot.
        self.outage: str | None = "the scorer is loading its models"
        self.metrics = Metrics(lambda: not self.outage, lambda: admission.queue.tokens)

    def host(self, models: Mapping[str, Hosted]) -> None:
        """Serve these, each under every name that it has. The first is the default."""
        self._models = {**models, "": next(iter(models.values()))}
        for model in models.values():
            self.metrics.start_at_zero(model.info.name)

    def identify(self, authorization: str | None) -> Key | None:
        """Before anything but a health check."""
        try:
            return self._guard.identify(authorization)
        except Exception as error:
            self.metrics.failed(UNKNOWN_MODEL, status_of(error).grpc)
            raise

    def info(self) -> Info:
        if not self._models:
            raise self._unavailable()
        return Info(version(), tuple(dict.fromkeys(m.info for m in self._models.values())))

    async def score(self, incoming: Incoming) -> Reply:
        started = time.perf_counter()
        model = self._models.get(incoming.model)
        # Only hosted names become labels, or a client could make any number of series.
        label = model.info.name if model else UNKNOWN_MODEL
        try:
            self._guard.charge(incoming.key)
            if self.outage:
                raise self._unavailable()
            if model is None:
                hosted = ", ".join(info.name for info in self.info().models)
                raise UnknownModel(
                    f"unknown model {quote(incoming.model)}; this scorer hosts {hosted}"
                )
            reply = await self._answer(model, incoming)
        except asyncio.CancelledError:
            self.metrics.failed(label, StatusCode.CANCELLED)
            raise
        except Exception as error:
            self.metrics.failed(label, status_of(error).grpc)
            raise
        self.metrics.answered(reply, time.perf_counter() - started)
        return reply

    def interrupt(self) -> None:
        """Fail every request that waits or runs as unavailable, for the reason in `outage`."""
        for scope in self._under_way:
            if not scope.expired():
                scope.reschedule(0)

    async def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._under_way and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    async def _answer(self, model: Hosted, incoming: Incoming) -> Reply:
        caller = Caller(incoming.key.name if incoming.key else "", incoming.run_id)
        ticket = self._admission.admit(caller, incoming.size, incoming.seconds_left)
        request, queued = incoming.decode(), time.perf_counter()
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._under_way.add(scope)
                async with self._admission.turn(ticket):
                    waited_ms = (time.perf_counter() - queued) * 1000
                    reply = await model.score(request)
        except TimeoutError:
            raise self._unavailable() from None
        finally:
            self._under_way.discard(scope)
        self._admission.learn(incoming.size, reply.usage.billed_tokens)
        timing = replace(reply.timing, queue_ms=reply.timing.queue_ms + waited_ms)
        return replace(reply, timing=timing)

    def _unavailable(self) -> Unavailable:
        return Unavailable(f"{self.outage or 'the scorer was interrupted'}; try again shortly")
