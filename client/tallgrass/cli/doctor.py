"""`tallgrass doctor`. The server and the harness add their own checks through entry points."""

import platform
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points
from itertools import chain
from typing import Literal

import typer

from tallgrass.cli.flags import flags_of, with_flags
from tallgrass.cli.options import ScorerName
from tallgrass.protocol.address import split_names
from tallgrass.protocol.errors import TallgrassError
from tallgrass.protocol.request import Choice, Request
from tallgrass.scorers.embedded import DEFAULT_MODEL
from tallgrass.scorers.lookup import open_scorer
from tallgrass.system.console import results
from tallgrass.system.install import version

_STYLES = {"ok": "green", "note": "yellow", "FAIL": "bold red"}


@dataclass(frozen=True)
class Finding:
    """One line of `tallgrass doctor`. A note marks something absent that not every user needs."""

    level: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def doctor_command() -> Callable[..., None]:
    """`tallgrass doctor`, with the flags of each installed check."""
    checks = [entry.load() for entry in entry_points(group="tallgrass.checks")]
    flags = {check: flags_of(check) for check in checks}

    def doctor(scorer: ScorerName = "", **given: object) -> None:
        """Check this machine, the games and a scorer, and say what to fix.

        A scorer is asked one question, and only if --scorer names it.

        Example: tallgrass doctor --scorer embedded
        """
        own = [check(**{flag.name: given[flag.name] for flag in flags[check]}) for check in checks]
        _print(_findings(chain.from_iterable(own), scorer))

    return with_flags(doctor, chain.from_iterable(flags.values()))


def _print(findings: Iterable[Finding]) -> None:
    failed = False
    for finding in findings:
        results.print(f"{finding.level:<5}", style=_STYLES[finding.level], end="")
        results.print(f"{finding.subject:<10} {finding.text}")
        failed |= finding.level == "FAIL"
    if failed:
        raise typer.Exit(1)


def _findings(installed: Iterable[Finding], scorer: str) -> Iterator[Finding]:
    machine = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    yield Finding("ok", "tallgrass", f"{version()} on {machine}")
    yield from installed
    if scorer:
        # Each alone, and then whether they go together.
        names = split_names(scorer)
        yield from map(_check_scorer, [*names, scorer] if len(names) != 1 else names)
    else:
        yield Finding("note", "scorer", "not checked; add --scorer embedded, or an address")


def _check_scorer(name: str) -> Finding:
    question = Choice(["stop", "go"], "What should the driver do?")
    request = Request("The light is red.", {"check": question}, run_id="doctor")
    try:
        with open_scorer(name, [DEFAULT_MODEL]) as scorer_for:
            scorer = scorer_for(0)
            models = ", ".join(model.name for model in scorer.info().models) or "no model"
            started = time.perf_counter()
            scorer.score(request)
            milliseconds = (time.perf_counter() - started) * 1000
    except TallgrassError as error:
        return Finding("FAIL", "scorer", str(error))
    return Finding("ok", "scorer", f"{name} hosts {models} and answered in {milliseconds:,.0f} ms")
