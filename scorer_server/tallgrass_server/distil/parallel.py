"""Reads the runs' examples, in as many processes as are asked for."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tokenizers.normalizers import Normalizer

from tallgrass import Scorer, TallgrassError
from tallgrass.runs.reader import StoredRun
from tallgrass.scorers.embedded import DEFAULT_MODEL
from tallgrass.scorers.lookup import PLAYERS, open_scorer, served, servers_of
from tallgrass.system.console import progress
from tallgrass.system.files import PARTIAL, atomic_write
from tallgrass_server.distil.corpus import game_of, held_out_games
from tallgrass_server.distil.run_examples import Reader, RunExamples
from tallgrass_server.distil.teacher import RecordedTeacher
from tallgrass_server.distil.work_folder import Plan, digest_of

_SECONDS_BETWEEN_NEWS = 10


@dataclass(frozen=True)
class Labels:
    """Where a teacher's answers are kept, for a resume or a later round."""

    folder: Path
    # What all that are kept there may cost, in dollars.
    budget: float | None = None
    # Whether a logged answer of the teacher's own is learnt as it stands.
    trusts_logs: bool = False


@dataclass(frozen=True)
class _Task:
    run: StoredRun
    normalizer: Normalizer
    plan: Plan
    labels: Labels
    variations: int
    # Where its examples are kept, if there is a teacher.
    file: Path

    def do(self) -> RunExamples:
        if not self.plan.teacher:
            return Reader(self.run, self.normalizer.normalize_str, None).read()
        if self.file.exists():
            return RunExamples.unpack(self.file.read_bytes())
        with ExitStack() as stack:
            teacher = stack.enter_context(open_scorer(self.plan.teacher))(self.run.details.seed)
            if servers_of(teacher):
                recorded = RecordedTeacher(teacher, self.labels.folder, self.labels.budget)
                teacher = stack.enter_context(closing(recorded))
            trusted = self._name_of(teacher) if self.labels.trusts_logs else None
            reader = Reader(self.run, self.normalizer.normalize_str, teacher, trusted)
            found = reader.read(self.variations, self.plan.seed, self.plan.model)
        with atomic_write(self.file) as file:
            file.write(found.packed())
        return found

    def do_into(self, file: Path) -> Path:
        """Give the result as a file. A pool hangs if a process ends while it sends a large one."""
        file.write_bytes(self.do().packed())
        return file

    def _name_of(self, teacher: Scorer) -> str | None:
        """What the teacher is called in a log."""
        models = teacher.info().models
        return self.plan.model or models[0].name if models else self.plan.teacher


def read_runs(
    runs: Sequence[StoredRun], normalizer: Normalizer, plan: Plan, labels: Labels, jobs: int
) -> Iterator[tuple[RunExamples, bool]]:
    """Each run's examples, and whether they are held out. Those that are get no variations."""
    held_games, tasks = held_out_games(runs, plan.seed), []
    are_held = [game_of(run) in held_games for run in runs]
    for run, is_held in zip(runs, are_held, strict=True):
        count = 0 if is_held else plan.varied.get(run.details.game, plan.variations)
        file = labels.folder / f"{digest_of([run])[:24]}-{count}.examples"
        tasks.append(_Task(run, normalizer, plan, labels, count, file))
    with ExitStack() as stack:
        is_needed = not all(task.file.exists() for task in tasks)
        if plan.teacher and is_needed and plan.teacher not in entry_points(group=PLAYERS).names:
            address = stack.enter_context(served(plan.teacher, [plan.model or DEFAULT_MODEL]))
            tasks = [replace(task, plan=replace(plan, teacher=address)) for task in tasks]
        if jobs == 1:
            done = map(_Task.do, tasks)
        else:
            folder = Path(stack.enter_context(TemporaryDirectory(PARTIAL, dir=labels.folder)))
            pool = stack.enter_context(_processes(jobs))
            # Not the pool's own map, which prints a traceback when it is cut short.
            futures = [pool.submit(t.do_into, folder / str(n)) for n, t in enumerate(tasks)]
            done = map(_taken, futures)
        told = time.monotonic()
        for number, found in enumerate(zip(done, are_held, strict=True), 1):
            if time.monotonic() > told + _SECONDS_BETWEEN_NEWS:
                progress.print(f"Read {number:,} of {len(runs):,} runs")
                told = time.monotonic()
            yield found


def _taken(future: Future[Path]) -> RunExamples:
    packed = (file := future.result()).read_bytes()
    file.unlink()
    return RunExamples.unpack(packed)


@contextmanager
def _processes(count: int) -> Iterator[ProcessPoolExecutor]:
    """A pool that ends with the block, or with this process, even in the middle of a run."""
    # gRPC does not survive a fork.
    context = multiprocessing.get_context("spawn")
    # Or in those processes a user's files would stand in for modules.
    os.environ["PYTHONSAFEPATH"] = "1"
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
