"""sprout beside another install's: the time to a first decision, and the time of a decision.

python -m benchmarks.release OTHER/.venv/bin/python DIR...
"""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import command
from benchmarks.rounds import compare
from benchmarks.servers import serving
from benchmarks.trace import games
from tallgrass import Client, ScorerError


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


def main(
    other: Annotated[str, typer.Argument(help="The Python of the other install.")],
    folders: Annotated[list[Path], typer.Argument(help="Runs. Each is measured by itself.")],
    rounds: Annotated[int, typer.Option(min=1, help="How many starts to time.")] = 5,
    decisions: Annotated[int, typer.Option(min=1, help="How many to send of each folder.")] = 300,
) -> None:
    traces = [[*chain(*games(folder))][:decisions] for folder in folders]
    pythons = {"First decision, other": other, "First decision, this": sys.executable}
    compare({name: partial(first_decision, python) for name, python in pythons.items()}, rounds)
    print(f"{'Median decision':<24}{'other':>12}{'this':>12}{'ratio':>8}  Answers that differ")
    with (
        serving("--model=sprout", python=other) as theirs,
        serving("--model=sprout") as ours,
        Client(theirs.address) as baseline,
        Client(ours.address) as client,
    ):
        for folder, trace in zip(folders, traces, strict=True):
            times: dict[Client, list[float]] = {baseline: [], client: []}
            differing = 0
            for request in trace:
                choices = []
                for one, taken in times.items():
                    started = time.perf_counter()
                    reply = one.score(request)
                    taken.append(time.perf_counter() - started)
                    choices.append([answer.choice for answer in reply.choices.values()])
                differing += choices[0] != choices[1]
            slow, fast = (statistics.median(taken) * 1000 for taken in times.values())
            figures = f"{slow:>9,.1f} ms{fast:>9,.1f} ms{fast / slow:>8.2f}"
            print(f"{folder.name[:23]:<24}{figures}  {differing} of {len(trace)}")


if __name__ == "__main__":
    command.run(main, __doc__)
