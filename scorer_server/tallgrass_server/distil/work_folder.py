"""The work in progress, inside the model's folder. A kill at any moment leaves it usable."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from tallgrass import InputError
from tallgrass.runs.reader import DECISIONS, RUN, StoredRun
from tallgrass.system.files import PARTIAL, atomic_write
from tallgrass.system.install import version

_FOLDER, _PLAN, _LOCK = "unfinished", "plan.json", "lock"


@dataclass(frozen=True)
class Plan:
    """The settings of a training, which must be the same to go on with it."""

    steps: int
    seed: int
    teacher: str | None
    # The model to go on from, as for --model.
    start: str | None = None
    reads_all: bool = False
    variations: int = 0
    batch: int = 32
    is_large: bool = False
    device: str = "cpu"
    # Of the usual learning rate.
    pace: float = 1.0
    # The teacher's.
    model: str | None = None
    # Fields to leave out of every game's states.
    unread: list[str] = field(default_factory=list)
    # The games that have another number of variations.
    varied: dict[str, int] = field(default_factory=dict)

    @property
    def teacher_name(self) -> str | None:
        """The teacher without its address, which can change, and has no place in a card."""
        return "a hosted model" if ":" in str(self.teacher) else self.teacher


@dataclass(frozen=True)
class WorkFolder:
    """The files of an unfinished training: its plan, a teacher's answers and a checkpoint."""

    folder: Path
    plan: Plan

    def read(self, name: str) -> bytes | None:
        return file.read_bytes() if (file := self.folder / name).exists() else None

    def has_work(self) -> bool:
        files = (file for file in self.folder.iterdir() if file.suffix != PARTIAL)
        return any(file.name not in (_PLAN, _LOCK) for file in files)

    def write(self, name: str, content: bytes) -> None:
        with atomic_write(self.folder / name) as file:
            file.write(content)


def is_unfinished(out: Path) -> bool:
    return (out / _FOLDER).is_dir()


@contextmanager
def open_work(out: Path, plan: Plan, runs: Sequence[StoredRun]) -> Iterator[WorkFolder]:
    """Lock the work folder. It is deleted if the block ends well, or fails with nothing to keep."""
    work, is_new = WorkFolder(out / _FOLDER, plan), not out.exists()
    if out.exists() and not is_unfinished(out) and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is there already; name a new folder for --out")
    try:
        work.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(work.folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{out} is being trained by another process") from None
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None
    with lock:
        settings = {"tallgrass": version(), "runs": digest_of(runs), **asdict(plan)}
        _check_plan(work, settings | {"teacher": plan.teacher_name})
        try:
            yield work
        except InputError:
            if not work.has_work() and list(out.iterdir()) == [work.folder]:
                shutil.rmtree(out if is_new else work.folder)
            raise
    shutil.rmtree(work.folder)


def _check_plan(work: WorkFolder, wanted: dict[str, object]) -> None:
    """Refuse to go on with work that was begun under other settings, and record these."""
    begun = json.loads(work.read(_PLAN) or "{}") if work.has_work() else wanted
    if unlike := [name for name in wanted if begun.get(name) != wanted[name]]:
        raise InputError(
            f"{work.folder.parent} was begun with other settings ({', '.join(unlike)}). Repeat "
            "that command to go on, or name a new folder for --out"
        )
    work.write(_PLAN, json.dumps(wanted).encode())


def digest_of(runs: Sequence[StoredRun]) -> str:
    digest = hashlib.sha256()
    for run in runs:
        for name in (RUN, DECISIONS):
            with (run.path / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
