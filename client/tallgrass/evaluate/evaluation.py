"""Runs an evaluation: the asking, its progress, and the file that saves the replies."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress

from tallgrass.evaluate.asking import Answers, Asker, Plan
from tallgrass.evaluate.cases import Case
from tallgrass.evaluate.replies import default_file, digest, open_replies
from tallgrass.evaluate.sides import Side
from tallgrass.protocol.errors import InvalidRequest, ScorerError
from tallgrass.report.formats import counted
from tallgrass.system.console import printable, progress

_CACHED_SECONDS = 3600


@contextmanager
def collect(
    cases: Sequence[Case], sides: Sequence[Side], plan: Plan, file: Path | None
) -> Iterator[tuple[list[Answers], list[str]]]:
    """Give each side's answers, and warnings about them.

    Replies are saved in `file`. With none, they stay in the cache only if the block fails, and
    serve only for an hour, so that a later evaluation does not take them for a new deployment's.
    """
    sources = sorted({case.source.rpartition(",")[0] for case in cases})
    path = file or default_file(digest([side.identity for side in sides], plan.orders, sources))
    if not file:
        _set_aside_if_old(path)
    is_unfinished = True
    with open_replies(path) as saved, closing(Asker(sides, plan, saved)) as asker:
        try:
            _announce(cases, plan)
            with _bar("Asking", len(cases)) as advance:
                asker.ask_all(cases, advance)
            for answers in asker.answers:
                _check_answered(answers)
            if timed := asker.to_time(cases):
                with _bar("Timing", len(timed)) as advance:
                    asker.time(timed, advance)
            cure = f"delete {path} and " if file else ""
            reused = (
                f"{saved.reused:,} of the replies were saved by an earlier run. If the deployment "
                f"has changed since, {cure}run this again."
            )
            yield asker.answers, [reused] * bool(saved.reused)
            is_unfinished = False
        finally:
            if is_unfinished and len(saved):
                _say(f"The replies so far are in {path}. The same command asks only for the rest.")
            elif not file:
                path.unlink(missing_ok=True)


def _set_aside_if_old(path: Path) -> None:
    if path.is_file() and time.time() - path.stat().st_mtime > _CACHED_SECONDS:
        old = path.replace(path.with_suffix(".old.jsonl"))
        _say(
            "An earlier run's replies are not used, since the deployment may have changed in over "
            f"an hour. If it has not, add --replies {old}"
        )


def _announce(cases: Sequence[Case], plan: Plan) -> None:
    types = [one.type for case in cases for one in case.request.questions.values()]
    size = f"{counted(len(types), 'question')} in {counted(len(cases), 'request')}"
    again = f", and {counted(types.count('choice'), 'choice')} again to count flips"
    _say(f"Asking {size}{again * (plan.flips and 'choice' in types)}")


def _check_answered(answers: Answers) -> None:
    if all(one.error is not None for one in answers.given):
        first = answers.given[0]
        kind = InvalidRequest if first.refused else ScorerError
        raise kind(printable(f"{answers.side.name} answered no request. The first: {first.error}"))


def _say(text: str) -> None:
    progress.print(printable(text))


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=progress, transient=True, disable=not progress.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
