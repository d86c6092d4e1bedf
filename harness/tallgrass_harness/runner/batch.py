"""Plays a batch of jobs, several at once, and stops them in order on Ctrl-C."""

import traceback
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, nullcontext
from dataclasses import dataclass
from threading import Event, Lock

from tallgrass import BadReply, InvalidRequest, Scorer, TallgrassError
from tallgrass.pool.pool import Pool
from tallgrass.protocol.errors import described
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun
from tallgrass.scorers.embedded import EmbeddedScorer
from tallgrass.scorers.lookup import EMBEDDED, ScorerForSeed, open_scorer, servers_of
from tallgrass.scorers.retry import Retrier, RetryingScorer
from tallgrass.system.console import progress
from tallgrass_harness.runner.capped import CappedScorer
from tallgrass_harness.runner.cores import usable_cores
from tallgrass_harness.runner.crashes import Crashed
from tallgrass_harness.runner.game_process import GameProcess
from tallgrass_harness.runner.jobs import Job, locate_scorer
from tallgrass_harness.runner.monitor import Monitor
from tallgrass_harness.runner.progress import ProgressDisplay
from tallgrass_harness.runner.progress_sender import ProgressSender, sender_for
from tallgrass_harness.runs.budget import BatchBudget

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class _Connection:
    """What the games of one scorer share."""

    scorer_for: ScorerForSeed
    retrier: Retrier
    # None for a local player.
    pool: Pool | None
    sender: ProgressSender | None


class Batch:
    """Plays jobs in threads, or in a process each. Afterwards it holds their runs and errors."""

    def __init__(
        self,
        at_once: int | None,
        timeout: float,
        wait: float | None = None,
        *,
        send_progress: bool = True,
        verbose: bool = False,
        stop: Event | None = None,
    ) -> None:
        """With no `at_once`: a game for each core if each has a process, or else one game."""
        self._at_once, self._timeout, self._wait = at_once, timeout, wait
        self._send_progress, self._verbose = send_progress, verbose
        self.stop = stop or Event()
        self.runs: list[StoredRun] = []
        self.errors: list[Exception] = []
        # The embedded scorer, if it was started early with the models of these jobs.
        self.embedded: EmbeddedScorer | None = None
        self._budgets: Mapping[Job, BatchBudget] = {}
        self._monitors: dict[Job, Monitor] = {}
        self._hopeless = False
        self._processes: set[GameProcess] = set()
        self._lock = Lock()

    def has_begun(self, job: Job) -> bool:
        """Whether it got as far as to have a folder. It may still be playing."""
        return job in self._monitors and self._monitors[job].path is not None

    def play(self, jobs: Sequence[Job], budgets: Mapping[Job, BatchBudget] | None = None) -> None:
        """Jobs that share a budget stop together when it is spent."""
        self._budgets = budgets or {}
        have_processes = all(job.plugin.own_process for job in jobs)
        at_once = self._at_once or (usable_cores() if have_processes else 1)
        display = ProgressDisplay(len(jobs), verbose=self._verbose)
        for name in dict.fromkeys(job.scorer for job in jobs):
            if own := [job for job in jobs if job.scorer == name and self._may_begin(job)]:
                self._play_through(name, own, at_once, display)
        display.print_totals()
        monitors = (self._monitors[job] for job in jobs if job in self._monitors)
        self.runs += [monitor.run for monitor in monitors if monitor.run]

    def _play_through(
        self, name: str, jobs: Sequence[Job], at_once: int, display: ProgressDisplay
    ) -> None:
        models = list(dict.fromkeys(j.settings.model_for(k) for j in jobs for k in ("", "battle")))
        # Games run in threads even when there is one, so that Ctrl-C never lands in an action.
        with (
            self.embedded.serving() if self.embedded else locate_scorer(name, models) as address,
            open_scorer(address, timeout=self._timeout) as scorer_for,
            nullcontext(servers_of(scorer_for(0)) if ":" in address else None) as servers,
            sender_for(servers if self._send_progress else None, name) as sender,
            # After the embedded scorer has said that it is ready.
            display.shown(),
            ThreadPoolExecutor(at_once) as pool,
        ):
            retrier = Retrier(self._wait, self.stop, is_embedded=name == EMBEDDED)
            connection = _Connection(scorer_for, retrier, servers, sender)
            games: list[Future[None]] = []
            try:
                games += (pool.submit(self._play, job, connection, display) for job in jobs)
                _wait_for(games)
            except KeyboardInterrupt:
                self._stop_games(games)

    def _stop_games(self, games: Sequence[Future[None]]) -> None:
        """Each ends after its decision. A second Ctrl-C kills those that have a process."""
        try:
            with self._lock:
                self.stop.set()
                for process in self._processes:
                    process.stop()
            progress.print("Stopping after this decision")
            _wait_for(games)
        except KeyboardInterrupt:
            with self._lock:
                for process in self._processes:
                    process.kill()
            raise

    def _may_begin(self, job: Job) -> bool:
        return not (self.stop.is_set() or (job in self._budgets and self._budgets[job].is_spent))

    def _play(self, job: Job, connection: _Connection, display: ProgressDisplay) -> None:
        if self._hopeless or not self._may_begin(job):
            return
        monitor = self._monitors[job] = Monitor(job, display, connection.pool, connection.sender)
        play = self._play_in_process if job.plugin.own_process else self._play_in_thread
        try:
            with closing(monitor):
                try:
                    play(job, connection, monitor)
                except Crashed as crash:
                    raise monitor.crashed(crash) from None
        except Exception as error:
            self.errors.append(error)
            self._hopeless |= _would_fail_others(error, job, has_begun=self.has_begun(job))

    def _scorer_for(self, job: Job, connection: _Connection) -> Scorer:
        scorer, budget = connection.scorer_for(job.seed), self._budgets.get(job)
        return RetryingScorer(
            CappedScorer(scorer, budget) if budget else scorer, connection.retrier
        )

    def _play_in_thread(self, job: Job, connection: _Connection, monitor: Monitor) -> None:
        try:
            job.play(self._scorer_for(job, connection), self.stop, monitor)
        except (TallgrassError, OSError):
            raise
        except (Exception, SystemExit) as error:
            raise Crashed(described(error), traceback.format_exc()) from None

    def _play_in_process(self, job: Job, connection: _Connection, monitor: Monitor) -> None:
        # One client in this process serves all games, to spread them and count their cost.
        is_shared = connection.pool or job in self._budgets
        scorer = self._scorer_for(job, connection) if is_shared else None
        with self._lock:
            if self.stop.is_set():
                return
            process = GameProcess(job, scorer, self._wait)
            self._processes.add(process)
        try:
            process.follow(monitor)
        finally:
            with self._lock:
                self._processes.remove(process)


def _wait_for(games: Sequence[Future[None]]) -> None:
    """Wait in short spells: a Ctrl-C that another thread receives would not end an endless wait."""
    for game in games:
        while wait([game], _POLL_SECONDS).not_done:
            pass


def _would_fail_others(error: Exception, job: Job, *, has_begun: bool) -> bool:
    """Whether to begin no more games, as when the scorer or the disk has failed."""
    if isinstance(error, Crashed):
        # A game that cannot even be made would print its traceback for every seed.
        return not (has_begun or job.plugin.own_process)
    # In a long game, one request among thousands can be at fault.
    if job.plugin.own_process and isinstance(error, InvalidRequest | BadReply):
        return False
    return not isinstance(error, BadRun)
