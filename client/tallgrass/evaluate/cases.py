"""The requests to evaluate with their expected answers, from JSONL files and run folders."""

import heapq
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from tallgrass.bulk.reader import RequestLine, read_requests
from tallgrass.evaluate.expected import expected_position
from tallgrass.protocol.content import check_name, compact, quote
from tallgrass.protocol.errors import InputError, InvalidRequest
from tallgrass.protocol.request import Request, in_question
from tallgrass.runs.reader import DECISIONS, RUN, find_runs
from tallgrass.runs.records import BadRun, Line, ballot_ids
from tallgrass.scorers.single_option import worth_asking
from tallgrass.system.console import printable

_MOST_ERRORS = 10


@dataclass(frozen=True)
class Case:
    """One request, and by question id the position of the option that is expected, if one is."""

    # Its file and line, or its run and decision.
    source: str
    request: Request
    expected: Mapping[str, int]
    tags: tuple[str, ...] = ()
    id: object = None


@dataclass(frozen=True)
class Cases:
    """All that is to be asked. No question in it has a single option."""

    cases: Sequence[Case]
    # Before sampling: the requests that are worth asking, and the questions that are not.
    available: int
    single_option: int
    has_runs: bool


def read_cases(paths: Sequence[Path], sample: int | None, seed: int) -> Cases:
    """Read and check everything, and keep all of it or a random sample, in its own order."""
    paths = list({path.resolve(): path for path in paths}.values())
    folders = [path for path in paths if path.is_dir()]
    available = single_option = 0

    def worthwhile() -> Iterator[tuple[int, Case]]:
        nonlocal available, single_option
        sources = [_file_cases(path) for path in paths if path not in folders]
        for case in (one for source in (*sources, _run_cases(folders)) for one in source):
            single_option += sum(one.size == 1 for one in case.request.questions.values())
            if request := worth_asking(case.request):
                available += 1
                expected = {k: v for k, v in case.expected.items() if k in request.questions}
                yield available, replace(case, request=request, expected=expected)

    chance, kept = random.Random(seed), worthwhile()
    drawn = sorted(heapq.nsmallest(sample, kept, key=lambda _: chance.random())) if sample else kept
    if not (cases := [case for _, case in drawn]):
        raise InputError(
            f"there is no question with two options or more in {', '.join(map(str, paths))}"
        )
    return Cases(cases, available, single_option, bool(folders))


def _file_cases(path: Path) -> Iterator[Case]:
    if path.name == DECISIONS and path.with_name(RUN).exists():
        raise InputError(f"{path} is the log of a run; name its folder")
    errors, count = [], 0
    for line in read_requests(path):
        try:
            yield _line_case(line, path)
        except InvalidRequest as error:
            count += 1
            errors += [printable(f"{path}, {error}")] * (count <= _MOST_ERRORS)
    if count > _MOST_ERRORS:
        errors.append(f"and {count - _MOST_ERRORS:,} more")
    if errors:
        raise InputError("\n".join([f"{count:,} lines are wrong:"] * (count > 1) + errors))


def _line_case(line: RequestLine, path: Path) -> Case:
    if not line.request:
        raise InvalidRequest(line.error)
    try:
        expected, tags = _expected(line.request, line.expected), _tags(line.tags)
    except InvalidRequest as error:
        raise InvalidRequest(f"line {line.number}: {error}") from None
    return Case(f"{path}, line {line.number}", line.request, expected, tags, line.id)


def _expected(request: Request, given: object) -> dict[str, int]:
    if given is None:
        return {}
    if not isinstance(given, dict):
        example = compact({next(iter(request.questions)): "..."})
        raise InvalidRequest(
            f'"expected" must be an object of question ids to answers, such as {example}'
        )
    positions = {}
    for name, answer in given.items():
        if name not in request.questions:
            known = ", ".join(map(quote, islice(request.questions, 10)))
            raise InvalidRequest(f'"expected" names {quote(name)}, but the questions are {known}')
        if answer is not None:
            with in_question(name):
                positions[name] = expected_position(request.questions[name], answer)
    return positions


def _tags(given: object) -> tuple[str, ...]:
    tags = given if isinstance(given, list) else [] if given is None else [given]
    for tag in tags:
        check_name(tag, 'each of "tags"')
    return tuple(dict.fromkeys(map(str, tags)))


def _run_cases(folders: Sequence[Path]) -> Iterable[Case]:
    runs = find_runs(folders)
    return (_logged_case(line, run.path) for run in runs for line in run.decisions())


def _logged_case(line: Line, folder: Path) -> Case:
    """A decision with the scorer's own answers, whatever noise or a rule made of them.

    Of several ballots it keeps the first. The model is left to the scorer under test.
    """
    repeats = set(islice(ballot_ids(), 1, len(line.request.questions)))
    questions = {k: v for k, v in line.request.questions.items() if k not in repeats}
    try:
        request = Request.from_json({"state": line.request.state, "questions": questions})
        logged = {k: one.choice for k, one in line.answers.items() if k not in repeats}
        return Case(
            f"{folder}, decision {line.n}", request, _expected(request, logged), (line.kind,)
        )
    except InvalidRequest as error:
        raise BadRun(f"{line.source} is damaged: {error}") from None
