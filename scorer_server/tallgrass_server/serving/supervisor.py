"""The server's life: listen, load, check, serve, come back from faults, and stop cleanly."""

import asyncio
import gc
import os
import signal
import threading
import time
from contextlib import AsyncExitStack, suppress
from typing import TextIO

from tallgrass.protocol.errors import ScorerError, TallgrassError
from tallgrass.protocol.request import Noul, Request
from tallgrass.system.console import progress
from tallgrass_server.gateway.connections import Connections, raise_file_limit
from tallgrass_server.gateway.core import Gateway
from tallgrass_server.gateway.endpoints import Endpoints
from tallgrass_server.gateway.grpc_server import GrpcServer
from tallgrass_server.serving.backends import Backend, loaded_folders, unless
from tallgrass_server.serving.model_set import ModelSet
from tallgrass_server.serving.on_stop import LIMIT_POLL_SECONDS

_WARM_UP = Request("", {"warm-up": Noul()})
# With Triton's own stop, these fit in the 60 s that the deployments allow.
_DRAIN_SECONDS = 20
_LAST_SCRAPE_SECONDS = 20
# How long a server at its cap goes on saying so. It outlasts a client's retries.
_NOTICE_SECONDS = 2
_POLL_SECONDS = 0.05
_RESTART_SECONDS = 1
# A first request may compile kernels.
_WARM_UP_SECONDS = 600


def serve(
    model_set: ModelSet,
    backend: Backend,
    gateway: Gateway,
    endpoints: Endpoints,
    *,
    says_ready: bool = True,
) -> None:
    """Serve until SIGINT, SIGTERM or a limit. When ready, print the address on standard output."""
    # Requests are tokenized side by side already, and the library's own threads spin while idle.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    # Or each full collection would walk every module, and hold up all requests for that long.
    gc.freeze()
    with os.fdopen(os.dup(1), "w") as output, suppress(asyncio.CancelledError):
        # vLLM in this process, and its own, would write their logs before the address.
        os.dup2(2, 1)
        runner = asyncio.Runner()
        try:
            runner.run(_Server(model_set, backend, gateway, output, says_ready).run(endpoints))
        finally:
            # Closing waits for a thread that loads a model, which a limit must not.
            if not gateway.limits.stop:
                runner.close()


def watch_parent() -> threading.Event:
    """Stop the server when standard input closes, as a pipe does when the parent process ends.

    The event is set once the parent writes to it, which says that it wants the server.
    """
    is_wanted = threading.Event()

    def watch() -> None:
        while os.read(0, 1):
            is_wanted.set()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    return is_wanted


