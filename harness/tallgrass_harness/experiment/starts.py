"""Picks the saves that an experiment starts from."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tallgrass import InputError
from tallgrass._cli.console import printable, progress
from tallgrass._content import quote
from tallgrass._stored import BadRun, StoredRun, find_runs
from tallgrass_harness.branch import source_of
from tallgrass_harness.gold.settings import CHAMPION, HO_OH, RED, GoldSettings
from tallgrass_harness.save_notes import Save, read_save, read_saves

_BADGES = [f"badges={count}" for count in range(1, 17)]
# In the order of the story.
_GOALS = (*_BADGES[:8], CHAMPION, *_BADGES[8:], RED, HO_OH)


@dataclass(frozen=True)
class Start:
    run: StoredRun
    save: Save

    def goal(self, until: str | None) -> str:
        """The one that is given, or else the next."""
        for goal in [until] if until else _GOALS:
            if not self.save.has_reached(GoldSettings(goal).milestone):
                return goal
        raise InputError(f"{self.save.file} is past {until or 'the last goal'} already")


def find_starts(paths: Sequence[Path], where: str | None) -> list[Start]:
    """Each save that is named, and from each run in a folder its first save that is `where`."""
    files = [path for path in paths if path.suffix == ".state"]
    folders = [path for path in paths if path not in files]
    if where and not folders:
        raise InputError("--from picks a save from each run in a folder, and only saves are named")
    starts = [*map(_named, files), *(_picked(find_runs(folders), where) if folders else ())]
    # A run can be named twice, or have been copied.
    return list({(s.run.details.get("run_id"), s.save.decisions): s for s in starts}.values())


def _named(file: Path) -> Start:
    run = source_of(file)
    if not (save := read_save(file)):
        raise BadRun(
            f"{file} has no readable {file.stem}.json beside it, with what the harness remembered; "
            "name a numbered save"
        )
    return Start(run, save)


def _picked(runs: Sequence[StoredRun], where: str | None) -> list[Start]:
    if not where:
        raise InputError("say which save of each run to start from, such as --from badges=1")
    is_wanted = _test_for(where)
    games = [r for r in runs if r.details.get("game") == "gold" and "experiment" not in r.details]
    if not games:
        raise InputError("there is no game of Gold there, apart from those of experiments")
    found = []
    for run in games:
        with run.checked():
            found.append((run, next(filter(is_wanted, read_saves(run)), None)))
    if not any(save for _, save in found):
        newest = next(read_saves(games[0], newest_first=True), None)
        hint = (
            f"; the last of {games[0].path} is at step={newest.history['step']!r}" if newest else ""
        )
        raise InputError(f"no run there has a save at {where}{hint}")
    for run in (run for run, save in found if not save):
        progress.print(printable(f"{run.path} has no save at {where}; left out"), style="yellow")
    return [Start(run, save) for run, save in found if save]


def _test_for(where: str) -> Callable[[Save], bool]:
    if where == "start":
        return lambda save: True
    if where in _GOALS:
        return lambda save: save.has_reached(GoldSettings(where).milestone)
    if step := re.fullmatch("step=(.+)", where):
        return lambda save: bool(save.history["step"] == step[1])
    raise InputError(
        f"--from takes start, badges=N, {CHAMPION}, {RED}, or a step as in step='1-bugsy 3'; "
        f"not {quote(where)}"
    )
