"""`tallgrass score`: one request, with its probabilities as bars; or a JSONL file of them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from threading import Event
from typing import Annotated

import typer
from rich.table import Table

from tallgrass.bulk.job import JOBS_PER_SCORER, Job
from tallgrass.bulk.reader import looks_like_jsonl
from tallgrass.bulk.scoring import Settings
from tallgrass.cli.options import (
    WHO_ANSWERS,
    AsJson,
    Timeout,
    Wait,
    check_output_file,
    scorer_option,
)
from tallgrass.cost.money import dollars
from tallgrass.protocol.content import check_name, compact
from tallgrass.protocol.errors import InputError, ScorerError
from tallgrass.protocol.info import LIMITS
from tallgrass.protocol.reply import Answer, ChoiceAnswer, NoulAnswer, Reply
from tallgrass.protocol.request import check_id
from tallgrass.protocol.system_one import reply_to_json
from tallgrass.scorers.embedded import check_starts_no_download
from tallgrass.scorers.lookup import EMBEDDED, one_name, open_scorer
from tallgrass.scorers.orders import MOST_ORDERS, score_in_orders
from tallgrass.scorers.retry import Retrier, RetryingScorer
from tallgrass.system.console import print_json, printable, progress, results
from tallgrass.system.files import is_file, join_lines, parse_request, read_lines, read_request
from tallgrass.transport import DEFAULT_TIMEOUT

_BAR_WIDTH = 24
_MOST_JOBS = 1024
_JSONL = (".jsonl", ".ndjson")
_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")


def score(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A request, which is a state and questions about it, as System One JSON; or a "
            "JSONL file, with a request on each line. - reads standard input.",
        ),
    ],
    scorer: Annotated[
        list[str] | None,
        scorer_option(
            help=f"{WHO_ANSWERS} By default, embedded. Repeat it to spread a file's lines over "
            "servers that host the same models."
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Ask this model, and not the one in the file.")
    ] = "",
    orders: Annotated[
        int,
        typer.Option(
            min=1,
            max=MOST_ORDERS,
            metavar="N",
            help="Ask each choice with its options in up to N orders, and give the mean, since "
            "the order can sway a model. Each order is billed as one more question.",
        ),
    ] = 1,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write a JSONL file's results here, and print only the totals. After a stop, "
            "the same command goes on where it was.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=_MOST_JOBS,
            metavar="N",
            help=f"Lines to ask at once. By default, {JOBS_PER_SCORER} for each server.",
        ),
    ] = None,
    run: Annotated[
        str, typer.Option(metavar="ID", help="The name under which `tallgrass cost` counts it.")
    ] = "",
    timeout: Timeout = DEFAULT_TIMEOUT,
    wait: Wait = None,
    as_json: AsJson = False,
) -> None:
    """Ask a model the questions in a file, and give how likely it finds each answer.

    One request is drawn as bars. A JSONL file gets a line of JSON for each request, in order and
    with its "id". A bad line gets an error in its place, and the exit status is then 2.

    Example: tallgrass score examples/gold-decision.json
    Example: tallgrass score tickets.jsonl --scorer grpc://gpu:7070 --out answers.jsonl
    """
    name, settings = one_name(scorer or [EMBEDDED]), Settings(model, run, orders)
    check_id(run, "a run id")
    if model:
        check_name(model, "the model")
    out = None if str(out) in _STANDARD_OUTPUT else out
    check_output_file(out)
    texts = read_lines(file, LIMITS.max_request_bytes)
    is_jsonl = bool(out) or file.suffix.lower() in _JSONL
    if not is_jsonl:
        is_jsonl, texts = looks_like_jsonl(texts)
    if is_jsonl:
        job = Job(file, out, name, settings)
        with _reporting(job, as_json):
            job.run(texts, jobs, timeout, wait)
        return
    request = read_request(file) if is_file(file) else parse_request(join_lines(texts, file), file)
    if name == EMBEDDED and not model:
        check_starts_no_download(request, file)
    request = replace(request, model=model or request.model, run_id=run)
    with open_scorer(name, [model], timeout) as scorer_for:
        # One request waits only if it is told to.
        retrier = Retrier(wait, Event(), is_embedded=name == EMBEDDED)
        asked = RetryingScorer(scorer_for(0), retrier) if wait else scorer_for(0)
        started = time.perf_counter()
        reply = score_in_orders(asked, request, orders).reply
        latency_ms = (time.perf_counter() - started) * 1000
    if as_json:
        print_json(reply_to_json(reply))
    else:
        _draw(reply, latency_ms)


@contextmanager
def _reporting(job: Job, as_json: bool) -> Iterator[None]:
    """Print a job's totals however it ends, and raise an error if a line has one."""
    totals = job.totals
    try:
        yield
    except BaseException as error:
        if totals.answered > totals.answered_before and not isinstance(error, BrokenPipeError):
            way_on = ". The same command goes on from there" if job.out else ""
            progress.print(f"Stopped with {totals}{way_on}")
        raise
    if job.out and as_json:
        print_json(asdict(totals))
    else:
        (results if job.out else progress).print(str(totals))
    if job.errors:
        # Any other code is the scorer's own failure.
        bad = [one for code, one in job.errors.items() if code != "INTERNAL"]
        first = bad[0] if bad else job.errors["INTERNAL"]
        count = (
            "1 line has an error" if totals.errors == 1 else f"{totals.errors:,} lines have errors"
        )
        such_as = ": " if totals.errors == 1 else ", such as "
        raise (InputError if bad else ScorerError)(printable(f"{count}{such_as}{first.message}"))


def _draw(reply: Reply, latency_ms: float) -> None:
    block = "#" if results.options.ascii_only else "█"
    for name, answer in reply.answers.items():
        verdict, rows = _describe(answer)
        by = "" if answer.model == reply.model else f", from {answer.model}"
        results.print(printable(f"{name}: {verdict}{by}"), style="bold")
        table = Table.grid(padding=(0, 2), pad_edge=True)
        table.add_column(justify="right", no_wrap=True, min_width=6)
        table.add_column(width=_BAR_WIDTH, style="green")
        table.add_column(overflow="fold")
        for label, p in rows:
            table.add_row(f"{p:.1%}", block * round(p * _BAR_WIDTH), printable(label))
        results.print(table, soft_wrap=False)
        results.print()
    usage = reply.usage
    # Other servers report only what they bill.
    computed = f"{usage.computed_tokens:,} computed, " if usage.prompt_tokens else ""
    cost = f", {dollars(reply.cost.usd)}" if reply.cost and reply.cost.usd is not None else ""
    results.print(
        f"{printable(reply.model)}: {usage.billed_tokens:,} tokens billed, {computed}"
        f"{latency_ms:,.0f} ms{cost}"
    )


def _describe(answer: Answer) -> tuple[str, list[tuple[str, float]]]:
    if isinstance(answer, NoulAnswer):
        return f"P(true) {answer.noul:.2f}", [("false", 1 - answer.noul), ("true", answer.noul)]
    confidence = f"(confidence {answer.confidence:.2f})"
    if isinstance(answer, ChoiceAnswer):
        return f"{answer.choice} {confidence}", list(answer.probabilities.items())
    labels = [
        f"{index} {level if isinstance(level, str) else compact(level)}"
        for index, level in enumerate(answer.legend)
    ]
    return f"{answer.score:.2f} {confidence}", list(zip(labels, answer.probabilities, strict=True))
