"""Remembers since when a server has failed to load, so that restarting it gains no time."""

from contextlib import suppress
from pathlib import Path

from tallgrass.cost.ledger_file import BadLedger, open_ledger

# A start after a longer pause is a person's. Kubernetes waits five minutes at most.
_LONGEST_PAUSE_SECONDS = 600


def note_start(ledger: Path, now: float) -> float:
    """Give the time of the first start in the row of failed ones that this start continues."""
    since = now
    with suppress(OSError, ValueError, BadLedger), open_ledger(ledger) as database:
        [ended] = database.execute("SELECT ifnull(max(ended), 0) FROM lives").fetchone()
        if now - ended < _LONGEST_PAUSE_SECONDS:
            since = min(now, float(_mark(ledger).read_bytes()))
    with suppress(OSError):
        _mark(ledger).write_text(f"{since}\n", encoding="utf-8")
    return since


def forget_starts(ledger: Path) -> None:
    with suppress(OSError):
        _mark(ledger).unlink()


def _mark(ledger: Path) -> Path:
    return ledger.with_name(f"{ledger.name}.loading")
