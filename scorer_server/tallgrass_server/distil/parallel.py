"""Reads the runs' examples, in as many processes as are asked for."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tokenizers.normalizers import Normalizer

from tallgrass import TallgrassError
from tallgrass.runs.reader import StoredRun
from tallgrass.scorers.embedded import DEFAULT_MODEL
from tallgrass.scorers.lookup import PLAYERS, open_scorer, served
from tallgrass.system.files import PARTIAL
from tallgrass_server.distil.corpus import game_of, held_out_games
from tallgrass_server.distil.run_examples import Reader, RunExamples
from tallgrass_server.distil.work_folder import WorkFolder


@dataclass(frozen=True)
class _Task:
    run: StoredRun
    normalizer: Normalizer
    work: WorkFolder
    # A local player, or an address.
    teacher: str | None
    variations: int
    file: str

    def do(self) -> RunExamples:
        """Read the run. A teacher's answers may be paid for, so they are kept for a resume."""
        if kept := self.work.read(self.file):
            return RunExamples.unpack(kept)
        if not self.teacher:
            return Reader(self.run, self.normalizer.normalize_str, None).read()
        plan = self.work.plan
        with open_scorer(self.teacher) as for_seed:
            reader = Reader(
                self.run, self.normalizer.normalize_str, for_seed(self.run.details.seed)
            )
            found = reader.read(self.variations, plan.seed, plan.model)
        self.work.write(self.file, found.packed())
        return found

    def do_into(self, folder: Path) -> Path:
        """Give the result as a file. A pool hangs if a process ends while it sends a large one."""
        (file := folder / self.file).write_bytes(self.do().packed())
        return file


def read_runs(
    runs: Sequence[StoredRun], normalizer: Normalizer, work: WorkFolder, jobs: int
) -> Iterator[tuple[RunExamples, bool]]:
    """Each run's examples, and whether they are held out. Those that are get no variations."""
    plan, files = work.plan, [f"{number}.examples" for number in range(len(runs))]
    held_games = held_out_games(runs, plan.seed)
    are_held = [game_of(run) in held_games for run in runs]
    with ExitStack() as stack:
        teacher = plan.teacher
        is_needed = not all((work.folder / file).exists() for file in files)
        if teacher and is_needed and teacher not in entry_points(group=PLAYERS).names:
            teacher = stack.enter_context(served(teacher, [plan.model or DEFAULT_MODEL]))
        tasks = [
            _Task(run, normalizer, work, teacher, 0 if is_held else plan.variations, file)
            for run, is_held, file in zip(runs, are_held, files, strict=True)
        ]
        if jobs == 1:
            done = map(_Task.do, tasks)
        else:
            folder = Path(stack.enter_context(TemporaryDirectory(PARTIAL, dir=work.folder)))
            pool = stack.enter_context(_processes(jobs))
            # Not the pool's own map, which prints a traceback when it is cut short.
            done = map(_taken, [pool.submit(task.do_into, folder) for task in tasks])
        yield from zip(done, are_held, strict=True)


def _taken(future: Future[Path]) -> RunExamples:
    packed = (file := future.result()).read_bytes()
    file.unlink()
    return RunExamples.unpack(packed)


@contextmanager
def _processes(count: int) -> Iterator[ProcessPoolExecutor]:
    """A pool that ends with the block, or with this process, even in the middle of a run."""
    # gRPC does not survive a fork.
    context = multiprocessing.get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    with theirs, ProcessPoolExecutor(count, context, _end_with, (theirs,)) as pool, ours:
        try:
            yield pool
        except BrokenExecutor:
            raise TallgrassError(
                "a process that reads runs was killed, perhaps for memory; try fewer --jobs"
            ) from None


def _end_with(pipe: Any) -> None:
    def wait() -> None:
        pipe.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
