"""The gateway's core, which knows no transport: it picks the model and counts the request."""

import asyncio
import time
from collections.abc import Callable, Mapping

from grpc import StatusCode

from tallgrass._content import quote
from tallgrass._errors import Unavailable, UnknownModel
from tallgrass._info import Info
from tallgrass._install import version
from tallgrass._reply import Reply
from tallgrass._request import Request
from tallgrass._status import status_of
from tallgrass_server.gateway.hosted import Hosted
from tallgrass_server.gateway.metrics import UNKNOWN_MODEL, Metrics


class Gateway:
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._models: Mapping[str, Hosted] = {}
        # Why requests cannot be answered now, if they cannot.
        self.outage: str | None = "the scorer is loading its models"

    def host(self, models: Mapping[str, Hosted]) -> None:
        """Serve these, each under every name that it has. The first is the default."""
        self._models = {**models, "": next(iter(models.values()))}
        for model in models.values():
            self._metrics.start_at_zero(model.info.name)

    def info(self) -> Info:
        if not self._models:
            raise Unavailable(f"{self.outage}; try again shortly")
        return Info(version(), tuple(dict.fromkeys(m.info for m in self._models.values())))

    async def score(self, name: str, decode: Callable[[], Request]) -> Reply:
        """`decode` is called here so that a malformed request is counted like any other."""
        started = time.perf_counter()
        model = self._models.get(name)
        # Only hosted names become labels, or a client could make any number of series.
        label = model.info.name if model else UNKNOWN_MODEL
        try:
            request = decode()
            if self.outage:
                raise Unavailable(f"{self.outage}; try again shortly")
            if model is None:
                hosted = ", ".join(info.name for info in self.info().models)
                raise UnknownModel(f"unknown model {quote(name)}; this scorer hosts {hosted}")
            reply = await model.score(request)
        except asyncio.CancelledError:
            self._metrics.failed(label, StatusCode.CANCELLED)
            raise
        except Exception as error:
            self._metrics.failed(label, status_of(error))
            raise
        self._metrics.answered(reply, time.perf_counter() - started)
        return reply