class _Server:
    def __init__(
        self,
        model_set: ModelSet,
        backend: Backend,
        gateway: Gateway,
        output: TextIO,
        says_ready: bool,
    ) -> None:
        self._model_set, self._backend, self._gateway = model_set, backend, gateway
        self._output, self._says_ready = output, says_ready

    async def run(self, endpoints: Endpoints) -> None:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._backend.stop)
            await self._listen(endpoints, stack)
            stack.callback(self._gateway.interrupt)
            supervisor = asyncio.create_task(self._supervise())
            _on_signal(supervisor)
            watcher = asyncio.create_task(self._watch_limits(supervisor))
            try:
                await supervisor
            finally:
                watcher.cancel()
                refusal = self._gateway.limits.refusal()
                await self._set_outage(str(refusal or "the scorer is stopping"))
                # A second signal ends the wait.
                _on_signal(draining := asyncio.create_task(self._wind_down()))
                await asyncio.wait([draining])

    async def _watch_limits(self, supervisor: asyncio.Task[None]) -> None:
        limits = self._gateway.limits
        while not limits.poll():
            await asyncio.sleep(LIMIT_POLL_SECONDS)
            await asyncio.to_thread(limits.read_other_ledgers)
        supervisor.cancel()

    async def _wind_down(self) -> None:
        began = time.monotonic()
        await self._gateway.drain(_DRAIN_SECONDS)
        self._gateway.interrupt()
        if (stop := self._gateway.limits.stop) and stop.reason == "max-spend":
            # The wait for a scrape would be spent beyond the cap.
            await asyncio.sleep(began + _NOTICE_SECONDS - time.monotonic())
            return
        # Counters start again from 0, so what Prometheus has not read by now it never will.
        if not (are_scraped := self._gateway.metrics.are_scraped)():
            progress.print("Waiting for Prometheus to read the last figures")
        deadline = time.monotonic() + _LAST_SCRAPE_SECONDS
        while not are_scraped() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    async def _listen(self, endpoints: Endpoints, stack: AsyncExitStack) -> None:
        connections = Connections(raise_file_limit())
        stack.callback(asyncio.create_task(connections.keep_room()).cancel)
        self._grpc = GrpcServer(self._gateway, endpoints, connections)
        await self._grpc.start()
        stack.push_async_callback(self._grpc.stop)
        if endpoints.http is None and endpoints.metrics is None:
            return
        # Only here, since aiohttp would add a quarter to the embedded scorer's imports.
        from tallgrass_server.gateway.http_listener import HttpListener
        from tallgrass_server.gateway.http_server import metrics_app, system_one_app

        http = HttpListener(endpoints, connections)
        for port, make_app, line in (
            (endpoints.http, system_one_app, "System One at {}"),
            (endpoints.metrics, metrics_app, "Metrics at {}/metrics"),
        ):
            if port is not None:
                app = make_app(self._gateway, endpoints, connections)
                progress.print(
                    line.format(await stack.enter_async_context(http.serving(app, port)))
                )

    async def _supervise(self) -> None:
        """Start, and restart after each fault. Only a first start that fails ends the server."""
        await self._start()
        print(self._grpc.url, file=self._output, flush=True)
        while True:
            fault = await self._backend.wait_for_fault()
            await self._set_outage(f"the scorer is restarting because {fault}")
            self._gateway.interrupt()
            progress.print(f"Restarting because {fault}")
            # No request may be left that could still reach an engine while it is closed.
            await self._gateway.drain(_DRAIN_SECONDS)
            await self._restart()

    async def _restart(self) -> None:
        failures = 0
        while True:
            await self._backend.stop()
            try:
                return await self._start(quietly=failures > 0)
            except TallgrassError as error:
                failures += 1
                if failures == self._backend.most_restarts:
                    raise
                if failures == 1:
                    progress.print(f"Trying again, since {error}")
            await asyncio.sleep(_RESTART_SECONDS)

    async def _start(self, *, quietly: bool = False) -> None:
        started = time.perf_counter()
        if not quietly:
            progress.print(
                f"Loading {', '.join(self._model_set.models)} {self._backend.description}"
            )
        engines = await self._backend.start(self._model_set.settings)
        await asyncio.to_thread(self._model_set.follow, await loaded_folders(engines))
        served = self._model_set.host(engines)
        # A model that cannot answer should stop the start, not fail a user's first request.
        for name in self._model_set.models:
            answer = asyncio.wait_for(served[name].score(_WARM_UP), _WARM_UP_SECONDS)
            try:
                await unless(self._backend.wait_for_fault(_WARM_UP_SECONDS), answer)
            except TimeoutError:
                raise ScorerError(f"{name} gave no answer in {_WARM_UP_SECONDS} s") from None
        self._gateway.host(served)
        self._gateway.limits.loaded()
        await self._set_outage(None)
        if self._says_ready:
            progress.print(f"Ready at {self._grpc.url} after {time.perf_counter() - started:.1f} s")

    async def _set_outage(self, reason: str | None) -> None:
        self._gateway.outage = reason
        await self._grpc.set_ready(reason is None)


def _on_signal(task: asyncio.Task[None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
