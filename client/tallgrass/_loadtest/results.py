"""Reads a stored result, prints one, and holds one to thresholds."""

from collections.abc import Iterator
from pathlib import Path

from tallgrass._cli.console import printable, results
from tallgrass._cli.table import print_table
from tallgrass._content import parse_json
from tallgrass._errors import InputError
from tallgrass._files import read_text
from tallgrass._loadtest import words
from tallgrass._loadtest.figures import Figures
from tallgrass._loadtest.page import result_page
from tallgrass._loadtest.session import FORMAT_VERSION


def read_result(file: Path) -> Figures:
    test: Figures = parse_json(read_text(file), str(file))
    try:
        if test["format_version"] > FORMAT_VERSION:
            raise InputError(f"{file} is from a later release; upgrade Tallgrass")
        # It reads every field that is needed, so that a wrong file is refused before a long test.
        result_page(test, test)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(
            f"{file} is no result of `tallgrass loadtest --json` ({error!r})"
        ) from None
    return test


def print_result(test: Figures, before: Figures | None) -> None:
    results.print(f"\n{printable(words.verdict(test))}", style="bold")
    results.print(printable(words.setting(test)), style="dim")
    figures = words.comparison(before, test) if before else (("", "value"), words.figure_rows(test))
    for columns, rows in (figures, *words.tables(test)):
        if rows:
            results.print()
            print_table(columns, rows)
    if notes := words.notes(test) + (words.differences(before, test) if before else []):
        results.print()
    for note in notes:
        results.print(printable(note), style="yellow")


def missed(
    test: Figures, max_p99_ms: float | None, min_goodput: float | None, max_errors: float | None
) -> Iterator[str]:
    step = test["result"]
    if step is None or not step["answered"]:
        yield "no rate met the target" if step is None else "no request was answered"
        return
    p99, goodput, errors = step["latency_ms"]["p99"], step["goodput_per_s"], step["error_rate"]
    if max_p99_ms is not None and p99 > max_p99_ms:
        yield f"p99 is {p99:,.1f} ms, over {max_p99_ms:g}"
    if min_goodput is not None and goodput < min_goodput:
        yield f"goodput is {goodput:,.2f} a second, under {min_goodput:g}"
    if max_errors is not None and errors > max_errors:
        yield f"{errors:.2%} of requests failed, over {max_errors:.2%}"
