"""Scores a JSONL file into an output, or onto standard output."""

import secrets
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from threading import Event

from tallgrass.bulk.ordered_map import ordered_map
from tallgrass.bulk.output import Output, locked
from tallgrass.bulk.reader import RequestLine, parse_lines
from tallgrass.bulk.results import Failure, Result
from tallgrass.bulk.resume import START_OVER, Task, pair
from tallgrass.bulk.scoring import LineScorer, Settings
from tallgrass.bulk.totals import Totals, showing
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import InputError
from tallgrass.protocol.info import LIMITS
from tallgrass.scorers.embedded import check_starts_no_download
from tallgrass.scorers.lookup import EMBEDDED, open_scorer, servers_of
from tallgrass.scorers.retry import Retrier
from tallgrass.system.console import results
from tallgrass.system.files import is_file, read_lines

JOBS_PER_SCORER = 8


@dataclass
class Job:
    """One command's work on a file. Its totals and errors stand even if `run` is cut short."""

    file: Path
    out: Path | None
    scorer: str
    settings: Settings
    totals: Totals = field(default_factory=Totals, init=False)
    # The first error of each code.
    errors: dict[str, Failure] = field(default_factory=dict, init=False)
    # By the name in a stored answer's request, the models that it stood for.
    _stored_models: set[tuple[str, str]] = field(default_factory=set, init=False)
    # By the model that was asked, the one that has answered.
    _answering: dict[str, str] = field(default_factory=dict, init=False)

    def run(
        self, texts: Iterable[str], jobs: int | None, timeout: float, wait: float | None
    ) -> None:
        """`texts` are the file's lines, which can be read only once if it is a pipe."""
        with ExitStack() as stack:
            if self.out:
                self._check_paths(self.out)
                stack.enter_context(locked(self.out))
            tasks, count, stored_answers = self._read(texts, stack)
            if not (first := next(tasks, None)):
                raise InputError(f"{self.file} holds no requests")
            lines, usual_jobs = self._connect(stack, timeout, wait)
            output = self.out and stack.enter_context(closing(Output(self.out, stored_answers)))
            # On a terminal, the results themselves show the progress.
            bar = bool(output) or not results.is_terminal
            update = stack.enter_context(showing(self.totals, count, bar=bar))
            scored = ordered_map(lines.result, chain([first], tasks), jobs or usual_jobs)
            for result in stack.enter_context(closing(scored)):
                self._check_model(result)
                (output.write if output else _print)(result)
                self.totals.add(result)
                if error := result.fields.error:
                    self.errors.setdefault(error.code, error)
                update()
            if output:
                output.finish()

    def _check_paths(self, out: Path) -> None:
        if out.exists() and not out.is_file():
            raise InputError(f"{out} is no plain file; without --out, the results are printed")
        if out.exists() and is_file(self.file) and out.samefile(self.file):
            raise InputError(f"--out {out} is the input; name another file for the results")

    def _read(
        self, texts: Iterable[str], stack: ExitStack
    ) -> tuple[Iterator[Task], int | None, int]:
        """The tasks, their number if it is known, and how many the output has answered."""
        if not (self.out and self.out.exists() and self.out.stat().st_size):
            count = sum(bool(t.strip()) for t in self._texts()) if is_file(self.file) else None
            return map(Task, self._lines(texts)), count, 0
        # All of the output is checked before any of it changes.
        again = self._texts if is_file(self.file) else _spooled(texts, stack)
        count = answers = 0
        for task in pair(self._lines(again()), self.out):
            count += 1
            if task.line.request and task.stored and not task.stored.fields.error:
                answers += 1
                self._note_stored(task.stored, self.settings.model or task.line.request.model)
        return pair(self._lines(again()), self.out), count, answers

    def _texts(self) -> Iterator[str]:
        return read_lines(self.file, LIMITS.max_request_bytes)

    def _lines(self, texts: Iterable[str]) -> Iterator[RequestLine]:
        for line in parse_lines(texts, self.file):
            if line.request and self.scorer == EMBEDDED and not self.settings.model:
                check_starts_no_download(line.request, f"line {line.number:,} of {self.file}")
            yield line

    def _note_stored(self, answer: Result, name: str) -> None:
        asked, orders = answer.fields.asked, self.settings.orders
        assert asked
        if asked.orders != orders:
            raise InputError(
                f"{self.out} was scored with --orders {asked.orders}, not {orders}. {START_OVER}"
            )
        self._stored_models.add((name, asked.model))
        self._check_model(answer)

    def _connect(
        self, stack: ExitStack, timeout: float, wait: float | None
    ) -> tuple[LineScorer, int]:
        """The scorer, once it is known to have the output's models, and the usual --jobs."""
        scorer = stack.enter_context(open_scorer(self.scorer, [self.settings.model], timeout))(0)
        if servers := servers_of(scorer):
            servers.spread_runs()
        stack.callback((stop := Event()).set)
        retrier = Retrier(wait, stop, is_embedded=self.scorer == EMBEDDED)
        job = str(self.out.resolve()) if self.out else secrets.token_hex(12)
        lines = LineScorer(scorer, retrier, self.settings, job, "" if servers else self.scorer)
        for name, model in self._stored_models:
            if (now := lines.model_for(name)) != model:
                raise InputError(
                    f"{self.out} has the answers of the model {quote(model)}, and this command "
                    f"asks {quote(now)}. {START_OVER}"
                )
        # A local player gains nothing from threads, and would not draw the same chances twice.
        return lines, JOBS_PER_SCORER * len(servers.addresses) if servers else 1

    def _check_model(self, result: Result) -> None:
        """Stop if a name has come to stand for another model, as after a scorer's restart."""
        if (fields := result.fields).error or not fields.asked:
            return
        if (model := self._answering.setdefault(fields.asked.model, fields.model)) != fields.model:
            cure = f". {START_OVER}" if self.out else ""
            raise InputError(
                f"line {fields.line:,} is answered by the model {quote(fields.model)}, and "
                f"{self.out or 'the output'} has the answers of {quote(model)}{cure}"
            )


def _print(result: Result) -> None:
    sys.stdout.write(result.text(ascii_only=results.encoding != "utf-8"))
    sys.stdout.flush()


def _spooled(texts: Iterable[str], stack: ExitStack) -> Callable[[], Iterator[str]]:
    """Keep a pipe's lines on disk, and give a function that reads them from the start."""
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.writelines(f"{text}\n".encode(errors="surrogatepass") for text in texts)

    def again() -> Iterator[str]:
        file.seek(0)
        return (line[:-1].decode(errors="surrogatepass") for line in file)

    return again
