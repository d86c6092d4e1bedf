"""Flags that several of the harness's commands share."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from tallgrass.cli.options import AsJson, ScorerNames, Timeout, Wait
from tallgrass.cost.money import check_usd
from tallgrass.protocol.request import check_id
from tallgrass.scorers.lookup import EMBEDDED, one_name
from tallgrass.transport import DEFAULT_TIMEOUT
from tallgrass_harness.runner.batch import Batch
from tallgrass_harness.runs.plan import MOST_GAMES

_cost = partial(typer.Option, rich_help_panel="Cost")


def _checked_budget(flag: typer.CallbackParam, budget: float | None) -> float | None:
    check_usd(budget, flag.opts[0])
    return budget


def _checked_batch(batch_id: str) -> str:
    check_id(batch_id, "--batch")
    return batch_id


Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where run folders go. By default, ./runs.")
]


@dataclass(frozen=True, kw_only=True)
class BatchFlags:
    """The flags of every command that plays games."""

    jobs: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Games at once. By default one; or one for each core, if each has a process.",
        ),
    ] = None
    timeout: Timeout = DEFAULT_TIMEOUT
    wait: Wait = None
    verbose: Annotated[bool, typer.Option("--verbose", help="Print every decision.")] = False
    as_json: AsJson = False
    budget: Annotated[
        float | None,
        _cost(
            metavar="USD", callback=_checked_budget, help="Stop each game once it has cost this."
        ),
    ] = None
    batch_budget: Annotated[
        float | None,
        _cost(
            metavar="USD",
            callback=_checked_budget,
            help="Stop all the games once the whole batch has cost this, with what it spent "
            "earlier. `tallgrass resume` keeps to it, unless it is given a new one.",
        ),
    ] = None
    send_progress: Annotated[
        bool,
        _cost(
            "--send-progress/--no-send-progress",
            help="Tell the scorer of decisions, badges and outcomes, for its ledger and metrics.",
        ),
    ] = True

    def batch(self, stop: Event | None = None) -> Batch:
        return Batch(
            self.jobs,
            self.timeout,
            self.wait,
            send_progress=self.send_progress,
            verbose=self.verbose,
            stop=stop,
        )


@dataclass(frozen=True, kw_only=True)
class _NewGameFlags:
    scorer: ScorerNames = None
    model: Annotated[
        str, typer.Option(metavar="NAME", help="The model that plays. By default, the scorer's.")
    ] = ""
    battle_model: Annotated[
        str, typer.Option(metavar="NAME", help="Another model for battle turns.")
    ] = ""
    seed: Annotated[
        int,
        typer.Option(min=0, max=2**63, metavar="N", help="The first game's; then it counts up."),
    ] = 0
    games: Annotated[
        int, typer.Option(min=1, max=MOST_GAMES, metavar="N", help="How many games.")
    ] = 1
    max_decisions: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Stop each game after this many. It can be resumed."),
    ] = None
    out: Out = None
    watch: Annotated[
        bool, typer.Option("--watch", help="Serve a page that shows the games live.")
    ] = False
    batch_id: Annotated[
        str,
        _cost(
            "--batch",
            metavar="ID",
            callback=_checked_batch,
            help="What `tallgrass cost` calls these games together. By default, a new name.",
        ),
    ] = ""


@dataclass(frozen=True, kw_only=True)
class PlayFlags(BatchFlags, _NewGameFlags):
    """The flags of `tallgrass play`, whatever the game."""

    @property
    def scorer_name(self) -> str:
        return one_name(self.scorer or EMBEDDED)
