"""How long a game of Gold takes to open in the viewer, and to reach any of its decisions.

python -m benchmarks.viewer DIR, with the cartridge in $TALLGRASS_ROM and Chromium on PATH. It takes
the longest run.
"""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.command import run
from tallgrass._stored import DECISIONS, find_runs
from tallgrass_harness.gold.projector import states_in
from tallgrass_harness.viewer.reel import Reel

OPENINGS, JUMPS, HARDEST = 5, 60, 10
# Both its text and its picture.
IS_SHOWN = """([n, frame]) => document.getElementById("run")?.dataset.n == n
    && document.getElementById("screen").dataset.frame == frame"""


@contextmanager
def viewer(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "tallgrass", "watch", str(folder), "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()


def wait_for(page: Page, reel: Reel, n: int) -> None:
    page.wait_for_function(IS_SHOWN, arg=[n, reel.start(n)])


def parse(folder: Path) -> float:
    started = time.perf_counter()
    for line in (folder / DECISIONS).read_bytes().splitlines():
        json.loads(line)
    return time.perf_counter() - started


def opening(page: Page, reel: Reel) -> float:
    """From the command's start, with nothing warm but the disk's cache."""
    started = time.perf_counter()
    with viewer(reel.path) as address:
        page.goto(f"{address}#n=1")
        wait_for(page, reel, 1)
        return time.perf_counter() - started


def jumps(page: Page, reel: Reel, targets: list[int]) -> Iterator[float]:
    with viewer(reel.path) as address:
        page.goto(f"{address}#n=1")
        wait_for(page, reel, 1)
        for n in targets:
            started = time.perf_counter()
            page.fill("#scrubber", str(n))
            wait_for(page, reel, n)
            yield time.perf_counter() - started


def hardest(reel: Reel) -> list[int]:
    """The decisions that are the most frames after a keyframe or a save."""
    kept = {number for number, _ in states_in(reel.path)}
    since, distances = 0, {}
    for row in reel.rows[:-1]:
        since = row.end if row.n in kept else since
        distances[row.n + 1] = row.end - since
    return sorted(distances, key=distances.__getitem__)[-HARDEST:]


def main(folder: Path) -> None:
    paths = (found.path for found in find_runs([folder]))
    reel = Reel(max(paths, key=lambda path: (path / DECISIONS).stat().st_size))
    anywhere = random.Random(0).sample(range(2, len(reel.rows) + 1), JUMPS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        cases = {
            "only parsing the log": [parse(reel.path) for _ in range(OPENINGS)],
            "opening": [opening(page, reel) for _ in range(OPENINGS)],
            "any decision": list(jumps(page, reel, anywhere)),
            "the farthest from a keyframe": list(jumps(page, reel, hardest(reel))),
        }
    baseline = statistics.median(next(iter(cases.values())))
    print(f"{f'{len(reel.rows):,} decisions':<32}{'median':>10}{'slowest':>10}{'ratio':>7}")
    for name, times in cases.items():
        median, slowest = statistics.median(times), max(times)
        figures = f"{median * 1000:>7,.0f} ms{slowest * 1000:>7,.0f} ms{median / baseline:>7.2f}"
        print(f"{name:<32}{figures}")


if __name__ == "__main__":
    run(main, __doc__)
