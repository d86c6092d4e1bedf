"""Plays one or more games from the command line, with progress, and reports on them."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from threading import Event

import typer

from tallgrass import TallgrassError
from tallgrass._cli.console import print_json, progress
from tallgrass._open import EMBEDDED, ScorerForSeed, open_scorer
from tallgrass._stored import BadRun, StoredRun
from tallgrass_harness.display import Progress, print_results, suggest_resume
from tallgrass_harness.game import Stopped
from tallgrass_harness.herald import Herald
from tallgrass_harness.jobs import Job
from tallgrass_harness.patience import Patience, PatientScorer
from tallgrass_harness.report.figures import make_report

_INTERRUPTED = 130


class Batch:
    def __init__(
        self,
        at_once: int,
        timeout: float,
        wait: float | None = None,
        *,
        send_progress: bool = False,
    ) -> None:
        self._send_progress = send_progress
        self._at_once, self._timeout, self._wait = at_once, timeout, wait
        self.stop = Event()
        self.runs: list[StoredRun] = []
        self._played: dict[int, StoredRun] = {}
        self._errors: list[Exception] = []
        self._hopeless = False

    def play(self, jobs: Sequence[Job]) -> None:
        display = Progress(len(jobs))
        for name in dict.fromkeys(job.scorer for job in jobs):
            own = {index: job for index, job in enumerate(jobs) if job.scorer == name}
            models = (job.settings.model_for(k) for job in own.values() for k in ("", "battle"))
            # Games run in threads even when there is one, so that Ctrl-C never lands in an action.
            with (
                open_scorer(name, list(dict.fromkeys(models)), self._timeout) as scorer_for,
                self._herald(name) as herald,
                ThreadPoolExecutor(self._at_once) as pool,
            ):
                games: list[Future[None]] = []
                patience = Patience(self._wait, self.stop, is_embedded=name == EMBEDDED)
                play = partial(self._play, scorer_for, patience, display, herald)
                try:
                    games += (pool.submit(play, index, job) for index, job in own.items())
                    wait(games)
                except KeyboardInterrupt:
                    self.stop.set()
                    progress.print("Stopping after this decision")
            if self.stop.is_set():
                break
        self.runs += [run for _, run in sorted(self._played.items())]

    def finish(self, as_json: bool, out: Path | None) -> None:
        """Print the results, and end as the worst of them calls for."""
        if as_json and (self.runs or not self._errors):
            summaries = [run.summary for run in self.runs]
            where = {"out": str(out)} if out else {}
            print_json({"runs": summaries, **where, "report": make_report(self.runs)})
        elif not as_json:
            print_results(self.runs, out)
        suggest_resume(self.runs)
        if self._errors:
            *others, last = {str(error): error for error in self._errors}.values()
            for error in others:
                progress.print(f"Error: {error}", style="red")
            raise last
        if self.stop.is_set():
            raise typer.Exit(_INTERRUPTED)
        if any(run.outcome == "stuck" for run in self._played.values()):
            raise typer.Exit(1)

    def _herald(self, scorer: str) -> AbstractContextManager[Herald | None]:
        if self._send_progress and ":" not in scorer:
            progress.print(f"No progress is sent, since {scorer} has no metrics", style="yellow")
        return Herald(scorer) if self._send_progress and ":" in scorer else nullcontext()

    def _play(
        self,
        scorer_for: ScorerForSeed,
        patience: Patience,
        display: Progress,
        herald: Herald | None,
        index: int,
        job: Job,
    ) -> None:
        if self.stop.is_set() or self._hopeless:
            return
        try:
            scorer = PatientScorer(scorer_for(job.seed), patience)
            with suppress(Stopped), job.open(scorer, self.stop) as run:
                try:
                    run.play(
                        self.stop, partial(display.show, job.seed), herald.tell if herald else None
                    )
                finally:
                    if run.stored:
                        self._played[index] = run.stored
                        display.ended(run.stored)
        except Exception as error:
            self._errors.append(error)
            # A scorer or a disk that fails one game would fail the rest.
            if isinstance(error, TallgrassError | OSError) and not isinstance(error, BadRun):
                self._hopeless = True
