"""A game that waits its turn in a batch: a new one, or a stored one to go on with."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from tallgrass import InputError, Scorer
from tallgrass._cli.console import progress
from tallgrass._stored import BadRun, StoredRun
from tallgrass_harness.game import Game, Stopped
from tallgrass_harness.loop import Run, Settings
from tallgrass_harness.run_folder import RunFolder, check_writable

_SECONDS_BETWEEN_LINES = 3


@dataclass(frozen=True)
class Job:
    seed: int
    scorer: str
    settings: Settings
    # Gives the run, ready to play. The event is set when the user stops the batch.
    open: Callable[[Scorer, Event], AbstractContextManager[Run]]


def new_jobs(
    name: str,
    variants: Sequence[Callable[[int], Game[Any]]],
    seeds: Sequence[int],
    scorer_name: str,
    settings: Settings,
    out: Path,
) -> list[Job]:
    """Seed by seed, so that a batch that is cut short has played all its variants equally."""
    check_writable(out)

    @contextmanager
    def begin(
        make: Callable[[int], Game[Any]], seed: int, scorer: Scorer, _: Event
    ) -> Iterator[Run]:
        # First, since a battle against a person must not begin with the scorer away.
        info = scorer.info()
        with closing(make(seed)) as game, closing(RunFolder.create(out, name, seed)) as folder:
            run = Run(game, scorer, scorer_name, info, settings)
            run.begin(folder, name, seed)
            yield run

    return [
        Job(seed, scorer_name, settings, partial(begin, make, seed))
        for seed in seeds
        for make in variants
    ]


def resumed_job(
    found: StoredRun,
    make: Callable[[Mapping[str, Any]], Game[Any]],
    scorer_name: str | None,
    changes: Mapping[str, Any],
) -> Job:
    """With the scorer and settings that it last had, unless others are given."""
    with found.checked():
        last = [found.details, *found.details.get("resumes", [])][-1]
        settings = Settings(**{f.name: last["settings"][f.name] for f in fields(Settings)})
        if found.outcome == "limit":
            settings = replace(settings, max_decisions=None)
        settings, name = replace(settings, **changes), scorer_name or str(last["scorer"])
        seed, run_id = int(found.details["seed"]), str(found.details["run_id"])

    @contextmanager
    def reopen(scorer: Scorer, stop: Event) -> Iterator[Run]:
        with closing(RunFolder(found.path, run_id)) as folder:
            # Another process may have played it since it was found.
            stored, info = StoredRun.read(found.path), scorer.info()
            with stored.checked():
                game = make(stored.details)
            with closing(game):
                run = Run(game, scorer, name, info, settings)
                with stored.checked():
                    # A server keeps its own battles, and sends the log again.
                    if "server" not in stored.details:
                        _replay(run, stored, stop)
                    run.resume(folder, stored)
                yield run

    return Job(seed, name, settings, reopen)


def _replay(run: Run, stored: StoredRun, stop: Event) -> None:
    total, shown = sum(1 for _ in stored.decisions()), time.monotonic()
    for number, line in enumerate(stored.decisions(), 1):
        if stop.is_set():
            raise Stopped
        try:
            run.replay(line)
        except InputError as error:
            versions = ", ".join(f"{k} {v}" for k, v in stored.details["versions"].items())
            raise BadRun(
                f"{stored.path} does not replay: at decision {number}, {error}. It is left as it "
                f"was. It was played with {versions}"
            ) from None
        if time.monotonic() > shown + _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            progress.print(f"Replaying {stored.path.name}: {number:,} of {total:,} decisions")
