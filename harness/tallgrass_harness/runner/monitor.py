"""Follows one game of a batch, for the progress display and the reports to the scorer."""

import time
from pathlib import Path

from tallgrass.pool.pool import Pool
from tallgrass.runs.reader import CRASH_LOG, StoredRun
from tallgrass.runs.records import Line
from tallgrass_harness.loop import Standing
from tallgrass_harness.runner import crashes
from tallgrass_harness.runner.crashes import Crashed
from tallgrass_harness.runner.jobs import Job
from tallgrass_harness.runner.progress import ProgressDisplay
from tallgrass_harness.runner.progress_sender import Counts, ProgressSender, forget_unreported


class Monitor:
    """The Observer of one job, in the batch's process."""

    def __init__(
        self, job: Job, display: ProgressDisplay, pool: Pool | None, sender: ProgressSender | None
    ) -> None:
        self._job, self._display, self._pool, self._sender = job, display, pool, sender
        self._standing, self._run_id = Standing(0, None, ""), ""
        # Both are None until the game has a folder.
        self.path: Path | None = None
        self.run: StoredRun | None = None

    def began(self, path: Path, earlier_seconds: float, standing: Standing) -> None:
        self.path, self._since, self._standing = path, time.monotonic() - earlier_seconds, standing
        run = StoredRun.read(path)
        self._run_id = run.details.run_id
        if self._sender:
            counts = Counts(standing.decisions, standing.badges)
            self._sender.follow(run, self._job.plugin.usual_kind, counts)
        else:
            forget_unreported(run)
        self._display.began(self._job, standing)

    def decided(self, line: Line, standing: Standing) -> None:
        self._standing = standing
        if self._sender:
            self._sender.update(self._run_id, Counts(standing.decisions, standing.badges))
        self._display.decided(self._job, line, standing)

    def say(self, text: str) -> None:
        self._display.say(text)

    def ended(self, run: StoredRun) -> None:
        self.run = run
        if self._sender and run.summary:
            counts = Counts(run.summary.decisions, run.summary.badges)
            self._sender.update(self._run_id, counts, run.outcome)

    def crashed(self, crash: Crashed) -> Crashed:
        """Leave the cause in the game's folder, and give the error to show."""
        if self.path is None:
            return Crashed(
                f"{self._job.name} crashed before it began: {crash}\n{crash.log}".strip()
            )
        run = crashes.record(self.path, crash, time.monotonic() - self._since, self._standing)
        if self.run is None:
            self.ended(run)
        self.run = run
        where = f"; see {self.path / CRASH_LOG}" if crash.log else ""
        return Crashed(f"{self._job.name} crashed: {crash}{where}")

    def close(self) -> None:
        if self._pool:
            self._pool.release(self._run_id)
        if self.path and not self.run:
            self.run = StoredRun.read(self.path)
        self._display.ended(self._job, self.run)
