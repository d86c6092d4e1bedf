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
from tallgrass.runs.reader import DECISIONS, find_runs
from tallgrass_harness.games.gold.viewer.playback import states_in
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.viewer.log_index import LogIndex
from tallgrass_harness.viewer.panels import Panels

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


def wait_for(page: Page, index: LogIndex, n: int) -> None:
    page.wait_for_function(IS_SHOWN, arg=[n, index.row(n).start])


def parse(folder: Path) -> float:
    started = time.perf_counter()
    for line in (folder / DECISIONS).read_bytes().splitlines():
        json.loads(line)
    return time.perf_counter() - started


def opening(page: Page, index: LogIndex) -> float:
    """From the command's start, with nothing warm but the disk's cache."""
    started = time.perf_counter()
    with viewer(index.run.path) as address:
        page.goto(f"{address}#n=1")
        wait_for(page, index, 1)
        return time.perf_counter() - started


def jumps(page: Page, index: LogIndex, targets: list[int]) -> Iterator[float]:
    with viewer(index.run.path) as address:
        page.goto(f"{address}#n=1")
        wait_for(page, index, 1)
        for n in targets:
            started = time.perf_counter()
            page.fill("#scrubber", str(n))
            wait_for(page, index, n)
            yield time.perf_counter() - started


def hardest(index: LogIndex) -> list[int]:
    """The decisions that are the most frames after a keyframe or a save."""
    kept = {number for number, _ in states_in(index.run.path)}
    since, distances = 0, {}
    for row in index.rows[:-2]:
        since = row.end if row.n in kept else since
        distances[row.n + 1] = row.end - since
    return sorted(distances, key=distances.__getitem__)[-HARDEST:]


def main(folder: Path) -> None:
    paths = (found.path for found in find_runs([folder]))
    index = LogIndex(
        max(paths, key=lambda path: (path / DECISIONS).stat().st_size), Panels(Plugins())
    )
    anywhere = random.Random(0).sample(range(2, len(index.rows)), JUMPS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        cases = {
            "only parsing the log": [parse(index.run.path) for _ in range(OPENINGS)],
            "opening": [opening(page, index) for _ in range(OPENINGS)],
            "any decision": list(jumps(page, index, anywhere)),
            "the farthest from a keyframe": list(jumps(page, index, hardest(index))),
        }
    baseline = statistics.median(next(iter(cases.values())))
    print(f"{f'{len(index.rows):,} decisions':<32}{'median':>10}{'slowest':>10}{'ratio':>7}")
    for name, times in cases.items():
        median, slowest = statistics.median(times), max(times)
        figures = f"{median * 1000:>7,.0f} ms{slowest * 1000:>7,.0f} ms{median / baseline:>7.2f}"
        print(f"{name:<32}{figures}")


if __name__ == "__main__":
    run(main, __doc__)
