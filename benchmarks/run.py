"""`make bench`: what the client costs to import, and what the scorer's cache saves.

Each figure stands beside a baseline from the same run, so that the ratios carry to other machines.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import torch
import transformers

from tallgrass import Choice, Client, Request
from tallgrass._embedded import embedded_scorer
from tallgrass_server.models.locate import Source, locate
from tallgrass_server.prompt.compiler import Compiler

REPEATS = 7


def median_ms(work: Callable[[int], object]) -> float:
    """`work` gets the number of the round. Round 0 only warms up."""
    times = []
    for round_ in range(REPEATS + 1):
        started = time.perf_counter()
        work(round_)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times[1:])


def import_ms(statement: str) -> float:
    timed = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    runs = (subprocess.check_output([sys.executable, "-c", timed]) for _ in range(REPEATS))
    return statistics.median(float(seconds) * 1000 for seconds in runs)


def request(start: int, end: int) -> Request:
    """About 600 tokens. A new `start` defeats the cache; a new `end` spares most of the state."""
    log = [f"turn {turn}: both sides attacked" for turn in range(50)]
    question = Choice(["attack", "heal", "switch", "run"], "What now?")
    return Request({"game": start, "log": log, "hp": end}, {"action": question})


def show(name: str, ms: float, baseline: str, baseline_ms: float) -> None:
    print(
        f"{name:<42}{ms:>8,.1f} ms  {ms / baseline_ms:>5.2f} x {baseline} ({baseline_ms:,.1f} ms)"
    )


def main() -> None:
    imported = import_ms("from tallgrass import Client")
    show("import the client", imported, "import grpc", import_ms("import grpc"))

    model = locate(Source.parse(""))
    compiler = Compiler(model.folder, model.instruction)
    transformers.logging.disable_progress_bar()
    plain = transformers.AutoModelForCausalLM.from_pretrained(model.folder, dtype=torch.float32)

    @torch.inference_mode()
    def forward(round_: int) -> None:
        tokens = compiler.compile(request(round_, 0)).prompts["action"].token_ids
        plain(torch.tensor([tokens]), use_cache=False, logits_to_keep=1)

    baseline = ("plain transformers", median_ms(forward))
    with embedded_scorer([]) as address, Client(address) as client:
        print(f"The prompt has {client.score(request(-1, 0)).usage.prompt_tokens} tokens.")
        show("a new state", median_ms(lambda n: client.score(request(n, 0))), *baseline)
        show(
            "a state whose end changed",
            median_ms(lambda n: client.score(request(0, n + 1))),
            *baseline,
        )
        show("a repeated request", median_ms(lambda _: client.score(request(0, 0))), *baseline)


if __name__ == "__main__":
    main()
