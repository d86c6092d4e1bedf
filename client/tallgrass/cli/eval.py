"""`tallgrass eval`: how good a scorer's answers are, alone or beside another's."""

from pathlib import Path
from typing import Annotated

import typer

from tallgrass.cli.options import AsJson, ScorerName, Timeout, Wait, check_output_file
from tallgrass.protocol.errors import InputError
from tallgrass.scorers.lookup import EMBEDDED
from tallgrass.scorers.orders import MOST_ORDERS
from tallgrass.system.console import print_json, printable, progress
from tallgrass.transport import DEFAULT_TIMEOUT

_COMPARE, _GATE = "Compare two deployments or models", "Fail, for CI"


def evaluate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE_OR_RUNS",
            help='JSONL files with a request on each line, and beside it "expected": {question '
            'id: answer} and "tags". Or run folders, whose logged answers are the expected ones.',
        ),
    ],
    scorer: ScorerName = EMBEDDED,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Ask this model, and not the scorer's default.")
    ] = "",
    orders: Annotated[
        int,
        typer.Option(
            min=1,
            max=MOST_ORDERS,
            metavar="N",
            help="Average each choice over N orders of its options, and show what that gains and "
            "costs beside one order.",
        ),
    ] = 1,
    flips: Annotated[
        bool,
        typer.Option(
            help="Ask each choice again with its options reordered, and count the answers that "
            "change. That up to doubles the cost."
        ),
    ] = True,
    sample: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Ask only N of the requests, drawn at random."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="The same seed draws the same sample and intervals.")
    ] = 0,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="SCORER",
            rich_help_panel=_COMPARE,
            help="Ask this scorer too: the trusted or the stronger one. Its key comes from "
            "$TALLGRASS_AGAINST_API_KEY.",
        ),
    ] = None,
    against_model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            rich_help_panel=_COMPARE,
            help="The model to compare with, at --against or else at --scorer.",
        ),
    ] = "",
    max_loss: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            rich_help_panel=_COMPARE,
            help="How much accuracy a cheaper model or a cascade may lose and still be advised.",
        ),
    ] = 0.02,
    min_accuracy: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            rich_help_panel=_GATE,
            help="Exit with 1 if fewer of the answers are right, such as 0.9.",
        ),
    ] = None,
    min_agreement: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            rich_help_panel=_GATE,
            help="Exit with 1 if the two agree on fewer of the questions, such as 0.97.",
        ),
    ] = None,
    jobs: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="How many requests to send at once.")
    ] = 8,
    timeout: Timeout = DEFAULT_TIMEOUT,
    wait: Wait = None,
    replies: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Keep the replies here, and ask for none that it holds. Without it, they are "
            "kept only until the evaluation is whole.",
        ),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also write a page, with a reliability diagram and the worst cases.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Tell how often a scorer's answers are right, and whether a cheaper model would do.

    It gives accuracy, how well the probabilities are calibrated, and how often an answer flips when
    its options are reordered. Beside a second scorer or model, it gives their agreement, their
    costs, and the threshold for a cascade: the fast model first, and the strong one where that is
    unsure. A request that fails makes the exit status 1.

    Example: tallgrass eval examples/everyday.jsonl --scorer grpc://127.0.0.1:7070
    """
    from tallgrass.evaluate.asking import Plan
    from tallgrass.evaluate.cases import read_cases
    from tallgrass.evaluate.evaluation import collect
    from tallgrass.evaluate.report import document
    from tallgrass.evaluate.result import summarise
    from tallgrass.evaluate.sides import open_sides
    from tallgrass.report.page import write_page
    from tallgrass.report.text import print_document

    given = {"accuracy": min_accuracy, "agreement": min_agreement}
    floors = {name: least for name, least in given.items() if least is not None}
    for name, least in floors.items():
        if not 0 <= least <= 1:
            raise InputError(f"--min-{name} takes a share from 0 to 1, such as 0.9, not {least:g}")
    if not 0.0001 <= max_loss < 1:
        raise InputError(
            f"--max-loss takes a share between 0 and 1, such as 0.02, not {max_loss:g}"
        )
    if "agreement" in floors and against is None and not against_model:
        raise InputError("--min-agreement needs a second side: --against or --against-model")
    _check_outputs(paths, html, replies)
    with progress.status("Reading the questions"):
        cases = read_cases(paths, sample, seed)
    if "accuracy" in floors and not any(case.expected for case in cases.cases):
        raise InputError('--min-accuracy needs questions with an "expected" answer, and has none')
    plan = Plan(orders, flips, jobs, seed, wait)
    with (
        open_sides(scorer, model, against, against_model, timeout, seed) as sides,
        collect(cases.cases, sides, plan, replies) as (answers, warnings),
    ):
        result = summarise(cases, answers, plan, max_loss, floors)
        if html:
            write_page(document(result, warnings, is_page=True), html)
    report = document(result, warnings, is_page=False)
    if as_json:
        print_json(result.to_json() | {"warnings": report.warnings})
        for warning in report.warnings:
            progress.print(printable(warning), style="yellow")
    else:
        print_document(report)
    if not result.passed:
        raise typer.Exit(1)


def _check_outputs(inputs: list[Path], *outputs: Path | None) -> None:
    taken = {path.resolve() for path in inputs}
    for file in filter(None, outputs):
        check_output_file(file)
        if file.resolve() in taken:
            raise InputError(f"{file} is named twice, and would be overwritten; name another file")
        taken.add(file.resolve())
