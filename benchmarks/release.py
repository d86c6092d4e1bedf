"""sprout beside another install's: the time to a first decision, and the time of a decision.

python -m benchmarks.release OTHER/.venv/bin/python DIR...
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from operator import ne
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import command
from benchmarks.rounds import compare
from benchmarks.servers import serving
from benchmarks.trace import games
from tallgrass import Client, Request, ScorerError
from tallgrass_server.models.catalogue import SPROUT


def first_decision(python: str, seed: int) -> float:
    """The seconds from `tallgrass play showdown` to the first line of its log."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["showdown", f"--seed={seed}", "--max-decisions=1", f"--out={folder}"]
        play, started = [python, "-P", "-m", "tallgrass", "play", *flags], time.perf_counter()
        with subprocess.Popen(play, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as game:
            while not any(log.stat().st_size for log in Path(folder).glob("*/decisions.jsonl")):
                if game.poll() is not None:
                    raise ScorerError(f"no decision was made: {game.communicate()[1].decode()}")
                time.sleep(0.01)
            seconds = time.perf_counter() - started
            game.communicate()
    return seconds


def compare_decisions(clients: Mapping[str, Client], trace: Sequence[Request]) -> None:
    """The clients take turns. Ratios and differences are the first's."""
    times: dict[str, list[float]] = {name: [] for name in clients}
    choices: dict[str, list[list[str]]] = {name: [] for name in clients}
    for request in trace:
        for name, client in clients.items():
            started = time.perf_counter()
            reply = client.score(request)
            times[name].append(time.perf_counter() - started)
            choices[name].append([answer.choice for answer in reply.choices.values()])
    first = next(iter(clients))
    for name in clients:
        ours, theirs = statistics.median(times[first]), statistics.median(times[name])
        differing = sum(map(ne, choices[first], choices[name]))
        print(f"  {name:<32}{theirs * 1000:>6.1f} ms{ours / theirs:>6.2f}  {differing} differ")


def main(
    other: Annotated[str, typer.Argument(help="The Python of the other install.")],
    folders: Annotated[list[Path], typer.Argument(help="Runs. Each is measured by itself.")],
    rounds: Annotated[int, typer.Option(min=1, help="How many starts to time.")] = 5,
    decisions: Annotated[int, typer.Option(min=1, help="How many to send of each folder.")] = 300,
) -> None:
    traces = [[*chain(*games(folder))][:decisions] for folder in folders]
    pythons = {"First decision, other": other, "First decision, this": sys.executable}
    compare({name: partial(first_decision, python) for name, python in pythons.items()}, rounds)
    sides = {
        "this": ("sprout", sys.executable),
        "the other, with its own sprout": ("sprout", other),
        "the other, with this sprout": (str(SPROUT.folder), other),
    }
    with ExitStack() as stack:
        clients = {}
        for name, (model, python) in sides.items():
            server = stack.enter_context(serving(f"--model={model}", python=python))
            clients[name] = stack.enter_context(Client(server.address))
        for folder, trace in zip(folders, traces, strict=True):
            print(f"The median of {len(trace)} decisions of {folder.name}")
            compare_decisions(clients, trace)


if __name__ == "__main__":
    command.run(main, __doc__)
