"""The counts, tokens and cost of a file's results, and the progress bar that shows them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from tallgrass.bulk.results import Result
from tallgrass.cost.money import dollars, duration, total_of
from tallgrass.system.console import progress

_SECONDS_BETWEEN_LINES = 30
_SECONDS_BETWEEN_DRAWS = 0.1


@dataclass
class Totals:
    """What the results so far add up to, those of earlier commands included."""

    answered: int = 0
    answered_before: int = 0
    errors: int = 0
    billed_tokens: int = 0
    # None unless every answer has one.
    gpu_seconds: float | None = 0.0
    usd: float | None = 0.0

    def add(self, result: Result) -> None:
        if (fields := result.fields).error:
            self.errors += 1
            return
        self.answered += 1
        self.answered_before += result.is_stored
        self.billed_tokens += fields.usage.billed_tokens
        cost = fields.cost
        self.gpu_seconds = total_of([self.gpu_seconds, cost.gpu_seconds if cost else None])
        self.usd = total_of([self.usd, cost.usd if cost else None])

    def __str__(self) -> str:
        """The totals in one line.

        >>> print(Totals(1200, 200, 1, 54000, 30.0, 0.02))
        1,200 answered (200 before), 1 error; 54,000 tokens billed, 30.0 s of GPU time, $0.0200
        """
        before = f" ({self.answered_before:,} before)" if self.answered_before else ""
        errors = f", {self.errors:,} error{'s' * (self.errors > 1)}" if self.errors else ""
        spent = [f"{self.billed_tokens:,} tokens billed"]
        if self.answered and self.gpu_seconds is not None:
            spent.append(f"{duration(self.gpu_seconds)} of GPU time")
        if self.answered:
            spent.append("cost unknown" if self.usd is None else dollars(self.usd))
        return f"{self.answered:,} answered{before}{errors}; {', '.join(spent)}"


@contextmanager
def showing(totals: Totals, count: int | None, *, bar: bool) -> Iterator[Callable[[], None]]:
    """Give a function to call after each result. With no terminal, it prints a line at times."""
    text = TextColumn("{task.description}", markup=False)
    display = Progress(
        BarColumn(20),
        text,
        TimeRemainingColumn(),
        console=progress,
        transient=True,
        redirect_stdout=False,
        disable=not (bar and progress.is_terminal),
    )
    task = display.add_task("", total=count)
    gap = _SECONDS_BETWEEN_LINES if display.disable else _SECONDS_BETWEEN_DRAWS
    due = time.monotonic() + gap * display.disable

    def update() -> None:
        nonlocal due
        if not bar or time.monotonic() < due:
            return
        due, done = time.monotonic() + gap, totals.answered + totals.errors
        share = f"{done:,}" if count is None else f"{done:,} of {count:,}"
        if display.disable:
            progress.print(f"{share}: {totals}")
            return
        if done == totals.answered_before + totals.errors:
            # What was done before says nothing of the time that is left.
            display.reset(task, completed=done)
        spent = dollars(totals.usd) if totals.usd else f"{totals.billed_tokens:,} tokens"
        errors = f", {totals.errors:,} failed" if totals.errors else ""
        display.update(task, completed=done, description=f"{share}{errors}, {spent}")

    with display:
        yield update
