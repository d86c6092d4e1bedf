"""The progress of a batch of Gold: a live table on a terminal, and plain lines elsewhere."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from threading import RLock
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from tallgrass._cli.console import printable, progress
from tallgrass._cost.money import dollars
from tallgrass._stored import Line, StoredRun
from tallgrass_harness.jobs import Job, Standing

_SECONDS_BETWEEN_ROUNDS = 30
_REFRESHES_A_SECOND = 2
# The heading, the totals, and a line for the games that do not fit.
_OTHER_LINES = 4


@dataclass
class _Row:
    standing: Standing
    step: str = ""

    def __str__(self) -> str:
        step = f", step {self.step}" if self.step else ""
        return f"{_counts(self.standing.badges, self.standing.decisions)}{step}"


class Board:
    def __init__(self, games: int, console: Console = progress) -> None:
        self._games, self._console = games, console
        self._rows: dict[Job, _Row] = {}
        self._outcomes: Counter[str] = Counter()
        self._decisions = self._tokens = 0
        self._usd = 0.0
        self._began = self._last_round = time.monotonic()
        self._lock = RLock()
        self._is_live = console.is_terminal and not console.is_dumb_terminal
        self._live = Live(
            console=console,
            get_renderable=self._render,
            refresh_per_second=_REFRESHES_A_SECOND,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        if self._is_live:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()
        self._console.print(self._totals())

    def began(self, job: Job, standing: Standing) -> None:
        with self._lock:
            self._rows[job] = row = _Row(standing)
        self._log([f"{job.name}: began{f' with {row}' * bool(standing.decisions)}"])

    def decided(self, job: Job, line: Line, standing: Standing) -> None:
        with self._lock:
            before = self._rows[job].standing
            self._rows[job] = row = _Row(standing, line["result"].get("step", ""))
            self._decisions += 1
            self._tokens += line["usage"]["billed_tokens"]
            self._usd += line.get("cost", {}).get("usd") or 0
            lines = [f"{job.name}: {row}"] if standing.badges != before.badges else []
            if time.monotonic() >= self._last_round + _SECONDS_BETWEEN_ROUNDS:
                self._last_round = time.monotonic()
                lines = [f"{one.name}: {its}" for one, its in self._rows.items()] + [self._totals()]
        self._log(lines)

    def ended(self, job: Job, run: StoredRun | None) -> None:
        """With no run, it never began or was killed."""
        summary = run and run.summary
        outcome = "interrupted" if not summary else summary["outcome"]
        with self._lock:
            self._rows.pop(job, None)
            self._outcomes["crashed" if summary and summary.get("crashed") else outcome] += 1
        if summary:
            reason = f" ({summary['reason']})" if summary["reason"] else ""
            counts = _counts(summary.get("badges"), summary["decisions"])
            is_bad = outcome == "stuck" or summary.get("crashed")
            text = printable(f"{job.name}: {outcome}{reason} with {counts}")
            self._console.print(text, style="yellow" if is_bad else None)

    def _log(self, lines: list[str]) -> None:
        if lines and not self._is_live:
            self._console.print("\n".join(map(printable, lines)))

    def _totals(self) -> str:
        with self._lock:
            counts = dict(sorted(self._outcomes.items())) | {"playing": len(self._rows)}
            counts["not begun"] = self._games - sum(counts.values())
            parts = [f"{self._decisions:,} decisions"]
            parts += [f"{self._tokens:,} tokens"] if self._tokens else []
            parts += [dollars(self._usd)] if self._usd else []
        games = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        spent = timedelta(seconds=round(time.monotonic() - self._began))
        return f"{self._games:,} games: {games}; {', '.join(parts)} in {spent}"

    def _render(self) -> Group:
        with self._lock:
            rows = list(self._rows.items())
        room = max(1, self._console.height - _OTHER_LINES)
        table = Table(box=None, pad_edge=False, expand=True, header_style="underline")
        table.add_column("game", no_wrap=True)
        for name in ("badges", "decisions"):
            table.add_column(name, justify="right", no_wrap=True)
        for name in ("step", "place"):
            table.add_column(name, no_wrap=True, ratio=1)
        for job, row in rows[:room]:
            now = row.standing
            cells = job.name, str(now.badges or 0), f"{now.decisions:,}", row.step, now.status
            table.add_row(*(Text(printable(cell)) for cell in cells))
        more = [f"and {len(rows) - room:,} more"] if len(rows) > room else []
        lines = (Text(line, no_wrap=True, overflow="ellipsis") for line in (*more, self._totals()))
        return Group(table, *lines)


def _counts(badges: int | None, decisions: int) -> str:
    return f"{badges or 0} badge{'s' * (badges != 1)}, {decisions:,} decisions"
