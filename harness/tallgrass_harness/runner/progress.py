"""Shows a batch's progress on standard error: a live bar on a terminal, and else a few lines."""

import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from threading import RLock

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tallgrass.cost.money import dollars
from tallgrass.report.formats import counted
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Line
from tallgrass.system.console import printable, progress
from tallgrass_harness.loop import Standing
from tallgrass_harness.runner.jobs import Job

_SECONDS_BETWEEN_LINES = 30
_REFRESHES_A_SECOND = 4
_BAR_WIDTH = 40
# The heading, a line for the games that do not fit, the bar and the totals.
_OTHER_LINES = 4


@dataclass(frozen=True)
class _Row:
    """A game that is being played."""

    standing: Standing
    stage: str = ""

    def __str__(self) -> str:
        counts = _counts(self.standing.badges, self.standing.decisions)
        return ", ".join(filter(None, [counts, self.stage]))


class ProgressDisplay:
    """The games that are being played, and the batch's totals. Any thread can call it."""

    def __init__(self, games: int, console: Console = progress, *, verbose: bool = False) -> None:
        self._games, self._console, self._verbose = games, console, verbose
        self._rows: dict[Job, _Row] = {}
        self._outcomes: Counter[str] = Counter()
        self._decisions = self._tokens = 0
        self._usd = 0.0
        self._began = self._last_lines = time.monotonic()
        self._lock = RLock()
        self._is_live = console.is_terminal and not console.is_dumb_terminal

    @contextmanager
    def shown(self) -> Iterator[None]:
        live = Live(
            console=self._console,
            get_renderable=self._render,
            refresh_per_second=_REFRESHES_A_SECOND,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        with live if self._is_live else nullcontext():
            yield

    def print_totals(self) -> None:
        if self._games > 1 and self._decisions:
            self._console.print(self._totals())

    def say(self, text: str) -> None:
        self._console.print(printable(text))

    def began(self, job: Job, standing: Standing) -> None:
        with self._lock:
            self._rows[job] = row = _Row(standing)
        if job.plugin.own_process:
            self._log([f"{job.name}: began{f' with {row}' * bool(standing.decisions)}"])

    def decided(self, job: Job, line: Line, standing: Standing) -> None:
        with self._lock:
            before = self._rows[job].standing
            self._rows[job] = row = _Row(standing, job.plugin.stage(line))
            self._decisions += 1
            self._tokens += line.usage.billed_tokens
            self._usd += (line.cost and line.cost.usd) or 0
            is_news = job.plugin.own_process and standing.badges != before.badges
            lines = [f"{job.name}: {row}"] if is_news else []
            if time.monotonic() >= self._last_lines + _SECONDS_BETWEEN_LINES:
                self._last_lines = time.monotonic()
                lines = [f"{one.name}: {its}" for one, its in self._rows.items()] + [self._totals()]
        self._log(lines)
        if self._verbose:
            self._print_decision(job, line, standing)

    def ended(self, job: Job, run: StoredRun | None) -> None:
        """With no run, it never began or was killed."""
        summary = run.summary if run else None
        outcome = summary.outcome if summary else "interrupted"
        with self._lock:
            self._rows.pop(job, None)
            self._outcomes["crashed" if summary and summary.crashed else outcome] += 1
        # A lone game's result says all of this.
        if not summary or self._games == 1:
            return
        for fault in job.plugin.faults(summary):
            self._console.print(printable(f"{job.name}: {fault}"), style="yellow")
        if (is_bad := outcome == "stuck" or summary.crashed) or job.plugin.own_process:
            reason = f" ({summary.reason})" if summary.reason else ""
            counts = _counts(summary.badges, summary.decisions)
            text = printable(f"{job.name}: {outcome}{reason} with {counts}")
            self._console.print(text, style="yellow" if is_bad else None)

    def _print_decision(self, job: Job, line: Line, standing: Standing) -> None:
        seed = f"{job.name} " * (self._games > 1)
        where = f"{standing.status}: " * bool(standing.status)
        self._console.print(printable(f"{seed}{line.n:>4}  {where}{line.taken}  ({_how(line)})"))
        for event in job.plugin.events(line):
            self._console.print(printable(f"        {event}"), style="dim")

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
        return f"{counted(self._games, 'game')}: {games}; {', '.join(parts)} in {spent}"

    def _render(self) -> Group:
        with self._lock:
            rows, done = list(self._rows.items()), self._outcomes.total()
        room = max(1, self._console.height - _OTHER_LINES)
        more = [_one_line(f"and {len(rows) - room:,} more")] if len(rows) > room else []
        # One game's length is not known, so its bar only pulses.
        bar = ProgressBar(self._games if self._games > 1 else None, done, _BAR_WIDTH)
        framed = Table.grid()
        framed.add_row(bar)
        return Group(_table(rows[:room]), *more, framed, _one_line(self._totals()))


def _table(rows: list[tuple[Job, _Row]]) -> Table:
    has_badges = any(row.standing.badges is not None for _, row in rows)
    table = Table(box=None, pad_edge=False, expand=True, header_style="underline")
    table.add_column("game", no_wrap=True)
    for name in ["badges"] * has_badges + ["decisions"]:
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("now", no_wrap=True, ratio=1)
    for job, row in rows:
        now = row.standing
        where = ", ".join(filter(None, [now.status, row.stage]))
        cells = job.name, *[str(now.badges or 0)] * has_badges, f"{now.decisions:,}", where
        table.add_row(*(Text(printable(cell)) for cell in cells))
    return table


def _one_line(text: str) -> Text:
    return Text(text, no_wrap=True, overflow="ellipsis")


def _counts(badges: int | None, decisions: int) -> str:
    won = "" if badges is None else f"{counted(badges, 'badge')}, "
    return f"{won}{decisions:,} decisions"


def _how(line: Line) -> str:
    """How a decision's option came to be taken."""
    if not (ballots := line.ballots):
        return f"by the rule {line.rule}, after {line.latency_ms:,.0f} ms"
    if line.rule:
        return f"in place of the first choice, by the rule {line.rule}"
    share = statistics.fmean(ballot[line.taken] for ballot in ballots)
    parts = [f"{share:.0%} of {len(ballots[0])} options"]
    if line.votes:
        parts.append(f"{line.votes.get(line.taken, 0)} of {len(ballots)} votes")
    parts += [f"{line.usage.billed_tokens:,} tokens", f"{line.latency_ms:,.0f} ms"]
    return ", ".join(parts)
