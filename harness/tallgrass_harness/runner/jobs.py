"""A job: one game of a batch that waits its turn, either new or to be resumed."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import entry_points
from itertools import islice
from pathlib import Path
from threading import Event
from typing import Any, Protocol

from msgspec.structs import replace

from tallgrass import Client, Info, InputError, Scorer
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun, Details, Line, PlanPart, Settings, Summary
from tallgrass.scorers.embedded import check_suits_sprout
from tallgrass.scorers.lookup import EMBEDDED, PLAYERS, served
from tallgrass.scorers.retry import Stopped
from tallgrass.system.console import progress
from tallgrass_harness.game import Playable, WithDefaults
from tallgrass_harness.loop import Run, Standing, check_priced
from tallgrass_harness.plugins.plugin import Plugin, Reopener
from tallgrass_harness.runner.player_check import CheckedScorer
from tallgrass_harness.runs.plan import BatchPlan
from tallgrass_harness.runs.writer import RunWriter, check_writable

LIMITS = ("max_decisions", "budget_usd")
_SECONDS_BETWEEN_LINES = 3

# From a seed to a new game.
Maker = Callable[[int], Playable]


class Observer(Protocol):
    """Follows one game. Its arguments can be pickled, since the game may be in another process."""

    def began(self, path: Path, earlier_seconds: float, standing: Standing) -> None: ...

    def decided(self, line: Line, standing: Standing) -> None: ...

    def say(self, text: str) -> None: ...

    def ended(self, run: StoredRun) -> None: ...


@dataclass(frozen=True, eq=False)
class Job:
    """One game, with its scorer's name and its settings. It pickles if the game has a process."""

    plugin: Plugin
    seed: int
    scorer: str
    settings: Settings
    opener: Callable[["Job", Scorer, Event], AbstractContextManager[Run]]
    # What tells it from another job with its seed.
    label: str = ""
    # For a new game that its batch's plan has.
    plan_part: PlanPart | None = None

    @property
    def name(self) -> str:
        return f"seed {self.seed} {self.label}".strip()

    def open(self, scorer: Scorer, stop: Event) -> AbstractContextManager[Run]:
        """The run, ready to play. The event is set when the user stops the batch."""
        return self.opener(self, CheckedScorer(scorer), stop)

    def play(self, scorer: Scorer, stop: Event, observer: Observer) -> None:
        with suppress(Stopped), self.open(scorer, stop) as run:
            observer.began(run.writer.path, run.earlier_seconds, run.standing)
            try:
                run.play(stop, observer.decided)
            finally:
                if run.stored:
                    observer.ended(run.stored)


def locate_scorer(name: str, models: Sequence[str] = ()) -> AbstractContextManager[str]:
    """Refuse an unknown scorer at once. Entered, it gives a name that any process can open."""
    if name in entry_points(group=PLAYERS).names:
        return nullcontext(name)
    if ":" in name:
        # Before it is stored: what is no address may hold a password.
        Client(name).close()
    return served(name, models)


def uses_default_model(plugin: Plugin, scorer: str, settings: Settings) -> bool:
    """Whether the embedded scorer would answer with the model that it loads unasked."""
    return scorer == EMBEDDED and not settings.model_for(plugin.usual_kind)


def new_batch_id(kind: str = "batch") -> str:
    return f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def new_jobs(
    plugin: Plugin,
    makers: Sequence[Maker],
    seeds: Sequence[int],
    scorer: str,
    settings: Settings,
    out: Path,
) -> list[Job]:
    """A job for each seed and maker. Seed by seed, so that a batch cut short is still balanced."""
    check_writable(out)
    settings = replace(settings, batch_id=settings.batch_id or new_batch_id())
    return [
        Job(plugin, seed, scorer, settings, partial(_begin, make, out))
        for seed in seeds
        for make in makers
    ]


def planned_jobs(
    plugin: Plugin,
    plan: BatchPlan,
    games: Iterable[tuple[PlanPart, int, int]],
    makers: Sequence[Maker],
    out: Path,
) -> list[Job]:
    """A job for each of these games of a plan. `makers` has one for each of its variants."""
    openers = [partial(_begin, make, out) for make in makers]
    return [
        Job(plugin, seed, plan.scorer, plan.settings, openers[variant], plan_part=part)
        for part, seed, variant in games
    ]


def with_seed(make: Reopener, details: Details, seed: int) -> Playable:
    """The game of a run.json, with another seed."""
    return make(Details.parse(details.json | {"seed": seed}, details.source))


