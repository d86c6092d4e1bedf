"""Tells the scorer how the games are going, for its ledger and metrics. No game waits for that.

While a run has anything unreported, a file in its folder says how much has been reported. So
what a kill or a dead scorer leaves over is sent when the run is resumed.
"""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from threading import Event, Lock, Thread
from typing import Self

import msgspec

from tallgrass import BudgetSpent, DeadlineExceeded, InputError, TallgrassError, Unavailable
from tallgrass.pool.pool import Pool
from tallgrass.protocol.errors import asked_pause
from tallgrass.protocol.progress import ProgressReport
from tallgrass.runs.reader import REPORTED, StoredRun
from tallgrass.scorers.lookup import EMBEDDED
from tallgrass.system.console import printable, progress
from tallgrass.system.files import atomic_write

_EVERY_SECONDS = 2
# Long enough to find that one of several scorers is silent, and to move on.
_TIMEOUT = 20
# At the end, how long to wait for the next report to be taken.
_EXIT_SECONDS = 3
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Counts:
    """A run's decisions and badges, from its start."""

    decisions: int
    badges: int | None


@dataclass
class _Followed:
    run: StoredRun
    model: str
    reported: Counts
    # With the outcome, once it has ended.
    now: tuple[Counts, str]


class ProgressSender:
    """Sends each run's news from a thread, every few seconds, to the scorer that it is with."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._runs: dict[str, _Followed] = {}
        self._lock, self._stop = Lock(), Event()
        self._thread = Thread(target=self._keep_sending, daemon=True)
        self._last_taken = 0.0
        self._has_given_up = self._has_warned = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._last_taken = time.monotonic()
        self._stop.set()
        try:
            while self._thread.is_alive() and time.monotonic() < self._last_taken + _EXIT_SECONDS:
                self._thread.join(_POLL_SECONDS)
        finally:
            self._has_given_up = True

    def follow(self, run: StoredRun, usual_kind: str, counts: Counts) -> None:
        """Report a run from these counts on, and whatever an earlier command left unreported."""
        setup = run.details.setups[-1]
        # Only Tallgrass names a model's engine, and no other server takes reports.
        if not any(model.engine for model in setup.models):
            forget_unreported(run)
            return
        model, reported = setup.settings.model_for(usual_kind), _read(run) or counts
        _write(run, reported)
        with self._lock:
            self._runs[run.details.run_id] = _Followed(run, model, reported, (counts, ""))

    def update(self, run_id: str, counts: Counts, outcome: str = "") -> None:
        with self._lock:
            if followed := self._runs.get(run_id):
                followed.now = counts, outcome

    def catch_up(self, run: StoredRun, usual_kind: str) -> None:
        """Report what was left unreported of a run that has ended."""
        if run.summary and has_unreported(run):
            self.follow(
                run, usual_kind, counts := Counts(run.summary.decisions, run.summary.badges)
            )
            self.update(run.details.run_id, counts, run.outcome)

    def _keep_sending(self) -> None:
        try:
            while not self._stop.wait(_EVERY_SECONDS):
                self._send_all()
            # The last reports hold the outcomes, and a rate may let through only a few at a time.
            while (pause := self._send_all()) and not self._has_given_up:
                time.sleep(pause)
        except Exception:
            # By then its connection is closed.
            if not self._has_given_up:
                raise

    def _send_all(self) -> float:
        """Send what is new. Gives the pause that the scorer asks for, if it does."""
        with self._lock:
            runs = list(self._runs.values())
        for followed in runs:
            if self._has_given_up:
                break
            try:
                self._send(followed)
            except (Unavailable, DeadlineExceeded, BudgetSpent) as error:
                return asked_pause(error)
            except TallgrassError as error:
                # A plain InputError says that there is no such route, or is told by the games.
                if type(error) is not InputError and not self._has_warned:
                    self._has_warned = True
                    progress.print(printable(f"Cannot send progress: {error}"), style="yellow")
                break
        return 0

    def _send(self, followed: _Followed) -> None:
        run, before, (now, outcome) = followed.run, followed.reported, followed.now
        decisions = max(0, now.decisions - before.decisions)
        badges = None if now.badges is None else max(0, now.badges - (before.badges or 0))
        if not (decisions or badges or outcome):
            return
        ids = run.details.run_id, run.details.setups[-1].settings.batch_id
        report = ProgressReport(*ids, decisions, badges, outcome, followed.model)
        self._pool.report(report, _TIMEOUT)
        self._last_taken = time.monotonic()
        # Neither count goes down, so that a badge that is lost and won again counts once.
        total = None if badges is None else (before.badges or 0) + badges
        followed.reported = Counts(before.decisions + decisions, total)
        if outcome:
            forget_unreported(run)
            with self._lock:
                self._runs.pop(run.details.run_id, None)
        else:
            _write(run, followed.reported)


def sender_for(pool: Pool | None, scorer: str) -> AbstractContextManager[ProgressSender | None]:
    """A sender, unless the scorer is a local player or embedded, which keep no ledger."""
    return ProgressSender(pool) if pool and scorer != EMBEDDED else nullcontext()


def has_unreported(run: StoredRun) -> bool:
    return (run.path / REPORTED).exists()


def forget_unreported(run: StoredRun) -> None:
    with suppress(OSError):
        (run.path / REPORTED).unlink()


def _read(run: StoredRun) -> Counts | None:
    try:
        counts = msgspec.json.decode((run.path / REPORTED).read_bytes(), type=Counts)
    except (OSError, msgspec.DecodeError):
        return None
    return counts if min(counts.decisions, counts.badges or 0) >= 0 else None


def _write(run: StoredRun, counts: Counts) -> None:
    # A full disk is for the game to tell of.
    with suppress(OSError), atomic_write(run.path / REPORTED) as file:
        file.write(msgspec.json.encode(counts))
