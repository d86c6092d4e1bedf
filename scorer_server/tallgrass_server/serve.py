"""The server's life: listen, load, check, serve, come back from faults, and stop cleanly."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from prometheus_client import start_http_server

from tallgrass._cli.console import progress
from tallgrass._request import Noul, Request
from tallgrass_server.backends import Backend
from tallgrass_server.gateway.core import Gateway
from tallgrass_server.gateway.grpc_server import GrpcServer
from tallgrass_server.gateway.hosted import Hosted
from tallgrass_server.gateway.metrics import Metrics
from tallgrass_server.gateway.ports import LOOPBACK
from tallgrass_server.lineup import Lineup

_WARM_UP = Request("", {"warm-up": Noul()})


def serve(lineup: Lineup, backend: Backend, grpc_port: int, metrics_port: int | None) -> None:
    """Serve until SIGINT or SIGTERM. When ready, print the address on standard output."""
    metrics = Metrics()
    if metrics_port is not None:
        exporter, _ = start_http_server(metrics_port, LOOPBACK, metrics.registry)
        progress.print(f"Metrics at http://{LOOPBACK}:{exporter.server_port}/metrics")
    with suppress(asyncio.CancelledError):
        asyncio.run(_run(lineup, backend, Gateway(metrics), grpc_port))


def stop_when_input_closes() -> None:
    """For the embedded scorer, whose standard input is a pipe that closes when its owner ends."""

    def watch() -> None:
        while os.read(0, 1):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


async def _run(lineup: Lineup, backend: Backend, gateway: Gateway, port: int) -> None:
    server = GrpcServer(gateway, port)
    await server.start()
    supervisor = asyncio.create_task(_supervise(lineup, backend, gateway, server))
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, supervisor.cancel)
    try:
        await supervisor
    finally:
        await server.stop()
        await backend.stop()


async def _supervise(
    lineup: Lineup, backend: Backend, gateway: Gateway, server: GrpcServer
) -> None:
    """Start the backend, and again after each fault. A start that fails ends the server."""
    address = f"grpc://{LOOPBACK}:{server.port}"
    announced = False
    while True:
        started = time.perf_counter()
        progress.print(f"Loading {', '.join(lineup.models)} {backend.description}")
        hosted = lineup.host(await backend.start(lineup.settings))
        await _warm_up({name: hosted[name] for name in lineup.models})
        gateway.host(hosted)
        await server.set_outage(None)
        progress.print(f"Ready at {address} after {time.perf_counter() - started:.1f} s")
        if not announced:
            print(address, flush=True)
            announced = True
        fault = await backend.wait_for_fault()
        await server.set_outage(f"the scorer is restarting because {fault}")
        progress.print(f"Restarting because {fault}")
        await backend.stop()


async def _warm_up(models: Mapping[str, Hosted]) -> None:
    """A model that cannot answer should stop the start, not fail a user's first request."""
    for model in models.values():
        await model.score(_WARM_UP)