def last_player(details: Details) -> tuple[str, Settings]:
    """The scorer and settings that a run last had; or its variant's, if it is yet to begin."""
    part, origin = details.experiment, details.branched_from
    if part and origin and all(resume.after < origin.after for resume in details.resumes):
        return part.scorer, part.settings
    return details.setups[-1].scorer, details.setups[-1].settings


def next_player(
    run: StoredRun, plugin: Plugin, scorer: str | None, changes: Mapping[str, Any]
) -> tuple[str, Settings]:
    """The scorer and settings with which a run goes on: its last, unless others are given."""
    last_scorer, last_settings = last = last_player(run.details)
    player = scorer or last_scorer, replace(last_settings, **changes)
    # A game that the default model has been playing goes on as it was.
    if uses_default_model(plugin, *player) and not uses_default_model(plugin, *last):
        check_suits_sprout(run.details.json)
    return player


def resumed_job(
    run: StoredRun, plugin: Plugin, make: Reopener, scorer: str | None, changes: Mapping[str, Any]
) -> Job:
    """The job that goes on with a run. A limit that it reached is lifted, unless one is given."""
    scorer, settings = next_player(run, plugin, scorer, changes)
    is_at_limit = run.outcome == "limit" and not run.was_cut_off
    if run.summary and is_at_limit and not changes.keys() & set(LIMITS):
        settings = _lifted(settings, run.details.run_id, run.summary)
    variant = run.details.experiment.variant.upper() if run.details.experiment else ""
    reopen = partial(_reopen, run, make)
    return Job(plugin, run.details.seed, scorer, settings, reopen, variant)


@contextmanager
def _begin(make: Maker, out: Path, job: Job, scorer: Scorer, _: Event) -> Iterator[Run]:
    # First, since a battle against a person must not begin with the scorer away.
    info, name = _checked_info(scorer, job.settings), job.plugin.name
    create = partial(RunWriter.create, out, name, job.seed, job.plugin.logs)
    with closing(WithDefaults(make(job.seed))) as game, ExitStack() as stack:
        run = Run(game, scorer, job.scorer, info, job.settings)
        run.begin(name, job.seed, job.plan_part, lambda: stack.enter_context(closing(create())))
        yield run


@contextmanager
def _reopen(
    found: StoredRun, make: Reopener, job: Job, scorer: Scorer, stop: Event
) -> Iterator[Run]:
    with closing(RunWriter(found.path, found.details.run_id, job.plugin.logs)) as writer:
        # Another process may have played it since it was found.
        stored = StoredRun.read(found.path)
        then, now = ((run.outcome, len(run.details.resumes)) for run in (found, stored))
        if now != then and not stored.was_cut_off:
            raise BadRun(f"{found.path} has been played by another process meanwhile")
        info = _checked_info(scorer, job.settings)
        with closing(WithDefaults(make(stored.details))) as game:
            run = Run(game, scorer, job.scorer, info, job.settings)
            if not job.plugin.is_live(stored.details):
                _replay(run, stored, stop)
            run.resume(writer, stored)
            yield run


def _lifted(settings: Settings, run_id: str, summary: Summary) -> Settings:
    if settings.max_decisions is not None and summary.decisions >= settings.max_decisions:
        return replace(settings, max_decisions=None)
    progress.print(f"{run_id} goes on with no budget; --budget sets a new one")
    return replace(settings, budget_usd=None)


def _checked_info(scorer: Scorer, settings: Settings) -> Info:
    """The scorer's info. One with models needs a price for a budget; a local player is free."""
    if (info := scorer.info()).models:
        check_priced(settings, info.gpu_hour_price)
    return info


def _replay(run: Run, stored: StoredRun, stop: Event) -> None:
    total, shown = sum(1 for _ in stored.decisions()), time.monotonic()
    skipped = run.skip_ahead(stored)
    for number, line in enumerate(islice(stored.decisions(), skipped, None), skipped + 1):
        if stop.is_set():
            raise Stopped
        try:
            run.replay(line)
        except InputError as error:
            versions = ", ".join(f"{k} {v}" for k, v in stored.details.versions.items())
            raise BadRun(
                f"{stored.path} does not replay: at decision {number}, {error}. It is left as it "
                f"was. It was played with {versions}"
            ) from None
        if time.monotonic() > shown + _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            progress.print(f"Replaying {stored.path.name}: {number:,} of {total:,} decisions")
