"""Tallgrass beside the servers of llama.cpp and vLLM and jev-compatible-server, on a recorded game.

Run as `python -m benchmarks.peers RUN`; `--help` lists the rest, and docs/results.md has the
method.
"""

import asyncio
import os
import random
import shlex
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import command, contenders
from benchmarks.contenders import Decide, Scored, Setting
from benchmarks.plain import Plain, difference
from benchmarks.trace import Decision, compiled, games, stretches
from tallgrass import InputError
from tallgrass.system.install import GPU_EXTRA
from tallgrass_server.cli.options import EngineArguments
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.models.catalogue import SMOLLM2
from tallgrass_server.models.locate import Source, locate
from tallgrass_server.prompt.compiler import Compiler

MODEL = SMOLLM2.name
STRETCHES = 8
# Each client's decisions in one server's turn.
TURN = 3
# Of so many prompts, one is also put through a plain forward pass, which is slow.
CHECKED = 4
# A server that is this many times slower than the first stops after so many decisions.
FAR_BEHIND, ENOUGH = 2, 24

Start = Callable[[Setting], AbstractAsyncContextManager[Decide]]
# The decisions of each client.
Round = Sequence[Sequence[Decision]]


@dataclass
class Record:
    """One server's timed rounds."""

    seconds: list[float] = field(default_factory=list)
    answers: list[tuple[Decision, Scored]] = field(default_factory=list)

    def speed_beside(self, first: "Record") -> float:
        return sum(first.seconds[: len(self.seconds)]) / sum(self.seconds)

    def lead_of(self, first: "Record") -> str:
        """How much faster the first was, with a bootstrap interval over the rounds."""
        rounds, draw = list(zip(self.seconds, first.seconds, strict=False)), random.Random(0)
        samples = (zip(*draw.choices(rounds, k=len(rounds)), strict=True) for _ in range(2_000))
        low, *_, high = statistics.quantiles((sum(a) / sum(b) for a, b in samples), n=40)
        leads = [own / other for own, other in rounds]
        return (
            f"{1 / self.speed_beside(first):.2f} times as fast (95% interval {low:.2f} to "
            f"{high:.2f}; {min(leads):.2f} to {max(leads):.2f} in {len(leads)} rounds)"
        )


def schedule(parts: Round, clients: int) -> Iterator[tuple[Round, bool]]:
    """Rounds, and whether each is timed. A stretch's first decision only fills the caches."""
    for first in range(0, len(parts), clients):
        group = parts[first : first + clients]
        yield [part[:1] for part in group], False
        for start in range(1, len(group[0]), TURN):
            yield [part[start : start + TURN] for part in group], True


async def play(decide: Decide, turn: Round, record: Record) -> None:
    async def client(number: int) -> None:
        for decision in turn[number]:
            record.answers.append((decision, await decide(decision, number)))

    started = time.perf_counter()
    await asyncio.gather(*map(client, range(len(turn))))
    record.seconds.append(time.perf_counter() - started)


async def race(servers: Mapping[str, Start], parts: Round, setting: Setting) -> dict[str, Record]:
    """All start with empty caches, and take each round in turn, in an order that is reversed."""
    records = {name: Record() for name in servers}
    first = next(iter(records.values()))
    async with AsyncExitStack() as stack:
        running = {n: await stack.enter_async_context(s(setting)) for n, s in servers.items()}
        for number, (turn, timed) in enumerate(schedule(parts, setting.clients), 1):
            print(f"Clients: {setting.clients}, round {number}", file=sys.stderr)
            for name in list(running)[:: 1 if len(first.seconds) % 2 else -1]:
                await play(running[name], turn, records[name] if timed else Record())
            for name, record in records.items():
                if len(record.answers) >= ENOUGH and record.speed_beside(first) < 1 / FAR_BEHIND:
                    running.pop(name, None)
    return records


def report(records: Mapping[str, Record], expected: Mapping[Prompt, list[float]]) -> None:
    first = next(iter(records.values()))
    for name, record in records.items():
        count = len(record.answers)
        computed = sum(scored.computed_tokens for _, scored in record.answers) / count
        largest = max(
            difference(found, expected[prompt])
            for decision, scored in record.answers
            for prompt, found in zip(decision.prompts, scored.probabilities, strict=True)
            if prompt in expected
        )
        print(
            f"{name}: {count / sum(record.seconds):.2f} a second over {count} decisions, "
            f"{computed:,.0f} tokens computed for each, errors up to {largest:.1e}"
        )
        if record is not first:
            print(f"  The first is {record.lead_of(first)}", flush=True)


