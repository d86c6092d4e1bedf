"""A batch as its folder holds it: its runs, its plans and its budget, while a command plays it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from tallgrass.protocol.content import quote
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import PlanPart
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runner.jobs import Job
from tallgrass_harness.runs.batch_folder import BatchFolder
from tallgrass_harness.runs.budget import BatchBudget
from tallgrass_harness.runs.plan import BatchPlan
from tallgrass_harness.runs.writer import Busy


@dataclass
class OpenPlan:
    """A plan that this process holds, and its games that have no folder."""

    folder: BatchFolder[BatchPlan]
    plan: BatchPlan
    games: list[tuple[PlanPart, int, int]]
    # For a new plan, the files that its games begin from.
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def examples(self) -> list[StoredRun]:
        return self.plan.examples(self.folder.file)


class StoredBatch(ExitStack):
    """What is left to play of one batch in one folder. Closing it lets go of its budget."""

    def __init__(self, out: Path, batch_id: str) -> None:
        super().__init__()
        self.out, self.id = out, batch_id
        self.plans: list[OpenPlan] = []
        # Those that are to be resumed.
        self.runs: list[StoredRun] = []
        self.jobs: list[Job] = []
        self.budget: BatchBudget | None = None

    @property
    def is_spent(self) -> bool:
        return bool(self.budget and self.budget.is_spent)

    @property
    def not_begun(self) -> int:
        return sum(len(one.games) for one in self.plans)

    def holds(self, run: StoredRun) -> bool:
        return run.details.batch == self.id and run.path.resolve().parent == self.out.resolve()

    def open_budget(self, usd: float | None, *, is_new: bool = False) -> None:
        """Take the batch's budget, if it has one or gets one. A new batch has spent nothing."""
        try:
            budget = BatchBudget.open(self.out, self.id, usd)
        except Busy:
            raise busy_batch(self.id) from None
        if budget:
            self.budget = self.enter_context(closing(budget))
            if not is_new:
                budget.count_earlier_runs()

    def save(self) -> None:
        # The budget first, so that a kill leaves no game to play without it.
        if self.budget:
            self.budget.save()
        for one in self.plans:
            one.folder.write(one.plan, one.files)

    def settle(self, batch: Batch) -> None:
        """Drop each plan whose games all have a folder. A command that began none leaves none."""
        parts = {job.plan_part for job in self.jobs if batch.has_begun(job)}
        has_failed = not (parts or self.is_spent)
        is_new = not self.runs and all(one.folder.found is None for one in self.plans)
        for one in self.plans:
            one.games = [game for game in one.games if game[0] not in parts]
            if not one.games:
                one.folder.remove()
            elif has_failed:
                one.folder.undo()
        if has_failed and is_new:
            self.plans = []
            if self.budget:
                self.budget.undo()


def busy_batch(batch_id: str) -> Busy:
    return Busy(f"the batch {quote(batch_id)} is being played by another process")


def play_stored(batch: Batch, stored: Sequence[StoredBatch]) -> None:
    """Play their jobs, with their plans and budgets on disk for whatever stops this."""
    # Runs that are under way come first: a person may be waiting in one.
    jobs = sorted((job for one in stored for job in one.jobs), key=lambda job: bool(job.plan_part))
    budgets = {job: one.budget for one in stored if one.budget for job in one.jobs}
    try:
        for one in stored:
            one.save()
        batch.play(jobs, budgets)
    finally:
        for one in stored:
            one.settle(batch)
