"""`tallgrass train`: rounds in which a student learns, plays, and is corrected by its teacher.

A round's games are on new seeds. So they first measure its model, and then teach the next.
"""

import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from tallgrass import InputError, TallgrassError
from tallgrass.protocol.content import quote
from tallgrass.runs.reader import find_runs
from tallgrass.scorers.lookup import PLAYERS
from tallgrass.system.console import printable, progress
from tallgrass.system.files import atomic_write
from tallgrass_server.distil.games import Games, cost_of, runs_in
from tallgrass_server.distil.history import History, Result, Round, open_history
from tallgrass_server.distil.model_card import CARD, card_with_rounds, result_in_words
from tallgrass_server.distil.parallel import Labels
from tallgrass_server.distil.pipeline import check_plan, distil
from tallgrass_server.distil.teacher import BudgetSpent, spent_in
from tallgrass_server.distil.work_folder import Plan, is_unfinished

BEST = "best"
# Lower seeds are left to the user, to measure the model on.
FIRST_SEED = 1_000_000


@dataclass(frozen=True)
class Schedule:
    """What is played, and when to stop."""

    games: Sequence[Games]
    # In place of those of `games` with the same name.
    teacher_games: Sequence[Games] = ()
    # Folders of games that were played before.
    runs: Sequence[Path] = ()
    # The number in a game's summary that breaks a tie.
    by: str | None = None
    rounds: int = 3
    seconds: float | None = None
    budget: float | None = None


class _TimeUp(KeyboardInterrupt):
    """Stops the work as Ctrl-C does, which every step survives."""


def train(out: Path, schedule: Schedule, plan: Plan, jobs: int = 1) -> tuple[History, str]:
    """Do the rounds that `out` lacks. Give them all, and which limit ended the work, if one did."""
    check_plan(plan)
    names = {games.name for games in schedule.games}
    if strangers := [one.name for one in schedule.teacher_games if one.name not in names]:
        raise InputError(
            f"--teacher-plays has {quote(strangers[0])}, which the student never plays"
        )
    if strangers := [name for name in plan.varied if name not in names]:
        raise InputError(f"--vary has {quote(strangers[0])}, which the student never plays")
    given = find_runs(schedule.runs)
    covered = {run.details.game for run in given} | {one.name for one in schedule.teacher_games}
    own = [*schedule.teacher_games, *(one for one in schedule.games if one.name not in covered)]
    first_seed = max([FIRST_SEED, *(run.details.seed + 1 for run in given)])
    settings = {
        "games": schedule.games,
        "--teacher-plays": schedule.teacher_games,
        "--runs": sorted(run.details.run_id for run in given),
        "--by": schedule.by,
        "--model": plan.model,
        "--teacher": plan.teacher_name,
        "--seed": plan.seed,
        "--from": plan.start,
        "--large": plan.is_large,
        "--unread": plan.unread,
        "--read-all": plan.reads_all,
    }
    limit = ""
    with open_history(out, settings) as history:
        try:
            with _time_limit(schedule.seconds):
                _Rounds(history, schedule, plan, jobs).run(own, first_seed)
        except _TimeUp:
            limit = "the time is up"
        except BudgetSpent as error:
            limit = str(error)
        _keep_best(history)
    if not history.measured:
        raise TallgrassError(
            f"{limit}, and no model has been measured yet. The same command goes on from there"
            + (", with a higher --budget" if "budget" in limit else "")
        )
    return history, limit


@dataclass(frozen=True)
class _Rounds:
    history: History
    schedule: Schedule
    plan: Plan
    jobs: int

    def run(self, teacher_games: Sequence[Games], seed: int) -> None:
        history, schedule = self.history, self.schedule
        if not history.rounds:
            for games in dict.fromkeys([*teacher_games, *schedule.games]):
                games.check()
            self._teacher_plays(teacher_games, seed)
        seed += max((games.count for games in teacher_games), default=0)
        for number in range(1, schedule.rounds + 1):
            if len(history.rounds) < number:
                _announce(f"Round {number} of {schedule.rounds}: training")
                history.record(Round(number, seed, self._train(number)))
            if not (latest := history.rounds[number - 1]).results:
                results = [self._measure(latest, *one) for one in enumerate(schedule.games, 1)]
                history.record(Round(number, seed, latest.figures, results))
                _keep_best(history)
                _announce(f"The best so far is round {history.best.number}'s, in {self._at(BEST)}")
            seed += max(games.count for games in schedule.games)

    def _teacher_plays(self, teacher_games: Sequence[Games], seed: int) -> None:
        player = [f"--scorer={self.plan.teacher}"]
        player += [f"--model={self.plan.model}"] if self.plan.model else []
        for number, games in enumerate(teacher_games, 1):
            _announce(f"The teacher plays {games.count:,} of {games.shown}")
            out = self._at(f"games/teacher/{number}")
            budget = self._left(less=spent_in(self._at("labels")) - cost_of(runs_in(out)))
            games.play(out, seed, player, budget)

    def _train(self, number: int) -> dict[str, Any]:
        model, plan = self._at(f"round-{number}"), self.plan
        if number > 1:
            start = str(self._at(f"round-{number - 1}").resolve())
            plan = replace(plan, start=start, reads_all=False, unread=[], is_large=False)
        elif not plan.start:
            plan = replace(plan, pace=1)
        if model.exists() and not is_unfinished(model):
            # A kill came between the end of its training and the record of that.
            shutil.rmtree(model)
        (folder := self._at("labels")).mkdir(exist_ok=True)
        played = [self._at("games")] if self._at("games").exists() else []
        labels = Labels(folder, self._left(), trusts_logs=True)
        return distil([*self.schedule.runs, *played], model, plan, self.jobs, labels)

    def _measure(self, latest: Round, number: int, games: Games) -> Result:
        name = f"round-{latest.number}"
        _announce(f"Round {latest.number}: the student plays {games.count:,} of {games.shown}")
        player = ["--scorer=embedded", f"--model={self._at(name).resolve()}"]
        runs = games.play(self._at(f"games/{name}/{number}"), latest.first_seed, player)
        result = Result.of(games.shown, runs, self.schedule.by)
        _announce(f"Round {latest.number}, {games.shown}: {result_in_words(result)}")
        return result

    def _left(self, less: float = 0) -> float | None:
        """The budget, less the teacher's own games and this much. A local player is free."""
        if self.schedule.budget is None or self.plan.teacher in entry_points(group=PLAYERS).names:
            return None
        return self.schedule.budget - cost_of(runs_in(self._at("games/teacher"))) - less

    def _at(self, path: str) -> Path:
        return self.history.folder / path


def _keep_best(history: History) -> None:
    """Copy the best round's model, with a card that tells of all the rounds."""
    if not history.measured:
        return
    (best := history.folder / BEST).mkdir(exist_ok=True)
    for file in (history.folder / f"round-{history.best.number}").iterdir():
        with atomic_write(best / file.name) as copy:
            copy.write(
                card_with_rounds(history).encode() if file.name == CARD else file.read_bytes()
            )


def _announce(text: str) -> None:
    progress.print(printable(text), style="bold")


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return

    def stop(*_: object) -> None:
        raise _TimeUp

    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
