"""Finds what `resume` has left to do in some folders, and keeps other processes from doing it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from tallgrass import InputError
from tallgrass.protocol.content import quote
from tallgrass.runs.reader import StoredRun, refuse_links
from tallgrass.runs.records import BadRun
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.runner.stored_batch import OpenPlan, StoredBatch, busy_batch
from tallgrass_harness.runs.batch_folder import BatchFolder
from tallgrass_harness.runs.plan import BatchPlan, find_plans
from tallgrass_harness.runs.writer import Busy

_NAMED_IN_AN_ERROR = 5


class Unfinished(ExitStack):
    """The runs in some folders, and the batches there that have games left to play."""

    def __init__(self, plugins: Plugins) -> None:
        super().__init__()
        self._plugins = plugins
        self._batches: dict[tuple[Path, str], StoredBatch] = {}
        self.runs: list[StoredRun] = []
        # One for each batch that another process is playing.
        self.errors: list[BadRun] = []

    @property
    def batches(self) -> list[StoredBatch]:
        return list(self._batches.values())

    def find(self, folders: Sequence[Path], batch_id: str | None, *, has_new_limit: bool) -> None:
        """A game's own limit is lifted only for a run that is named, or by a new limit."""
        # Before the runs are listed, or another process could begin a game in between.
        plans, busy = self._take_plans(files := find_plans(folders), batch_id)
        planned = {parent for file in files for parent in file.resolve().parents}
        found = self._plugins.find_runs(folders, may_be_empty=planned)
        for folder, plan in plans:
            # Not those of a copy of its folder, which has a plan of its own with the same id.
            out = folder.path.parent.resolve()
            begun = (run for run in found if run.path.resolve().is_relative_to(out))
            one = OpenPlan(folder, plan, plan.games(begun))
            if one.games:
                self._batch(folder.path.parent, plan.settings.batch_id).plans.append(one)
            else:
                folder.remove()
        own = [r for r in found if batch_id in (None, r.details.batch, _ledger_id(r))]
        if not (own or plans or busy) and batch_id is not None:
            raise InputError(f"no run there is of the batch {quote(batch_id)}")
        self.runs = [r for r in own if not ((part := r.details.batch_plan) and part.id in busy)]
        named = {folder.resolve() for folder in folders}
        for run in self.runs:
            may_lift = has_new_limit or run.path.resolve() in named
            if run.was_cut_off or (run.outcome == "limit" and may_lift):
                self._batch(run.path.resolve().parent, run.details.batch).runs.append(run)

    def open_budgets(self, usd: float | None) -> None:
        """Take each batch's budget. `usd` is a new one, for the only batch."""
        if usd is not None and len(batches := self.batches) > 1:
            names = ", ".join(f"{quote(b.id)} in {b.out}" for b in batches[:_NAMED_IN_AN_ERROR])
            raise InputError(
                f"--batch-budget is for one batch, and {len(batches):,} there have games left, "
                f"such as {names}. Name one by its folder, or with --batch ID"
            )
        for key, batch in list(self._batches.items()):
            try:
                batch.open_budget(usd)
            except Busy as error:
                self.errors.append(error)
                self.runs = [run for run in self.runs if not batch.holds(run)]
                del self._batches[key]

    def _take_plans(
        self, files: Sequence[Path], batch_id: str | None
    ) -> tuple[list[tuple[BatchFolder[BatchPlan], BatchPlan]], set[str]]:
        """Each plan with its folder, and the ids of those that another process holds."""
        plans, busy = [], set()
        for file in files:
            try:
                plan = BatchPlan.read(file)
            except FileNotFoundError:
                # Another process has just finished it.
                continue
            if batch_id not in (None, plan.settings.batch_id):
                continue
            try:
                folder = self.enter_context(closing(BatchFolder(file, BatchPlan)))
            except Busy:
                busy.add(plan.id)
                self.errors.append(busy_batch(plan.settings.batch_id))
                continue
            if folder.found:
                refuse_links(folder.path, self._plugins.of(folder.found.examples(file)[0]).files)
                plans.append((folder, folder.found))
        return plans, busy

    def _batch(self, out: Path, batch_id: str) -> StoredBatch:
        if (key := (out.resolve(), batch_id)) not in self._batches:
            self._batches[key] = self.enter_context(StoredBatch(_shortest(key[0]), batch_id))
        return self._batches[key]


def _ledger_id(run: StoredRun) -> str:
    return run.details.setups[-1].settings.batch_id


def _shortest(folder: Path) -> Path:
    here = Path.cwd().resolve()
    return folder.relative_to(here) if folder.is_relative_to(here) else folder
