"""An index of one run's decisions, which grows with its log."""

import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from tallgrass.runs.reader import DECISIONS, parse_line
from tallgrass.runs.records import BadRun, Line, Summary
from tallgrass.system.search import folded
from tallgrass_harness.plugins.panel import FRAMES_A_DECISION, Mark, Row
from tallgrass_harness.viewer.panels import Panels
from tallgrass_harness.viewer.questions import mean_shares
from tallgrass_harness.viewer.tail import Tail

# Every game has these marks.
OVERRIDE = Mark("Overrides", "o", "A rule of the harness set the scorer's first choice aside.")
CLOSE_CALL = Mark("Close calls", "c", "The two most probable options were within 10 points.")
# The widest gap between the two most probable options of a close call.
_CLOSE = 0.1


class Totals(Struct, frozen=True):
    """The sums over a run's decisions, up to and including one."""

    billed_tokens: int = 0
    latency_ms: float = 0
    cost_usd: float | None = None

    def plus(self, line: Line) -> "Totals":
        usd = line.cost.usd if line.cost else None
        return Totals(
            self.billed_tokens + line.usage.billed_tokens,
            self.latency_ms + line.latency_ms,
            self.cost_usd if usd is None else (self.cost_usd or 0) + usd,
        )


class IndexedRow(Row[Any], frozen=True):
    """What is kept of a decision. The rest is read from its offset in the log when it is shown."""

    offset: int
    # The probability of the option that was taken.
    share: float | None
    rule: str | None
    is_close: bool
    # The server that answered it, or else the last one that did; and whether the game moved there.
    scorer: str
    has_moved: bool
    totals: Totals

    @property
    def tags(self) -> list[str]:
        """The words beside it in the history."""
        own = {"override": self.rule, "close": self.is_close, "new scorer": self.has_moved}
        return [*self.entry.news, *(tag for tag, applies in own.items() if applies)]


class LogIndex:
    """A run, its game's panel, and a row for each of its decisions."""

    def __init__(self, path: Path, panels: Panels) -> None:
        self._path, self._panels = path, panels
        self._start_again()
        self.refresh()

    def refresh(self) -> None:
        """Read what is new. A damaged line ends the index, and `problem` then says so."""
        # The summary first: a run that has one has written all of its log.
        self.run = self._panels.plugins.read_run(self._path)
        self.panel = self._panels.of(self.run)
        if self._log.is_rewritten():
            self._start_again()
        self.problem = ""
        try:
            for offset, raw in self._log.new_lines():
                self._add(offset, parse_line(raw, self._log.file, len(self.rows) + 1))
        except BadRun as error:
            self.problem = str(error)

    def row(self, n: int) -> IndexedRow:
        if not 0 < n <= len(self.rows):
            raise BadRun(f"there is no decision {n:,}; this run has {len(self.rows):,}")
        return self.rows[n - 1]

    def line(self, n: int) -> Line:
        return parse_line(self._log.at(self.row(n).offset), self._log.file, n)

    def lines_before(self, n: int) -> Iterator[Line]:
        """The decisions before this one, from the nearest back."""
        return map(self.line, range(n - 1, 0, -1))

    def summary_at(self, n: int) -> Summary | None:
        """The run's summary, if it ended with this decision."""
        summary = self.run.summary
        return summary if summary and n == summary.decisions == len(self.rows) else None

    def marks(self, row: IndexedRow) -> list[str]:
        """The keys of a row's marks."""
        own = {m.key for m in self.panel.marks for n in row.entry.news if re.fullmatch(m.news, n)}
        return [*sorted(own), *[OVERRIDE.key] * bool(row.rule), *[CLOSE_CALL.key] * row.is_close]

    def search(self, text: str) -> list[int]:
        """The numbers of the decisions that have all these words, whatever their accents."""
        wanted = folded(text).split()
        searched = ((row.n, _searched_text(row)) for row in self.rows if wanted)
        return [n for n, words in searched if all(word in words for word in wanted)]

    def _start_again(self) -> None:
        self._log = Tail(self._path / DECISIONS)
        self.rows: list[IndexedRow] = []
        # New whenever rows that were given out may no longer hold, also those of an earlier viewer.
        self.edition = secrets.token_hex(8)

    def _add(self, offset: int, line: Line) -> None:
        entry, shares = self.panel.entry(line), mean_shares(line.ballots)
        last, top = self.rows[-1] if self.rows else None, sorted(shares.values())[-2:]
        start = last.end if last else self.panel.first_frame(self.run, entry)
        before = last.scorer if last else ""
        row = IndexedRow(
            n=len(self.rows) + 1,
            taken=line.taken,
            start=start,
            end=start + FRAMES_A_DECISION if entry.frame is None else entry.frame,
            entry=entry,
            offset=offset,
            share=shares.get(line.taken),
            rule=line.rule,
            is_close=len(top) == 2 and top[1] - top[0] < _CLOSE,
            scorer=line.answered_by or before,
            has_moved=bool(before) and line.answered_by not in ("", before),
            totals=(last.totals if last else Totals()).plus(line),
        )
        self.rows.append(row)


def _searched_text(row: IndexedRow) -> str:
    entry = row.entry
    return folded(" ".join([entry.place, row.taken, row.rule or "", *entry.events, *row.tags]))
