"""A batch's plan: all that it takes to begin its games. It is kept until each has a folder."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from tallgrass.runs.reader import RUN, StoredRun, read_document
from tallgrass.runs.records import Details, PlanPart, Settings, convert

MOST_GAMES = 100_000
_PREFIX, _FILE = ".plan-", "plan.json"


class BatchPlan(Struct, frozen=True):
    """plan.json. Each seed is played with each variant."""

    id: str
    game: str
    scorer: str
    settings: Settings
    first_seed: Annotated[int, Meta(ge=0)]
    seeds: Annotated[int, Meta(ge=1, le=MOST_GAMES)]
    # The game's own fields of run.json, from which its plug-in makes a game.
    variants: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=1000)]

    @classmethod
    def read(cls, file: Path) -> "BatchPlan":
        return convert(read_document(file), cls, str(file))

    def games(self, begun: Iterable[StoredRun] = ()) -> list[tuple[PlanPart, int, int]]:
        """Each game that is none of these runs, with its seed and the index of its variant."""
        taken, each = {run.details.batch_plan for run in begun}, len(self.variants)
        return [
            (part, self.first_seed + number // each, number % each)
            for number in range(self.seeds * each)
            if (part := PlanPart(self.id, number)) not in taken
        ]

    def examples(self, file: Path) -> list[StoredRun]:
        """For each variant, a run as it would begin, for the checks and makers that take one."""
        own = {"run_id": self.id, "game": self.game, "seed": self.first_seed, "scorer": self.scorer}
        own |= {"settings": msgspec.to_builtins(self.settings), "models": [], "versions": {}}
        return [
            StoredRun(file.parent, Details.parse(variant | own, str(file)), None)
            for variant in self.variants
        ]


def new_plan_file(out: Path) -> tuple[str, Path]:
    """A new plan's id, and its file."""
    plan_id = secrets.token_hex(6)
    return plan_id, out / f"{_PREFIX}{plan_id}" / _FILE


def find_plans(folders: Sequence[Path]) -> list[Path]:
    """The plans' files in and below these folders, each once. None is inside a run's folder."""
    return list({file.resolve(): file for folder in folders for file in _below(folder)}.values())


def _below(folder: Path) -> Iterator[Path]:
    for path, folders, files in os.walk(folder):
        folders[:] = [] if RUN in files else sorted(folders)
        for name in folders:
            if name.startswith(_PREFIX) and (file := Path(path, name, _FILE)).is_file():
                yield file
