"""The games of `tallgrass train`. The server knows no game, so `tallgrass play` plays them."""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from tallgrass import InputError, TallgrassError
from tallgrass.protocol.content import quote
from tallgrass.runs.reader import StoredRun, find_runs
from tallgrass_server.distil.teacher import BudgetSpent
from tallgrass_server.engines import parent_death

_SET_BY_TRAIN = ("--scorer", "--model", "--battle-model", "--seed", "--out", "--batch-budget")
# These would hold up the command, or hide its progress.
_UNFIT = ("--watch", "--json", "--help")
_BAD_INPUT = 2


@dataclass(frozen=True)
class Games:
    """A game with its flags, as `tallgrass play` takes them, and how many to play."""

    words: tuple[str, ...]
    count: int
    max_decisions: int | None

    @classmethod
    def parse(cls, text: str, count: int) -> "Games":
        """Read a game as the user writes it. `count` holds unless that has `--games`.

        >>> Games.parse("gold --games=3 --until badges=1", 10)
        Games(words=('gold', '--until', 'badges=1'), count=3, max_decisions=None)
        """
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("--games", type=int, default=count)
        parser.add_argument("--max-decisions", type=int)
        try:
            own, words = parser.parse_known_args(shlex.split(text))
        except (ValueError, argparse.ArgumentError) as error:
            raise InputError(f"cannot read the game {quote(text)}: {error}") from None
        if not words or words[0].startswith("-"):
            raise InputError(f"{quote(text)} must start with a game, as for `tallgrass play`")
        for flag in (word.partition("=")[0] for word in words):
            if flag in (*_SET_BY_TRAIN, *_UNFIT):
                raise InputError(f"{quote(text)} cannot have {flag}, which `train` sees to")
        if own.games < 1 or (own.max_decisions is not None and own.max_decisions < 1):
            raise InputError(f"in {quote(text)}, --games and --max-decisions must be 1 or more")
        return cls(tuple(words), own.games, own.max_decisions)

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def shown(self) -> str:
        """Its words less any path or address, for a card that may be published."""
        private = (w for w in self.words[1:] if set(w) & set("/\\:") or _is_file(w))
        hidden = dict.fromkeys(private, "…")
        return " ".join(hidden.get(word, word) for word in self.words)

    def check(self) -> None:
        """Play one decision, so that a wrong flag shows before any training."""
        with TemporaryDirectory() as out:
            flags = ["--scorer=random", "--max-decisions=1", f"--out={out}"]
            status, said = _play([*self.words, *flags], is_quiet=True)
        if status:
            raise self._failure(status, said.removeprefix("Error: "))

    def play(
        self, out: Path, first_seed: int, player: Sequence[str], budget: float | None = None
    ) -> list[StoredRun]:
        """The ended game of each seed, played unless `out` has it. `player` holds its flags.

        A game that was cut off is played again. `budget` is for all that `out` holds.
        """
        seeds = range(first_seed, first_seed + self.count)
        ended = _ended(out)
        for first, count in _stretches([seed for seed in seeds if seed not in ended]):
            flags = [*player, f"--seed={first}", f"--games={count}", f"--out={out}"]
            flags += [f"--max-decisions={self.max_decisions}"] if self.max_decisions else []
            if budget is not None:
                if (left := budget - cost_of(runs_in(out))) <= 0:
                    raise BudgetSpent
                flags.append(f"--batch-budget={left}")
            # A game that gets stuck is a result, though `play` then fails.
            status, _ = _play([*self.words, *flags])
            if not (ended := _ended(out)).keys() >= set(range(first, first + count)):
                if budget is not None and not status:
                    raise BudgetSpent
                raise self._failure(status, "the cause is above")
        return [ended[seed] for seed in seeds]

    def _failure(self, status: int, cause: str) -> TallgrassError:
        kind = InputError if status == _BAD_INPUT else TallgrassError
        return kind(f"`tallgrass play {shlex.join(self.words)}` failed: {cause}")


def runs_in(folder: Path) -> list[StoredRun]:
    return find_runs([folder], [folder.resolve()]) if folder.is_dir() else []


def cost_of(runs: Sequence[StoredRun]) -> float:
    """What these runs cost in dollars. One that was killed has no summary to say so."""
    return sum(
        run.summary.cost_usd or 0
        if run.summary
        else sum(line.cost.usd or 0 for line in run.decisions() if line.cost)
        for run in runs
    )


def _is_file(word: str) -> bool:
    return os.path.isfile(word.rpartition("=")[2])  # noqa: PTH113 (Path's fails on a long word)


def _ended(folder: Path) -> dict[int, StoredRun]:
    return {run.details.seed: run for run in runs_in(folder) if not run.was_cut_off}


def _stretches(seeds: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first and the count of each stretch of seeds without a gap.

    >>> list(_stretches([3, 5, 6]))
    [(3, 1), (5, 2)]
    """
    for _, stretch in groupby(enumerate(seeds), lambda pair: pair[1] - pair[0]):
        (_, first), *others = stretch
        yield first, 1 + len(others)


def _play(arguments: Sequence[str], *, is_quiet: bool = False) -> tuple[int, str]:
    """Run `tallgrass play`, which ends with this process. If quiet, also give what it said."""
    # -P keeps the user's files from standing in for modules.
    command = [sys.executable, "-P", "-m", "tallgrass", "play", *arguments, "--json"]
    if sys.platform == "linux":
        command = [sys.executable, "-P", parent_death.__file__, str(os.getpid()), *command]
    # In its own session, so that Ctrl-C reaches it once, from here.
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE if is_quiet else None,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            said = process.communicate()[1] or ""
        finally:
            process.terminate()
            process.wait()
    return process.returncode, said.strip()
