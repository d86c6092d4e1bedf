"""What one gateway and its Triton add to a request, and can carry, with no engine."""

import asyncio
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated

import psutil
import typer

from benchmarks import bare_parts, command
from benchmarks.bare_parts import Part
from benchmarks.long_requests import WORDINGS, long_requests
from benchmarks.servers import Server, serving
from tallgrass import AsyncClient, Request
from tallgrass.protocol.content import compact
from tallgrass.protocol.wire import encode_request
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.models.catalogue import SMOLLM2
from tallgrass_server.models.locate import Model, Source, locate
from tallgrass_server.prompt.compiler import Compiler
from tallgrass_server.triton.install import install
from tallgrass_server.triton.process import TritonProcess
from tallgrass_server.triton.repository import write_model

ONE_BY_ONE, FLAT_OUT, CLIENTS = 100, 400, 16

# Another checkout starts its scorer by its own copy of this benchmark.
_OTHER = f"""
import asyncio, sys
from benchmarks.gateway import Source, instant_scorer, locate
async def main():
    async with instant_scorer(locate(Source.parse({SMOLLM2.name!r}), weights=False)) as server:
        print(server.address, server.process.pid, flush=True)
        sys.stdin.read()
asyncio.run(main())
"""


@asynccontextmanager
async def instant_scorer(model: Model) -> AsyncIterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder, "models")
        entry = write_model(repository, model.card.name, EngineSettings("", "", {}))
        shutil.copy(Path(__file__).with_name("instant_model.py"), entry / "1/model.py")
        triton = TritonProcess(install(), repository, Path(folder, "triton.log"))
        try:
            await triton.start()
            # As for vLLM, the gateway passes many requests on at once.
            flags = [f"--triton={triton.address.target}", f"--model={model.card.name}"]
            with serving(*flags, "--engine=vllm") as server:
                yield server
        finally:
            await triton.stop()


@asynccontextmanager
async def other_scorer(checkout: Path) -> AsyncIterator[Server]:
    python, pipe = checkout / ".venv/bin/python", subprocess.PIPE
    with psutil.Popen([python, "-c", _OTHER], cwd=checkout, stdin=pipe, stdout=pipe) as process:
        address, pid = process.stdout.readline().decode().split()
        yield Server(address, psutil.Process(int(pid)))


async def median_ms(call: Part, inputs: Sequence[object]) -> float:
    times = []
    for one in inputs:
        started = time.perf_counter()
        await call(one)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


async def flat_out(client: AsyncClient, requests: Sequence[Request]) -> float:
    """Requests a second, from clients that each send the next as soon as they have an answer."""
    waiting, started = iter(requests), time.perf_counter()

    async def send() -> None:
        for request in waiting:
            await client.score(request)

    await asyncio.gather(*(send() for _ in range(CLIENTS)))
    return len(requests) / (time.perf_counter() - started)


def cpu_ms(process: psutil.Process) -> float:
    times = process.cpu_times()
    return (times.user + times.system) * 1000


def report(figures: Sequence[dict[str, float]]) -> None:
    for name in figures[0]:
        found = [one[name] for one in figures]
        spread = f"{min(found):,.2f} to {max(found):,.2f}"
        print(f"  {name:<40}{statistics.median(found):>9,.2f}   {spread}")


async def measure(other: Path | None, rounds: int) -> None:
    model = locate(Source.parse(SMOLLM2.name), weights=False)
    compiler, tokenize = (
        Compiler(model.folder, model.instruction),
        bare_parts.tokenizing(model.folder),
    )
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        echo, triton = (
            await enter(bare_parts.grpc_echo()),
            await enter(bare_parts.triton_round_trip()),
        )
        servers = {"This": await enter(instant_scorer(model))}
        if other:
            servers["Other"] = await enter(other_scorer(other))
        clients = {name: await enter(AsyncClient(one.address)) for name, one in servers.items()}

        async def latency(requests: Sequence[Request]) -> dict[str, float]:
            texts = [compact(request.to_json()) for request in requests]
            bodies = [encode_request(request).SerializeToString() for request in requests]
            found = {
                "Tokenizing, ms": await median_ms(tokenize, texts),
                "A gRPC echo, ms": await median_ms(echo, bodies),
                "A Triton round trip, ms": await median_ms(
                    triton, [await tokenize(t) for t in texts]
                ),
            }
            parts = sum(found.values())
            for name, client in clients.items():
                found[f"{name}: a request, ms"] = whole = await median_ms(client.score, requests)
                found[f"{name}: against the three parts"] = whole / parts
            return found

        async def throughput(requests: Sequence[Request]) -> dict[str, float]:
            found, rates = {}, []
            for name, client in clients.items():
                before = cpu_ms(process := servers[name].process)
                rates.append(await flat_out(client, requests))
                found[f"{name}: requests a second"] = rates[-1]
                found[f"{name}: the gateway's CPU for each, ms"] = (
                    cpu_ms(process) - before
                ) / FLAT_OUT
            return found | ({"This against the other": rates[0] / rates[1]} if other else {})

        for wording, words in WORDINGS.items():
            requests, figures = long_requests(compiler, words), []
            for _ in range(1 + rounds):
                few, many = list(islice(requests, ONE_BY_ONE)), list(islice(requests, FLAT_OUT))
                figures.append(await latency(few) | await throughput(many))
            print(f"{wording}: the median of {rounds} rounds, and their range")
            # The first only warms up.
            report(figures[1:])


def main(
    other: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            resolve_path=True,
            help="Another checkout, with its .venv.",
        ),
    ] = None,
    rounds: Annotated[int, typer.Option(min=1)] = 7,
) -> None:
    asyncio.run(measure(other, rounds))


if __name__ == "__main__":
    command.run(main, __doc__)
