"""A batch's budget: a cap on the cost of all the runs in one folder that have its id."""

import hashlib
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Annotated

from msgspec import Meta, Struct

from tallgrass.runs.reader import RUN, StoredRun
from tallgrass_harness.runs.batch_folder import BatchFolder
from tallgrass_harness.runs.totals import Totals

BUDGET_PREFIX = ".budget-"


class _Cap(Struct, frozen=True):
    """budget.json."""

    batch_id: str
    budget_usd: Annotated[float, Meta(ge=0)]


class BatchBudget:
    """The cap, and what has been spent. Only the process that holds it can spend."""

    def __init__(self, folder: BatchFolder[_Cap], cap: _Cap) -> None:
        self._folder, self._cap, self._lock = folder, cap, Lock()
        self.usd, self.spent = cap.budget_usd, 0.0
        self._is_used = False

    @classmethod
    def open(cls, out: Path, batch_id: str, usd: float | None) -> "BatchBudget | None":
        """The batch's budget, if it has one or `usd` gives it a new one."""
        # An id can be any text.
        name = hashlib.sha256(batch_id.encode(errors="replace")).hexdigest()[:12]
        file = out / f"{BUDGET_PREFIX}{name}" / "budget.json"
        if usd is None and not file.exists():
            return None
        folder = BatchFolder(file, _Cap)
        if cap := folder.found if usd is None else _Cap(batch_id, usd):
            return cls(folder, cap)
        folder.close()
        return None

    @property
    def is_spent(self) -> bool:
        return self.spent >= self.usd

    def count_earlier_runs(self) -> None:
        paths = (path for path in self._folder.path.parent.iterdir() if (path / RUN).exists())
        runs = (
            run for run in map(StoredRun.read, paths) if run.details.batch == self._cap.batch_id
        )
        self.spent = sum(map(_own_cost, runs))

    def charge(self, usd: float) -> None:
        with self._lock:
            self.spent, self._is_used = self.spent + usd, True

    def save(self) -> None:
        self._folder.write(self._cap)

    def undo(self) -> None:
        """Take a new cap back, unless something was spent under it."""
        with self._lock:
            if not self._is_used:
                self._folder.undo()

    def close(self) -> None:
        self._folder.close()


def _own_cost(run: StoredRun) -> float:
    """A run's cost, less that of the decisions which it copied from another."""
    copied = run.details.branched_from.after if run.details.branched_from else 0
    if run.summary and not copied:
        return run.summary.cost_usd or 0
    return Totals.of(islice(run.decisions(), copied, None)).cost_usd or 0
