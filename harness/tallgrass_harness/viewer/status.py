"""A run's present state: how it ended, or what its process is doing."""

import sys
import time
from pathlib import Path

from tallgrass.runs.reader import DECISIONS, LOCK, StoredRun

PLAYING, RESUMING = "playing", "resuming"
# With no summary and no new line: a process holds the run, or none on this machine does.
WAITING, SILENT = "resuming or waiting", "stopped or waiting"
# Those in which more decisions are on their way.
LIVE = PLAYING, RESUMING, WAITING
_RESUMABLE = "interrupted", "limit"
_SILENT_SECONDS = 120


def status(run: StoredRun) -> str:
    """A run's outcome, unless it has none or is being resumed."""
    if run.summary:
        # A resume keeps the summary until the game has been replayed to where it stopped.
        return RESUMING if run.outcome in _RESUMABLE and _is_held(run.path) else run.outcome
    if time.time() - (run.path / DECISIONS).stat().st_mtime < _SILENT_SECONDS:
        return PLAYING
    return WAITING if _is_held(run.path) else SILENT


def _is_held(folder: Path) -> bool:
    """Whether a writer has the folder's lock. Unlike FileLock, this creates and changes no file."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with (folder / LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
