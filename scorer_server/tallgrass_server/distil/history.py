"""The record of `tallgrass train`: its settings, and each round's figures and results."""

import json
import shutil
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from tallgrass import InputError
from tallgrass.runs.reader import RUN, StoredRun, read_document
from tallgrass.runs.records import FORMAT_VERSION, convert
from tallgrass.system.files import atomic_write

_FILE, _LOCK = "rounds.json", ".lock"
_GOOD_ENDS = ("won", "finished")


class Result(Struct, frozen=True):
    """How a round's model did in one game."""

    game: str
    games: int
    # Or finished.
    won: int
    # The number of --by and its mean, if the game's summaries have it.
    by: str | None = None
    mean: float | None = None

    @classmethod
    def of(cls, game: str, runs: Sequence[StoredRun], by: str | None) -> "Result":
        won = sum(run.outcome in _GOOD_ENDS for run in runs)
        each = (run.summary.numbers.get(by) for run in runs if run.summary and by)
        if numbers := [number for number in each if number is not None]:
            return cls(game, len(runs), won, by, statistics.fmean(numbers))
        return cls(game, len(runs), won)


class Round(Struct, frozen=True):
    """A round: its training's figures, and then a result for each game."""

    number: int
    first_seed: int
    figures: dict[str, Any]
    results: list[Result] = []


class _Document(Struct, frozen=True):
    format_version: int
    settings: dict[str, Any]
    rounds: list[Round]


@dataclass
class History:
    """The rounds in a folder."""

    folder: Path
    settings: dict[str, Any]
    rounds: list[Round]

    @property
    def measured(self) -> list[Round]:
        return [one for one in self.rounds if one.results]

    @property
    def best(self) -> Round:
        """The first game decides, and each later one breaks a tie. Of equals, the latest."""

        def merit(one: Round) -> list[tuple[float, float]]:
            return [(result.won / result.games, result.mean or 0) for result in one.results]

        return max(reversed(self.measured), key=merit)

    def record(self, latest: Round) -> None:
        self.rounds[latest.number - 1 :] = [latest]
        self.save()

    def save(self) -> None:
        document = _Document(FORMAT_VERSION, self.settings, self.rounds)
        with atomic_write(self.folder / _FILE) as file:
            file.write(msgspec.json.format(msgspec.json.encode(document)))


@contextmanager
def open_history(out: Path, settings: Mapping[str, Any]) -> Iterator[History]:
    """Lock the folder, and read its rounds. Bad input that came before any work leaves none."""
    file, wanted = out / _FILE, json.loads(msgspec.json.encode(settings))
    is_new = not out.exists()
    if not (is_new or file.exists()) and (out.is_file() or set(out.iterdir()) - {out / _LOCK}):
        raise InputError(f"{out} is there already; name a new folder for --out")
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{out} is being trained by another process") from None
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None
    with lock:
        history = History(out, wanted, [])
        if file.exists() and _has_work(out):
            begun = convert(read_document(file), _Document, str(file))
            if unlike := [name for name in wanted if begun.settings.get(name) != wanted[name]]:
                raise InputError(
                    f"{out} was begun with other settings ({', '.join(unlike)}). Repeat that "
                    "command to go on, or name a new folder for --out"
                )
            history.rounds = begun.rounds
        history.save()
        try:
            yield history
        except InputError:
            if is_new and not _has_work(out):
                shutil.rmtree(out)
            raise


def _has_work(out: Path) -> bool:
    return any(out.glob("round-*")) or any(out.glob(f"games/*/*/*/{RUN}"))
