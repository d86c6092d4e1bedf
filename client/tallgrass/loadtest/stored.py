"""Reads a result that `--json` printed earlier."""

from pathlib import Path

import msgspec
from msgspec import UNSET, structs

from tallgrass.loadtest.figures import cost_figures
from tallgrass.loadtest.report import load_test_document
from tallgrass.loadtest.results import FORMAT_VERSION, LoadTestResult
from tallgrass.loadtest.sweep import confirmed, roles
from tallgrass.protocol.content import parse_json
from tallgrass.protocol.errors import InputError
from tallgrass.report.page import render_page
from tallgrass.system.files import read_text


class _Versioned(msgspec.Struct):
    format_version: int


def read_result(file: Path) -> LoadTestResult:
    """Read what `tallgrass loadtest --json` printed, in this release or an earlier one."""
    stored = parse_json(read_text(file), str(file))
    try:
        if msgspec.convert(stored, _Versioned).format_version <= FORMAT_VERSION:
            test = _only_confirmed(msgspec.convert(stored, LoadTestResult))
            # So that figures which cannot be drawn are refused before a long test, not after it.
            render_page(load_test_document(test, test))
            return test
    except (msgspec.ValidationError, ValueError, ArithmeticError) as error:
        raise InputError(f"{file} is no result of `tallgrass loadtest --json` ({error})") from None
    raise InputError(f"{file} is from a later release; upgrade Tallgrass")


def _only_confirmed(test: LoadTestResult) -> LoadTestResult:
    """Release 525a027 gave steps no role, and kept a sweep's rate when its confirmation failed."""
    if not test.capacity or all(step.role is not UNSET for step in test.steps):
        return test
    named = zip(test.steps, roles(test.steps), strict=True)
    steps = [structs.replace(step, role=role) for step, role in named]
    if test.stopped or (test.capacity.games and sum(not step.load.rate for step in steps) == 2):
        return structs.replace(test, steps=steps)
    best, capacity = confirmed(steps, test.capacity.think)
    cost = None
    if best and test.cost:
        cost = cost_figures(best, test.cost.gpu_hour_price, test.workload.decisions_per_game)
    return structs.replace(test, steps=steps, result=best, capacity=capacity, cost=cost)
