"""Pairs the lines of an input with the results that an earlier command wrote for them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

from tallgrass.bulk.reader import RequestLine
from tallgrass.bulk.results import Result, hash_of, read_results
from tallgrass.protocol.errors import InputError

START_OVER = "It is left as it is: name another file with --out, or delete it to start again"


@dataclass(frozen=True)
class Task:
    """A line to give a result for, and the one that the output has for it, if any."""

    line: RequestLine
    stored: Result | None = None


def pair(lines: Iterable[RequestLine], output: Path) -> Iterator[Task]:
    """Each line with its stored result, in flat memory.

    Every stored answer must find its line, in order, or an InputError is raised. Where the output
    has no answers, lines may have been mended, split, deleted or added, which moves the rest.
    """
    answers = (one for one in read_results(output) if not one.fields.error)
    found = (one for one in read_results(output) if one.fields.error)
    # One ahead, so that the file has been read to its end before anything is added to it.
    errors = (one for one, _ in pairwise(chain(found, [None])))
    answer, error = next(answers, None), next(errors, None)
    last_answered = 0
    for line in lines:
        if answer and answer.fields.asked and answer.fields.asked.request == hash_of(line):
            yield Task(line, answer.moved_to(line))
            last_answered, answer = answer.fields.line, next(answers, None)
            continue
        if answer and last_answered + 1 == answer.fields.line <= line.number:
            raise _mismatch(output, answer, f"is not on line {line.number:,} of the input")
        while error and error.fields.line < line.number:
            error = next(errors, None)
        yield Task(line, error if error and error.fields.line == line.number else None)
    if answer:
        raise _mismatch(output, answer, "is no longer in the input")


def _mismatch(output: Path, answer: Result, how: str) -> InputError:
    return InputError(
        f"the request that {output} answers as line {answer.fields.line:,} {how}: the input has "
        f"been edited, or that output belongs to another. {START_OVER}"
    )
