"""Writes every request of a load test as a row of CSV."""

import csv
from collections.abc import Sequence
from pathlib import Path

from tallgrass.loadtest.driver import NOT_SENT, OK, UNFINISHED, Load, Sample
from tallgrass.loadtest.results import Step
from tallgrass.report.spreadsheet import as_text
from tallgrass.system.console import printable, progress

_COLUMNS = (
    *("step", "rate", "clients", "warm_up", "due_s", "sent_s", "done_s", "latency_ms", "status"),
    *("billed_tokens", "prompt_tokens", "computed_tokens", "queue_ms", "compute_ms"),
    *("run", "scorer", "error"),
)


def write_requests(file: Path, steps: Sequence[Step], samples: Sequence[Sequence[Sample]]) -> None:
    """Save each step's samples in the order in which they were due, and say so."""
    with file.open("w", encoding="utf-8", errors="replace", newline="") as out:
        writer = csv.DictWriter(out, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        for number, (step, own) in enumerate(zip(steps, samples, strict=True), 1):
            ordered = sorted(own, key=lambda sample: sample.planned)
            writer.writerows(_row(number, step.load, sample) for sample in ordered)
    progress.print(printable(f"Wrote {file}"))


def _row(step: int, load: Load, sample: Sample) -> dict[str, object]:
    """What is not known is left out, so that it never reads as 0."""
    usage, timing = sample.usage, sample.timing
    row: dict[str, object] = {
        "step": step,
        "rate": load.rate,
        "clients": load.clients,
        "warm_up": "true" if sample.planned < load.warm_up else "false",
        "due_s": f"{sample.planned:.6f}",
        "status": sample.code,
        "run": sample.run_id,
        "scorer": as_text(sample.scorer),
        "error": as_text(printable(sample.error)),
    }
    if sample.code != NOT_SENT:
        row["sent_s"] = f"{sample.sent:.6f}"
    if sample.code not in (NOT_SENT, UNFINISHED):
        row |= {"done_s": f"{sample.done:.6f}", "latency_ms": f"{sample.latency_ms:.3f}"}
    if sample.code == OK:
        row["billed_tokens"] = usage.billed_tokens
    if usage.prompt_tokens:
        row |= {"prompt_tokens": usage.prompt_tokens, "computed_tokens": usage.computed_tokens}
    if timing.compute_ms:
        row |= {"queue_ms": f"{timing.queue_ms:.3f}", "compute_ms": f"{timing.compute_ms:.3f}"}
    return row