def find_peers(
    ggufs: Sequence[Path], llama_servers: Sequence[str], jev: str, dtypes: Sequence[str]
) -> dict[str, Start]:
    peers: dict[str, Start] = {}
    for words in map(shlex.split, llama_servers if ggufs else []):
        if not (words and shutil.which(words[0])):
            raise InputError(f"--llama-server names no program: {shlex.join(words)!r}")
        label = shlex.join(words) if len(llama_servers) > 1 else "llama.cpp"
        peers |= {f"{label}, {g.stem}": partial(contenders.llama_cpp, words, g) for g in ggufs}
    if found := shutil.which(jev or "jev-compatible-server"):
        python = Path(found).resolve().with_name("python")
        peers |= {f"jev-compatible-server, {d}": partial(contenders.jev, python, d) for d in dtypes}
    elif jev:
        raise InputError(f"--jev names no program: {jev!r}")
    if not peers:
        raise InputError("there is no peer: give --gguf, or install jev-compatible-server")
    return peers


def main(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    gguf: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help=f"{MODEL} for llama.cpp. Repeatable."),
    ] = None,
    llama_server: Annotated[
        list[str] | None,
        typer.Option(help="llama-server, with any flags that override ours. Repeatable."),
    ] = None,
    jev: Annotated[str, typer.Option(help="jev-compatible-server, if not on PATH.")] = "",
    vllm: Annotated[
        bool, typer.Option(help="In place of those, vLLM's own server and ours on vLLM.")
    ] = False,
    engine_arguments: EngineArguments = None,
    bfloat16: Annotated[bool, typer.Option(help="Also run ours and jev's in bfloat16.")] = False,
    threads: Annotated[int, typer.Option(min=1, help="For all but vLLM.")] = os.cpu_count() or 1,
    clients: Annotated[
        list[int] | None, typer.Option(min=1, max=STRETCHES, help="By default 1, then 8.")
    ] = None,
    decisions: Annotated[int, typer.Option(min=1, help="Timed, in each of 8 stretches.")] = 25,
) -> None:
    dtypes, pairs = ["float32", "bfloat16"] if bfloat16 else ["float32"], engine_arguments or []
    servers: dict[str, Start] = {}
    if vllm:
        GPU_EXTRA.require("--vllm")
        servers["Tallgrass"] = partial(contenders.tallgrass, "vllm", pairs)
        servers["vllm serve"] = partial(contenders.vllm, pairs)
    else:
        for dtype in dtypes:
            own = ["device=cpu", f"dtype={dtype}", f"threads={threads}", *pairs]
            servers[f"Tallgrass, {dtype}"] = partial(contenders.tallgrass, "torch", own)
        servers |= find_peers(gguf or [], llama_server or ["llama-server"], jev, dtypes)
    sample = stretches(max(games(run), key=len), STRETCHES, 1 + decisions)
    model = locate(Source.parse(MODEL))
    compiler = Compiler(model.folder, model.instruction)
    parts = [compiled(stretch, compiler) for stretch in sample]
    prompts = [prompt for part in parts for decision in part for prompt in decision.prompts]
    timed = [prompt for part in parts for decision in part[1:] for prompt in decision.prompts]
    tokens = sum(len(prompt.token_ids) for prompt in timed) / len(timed)
    print(f"{STRETCHES * decisions} decisions, with {len(timed)} prompts of {tokens:,.0f} tokens")
    print("Plain forward passes, to check the answers", file=sys.stderr)
    plain = Plain(model.folder)
    expected = {prompt: plain.probabilities(prompt) for prompt in timed[::CHECKED]}
    longest = max(len(prompt.token_ids) for prompt in prompts)
    candidates = frozenset(token for prompt in prompts for token in prompt.candidate_ids)
    setting = Setting(model.folder, threads, 1, longest, candidates)
    for count in clients or (1, STRETCHES):
        records = asyncio.run(race(servers, parts, replace(setting, clients=count)))
        print(f"\nClients: {count}")
        report(records, expected)


if __name__ == "__main__":
    command.run(main, __doc__)
