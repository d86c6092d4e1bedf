"""Gold's part in `tallgrass experiment`: games start from saves, and race to the next goal."""

import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from tallgrass import InputError
from tallgrass.protocol.content import quote
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun
from tallgrass_harness.games.gold.files import SAVES
from tallgrass_harness.games.gold.records import GoldDetails, GoldLine
from tallgrass_harness.games.gold.report.game import FRAMES_AN_HOUR, GoldGame
from tallgrass_harness.games.gold.saves.notes import SaveNotes, read_save, read_saves
from tallgrass_harness.games.gold.settings import (
    CHAMPION,
    GOALS,
    HO_OH,
    LABELS,
    PROSE,
    RED,
    GoldSettings,
)
from tallgrass_harness.plugins.experiments import Experiments, Key, Start, on_or_off

_BUILT_IN = "built-in"


def _folder(text: str) -> str | None:
    if not text:
        raise ValueError
    return None if text == _BUILT_IN else str(Path(text).expanduser().absolute())


def _guidance(text: str) -> str:
    if text not in (LABELS, PROSE):
        raise ValueError
    return text


class GoldExperiments(Experiments):
    """Variants can change the walkthrough, how much of it is shown, and the rules."""

    places = ("start", "badges=N", CHAMPION, RED, "step='1-bugsy 3'")
    goals = ("badges=N", CHAMPION, RED, HO_OH)
    is_race = True

    def __init__(self, digest_of: Callable[[StoredRun, str | None], str]) -> None:
        """`digest_of` checks a walkthrough's folder against a run's cartridge, and hashes it."""
        self._digest_of = digest_of
        self._digests: dict[str | None, str] = {}
        self.keys = {
            "walkthrough": Key(f"a folder, or {_BUILT_IN}", _folder),
            "rules": Key("on or off", on_or_off),
            "guidance": Key(f"{LABELS} or {PROSE}", _guidance),
        }
        self.measure_formats = {
            "game_hours": ("game-hours", ".2f"),
            "battles_lost": ("battles lost", ".2f"),
        }

    def starts(self, runs: list[StoredRun], where: str | None) -> list[Start]:
        if not where:
            raise InputError("say which save of each run to start from, such as --from badges=1")
        is_wanted = self._test_for(where)
        saves = [(run, next(filter(is_wanted, read_saves(run)), None)) for run in runs]
        if starts := [Start(run, save.n) for run, save in saves if save]:
            return starts
        newest = next(read_saves(runs[0], newest_first=True), None)
        hint = newest and f"; the last of {runs[0].path} is at step={newest.memory.history.step!r}"
        raise InputError(f"no run there has a save at {where}{hint or ''}")

    def check_save(self, save: Path) -> None:
        _notes(save)

    def changed_details(
        self, start: Start, changes: Mapping[str, Any], until: str | None
    ) -> dict[str, Any]:
        save, settings = _save_of(start), start.run.details.read_as(GoldDetails).gold
        notes = _notes(save)
        for goal in [until] if until else GOALS:
            if not notes.has_reached(GoldSettings(goal).milestone):
                return {"gold": asdict(replace(settings, **changes, until=goal))}
        raise InputError(f"{save} is past {until or 'the last goal'} already")

    def fingerprint(self, start: Start, changed: Mapping[str, Any]) -> object:
        settings = GoldSettings(**changed["gold"])
        if (folder := settings.walkthrough) not in self._digests:
            self._digests[folder] = self._digest_of(start.run, folder)
        return replace(settings, walkthrough=self._digests[folder])

    def before(self, start: Start) -> dict[str, int]:
        notes = _notes(save := _save_of(start))
        line = next(islice(start.run.decisions(), max(0, start.after - 1), None), None)
        if not line or (last := line.read_as(GoldLine)).ram_hash != notes.ram_hash:
            raise BadRun(f"{save} is not from the game that its run's log holds")
        return {"frames": last.frame, "battles_lost": len(notes.memory.history.losses)}

    def measures(self, run: StoredRun, before: Mapping[str, Any]) -> dict[str, float]:
        game = GoldGame.read(run)
        return {
            "battles_lost": game.battles_lost - before["battles_lost"],
            "game_hours": (game.frames - before["frames"]) / FRAMES_AN_HOUR,
        }

    def setting(self, run: StoredRun) -> dict[str, Any]:
        settings = run.details.read_as(GoldDetails).gold
        return {
            "walkthrough": settings.walkthrough or _BUILT_IN,
            "rules": settings.rules,
            "guidance": settings.guidance,
        }

    def goal(self, run: StoredRun) -> str:
        return run.details.read_as(GoldDetails).gold.until

    def _test_for(self, where: str) -> Callable[[SaveNotes], bool]:
        if where == "start":
            return lambda save: True
        if where in GOALS:
            return lambda save: save.has_reached(GoldSettings(where).milestone)
        if step := re.fullmatch("step=(.+)", where):
            return lambda save: save.memory.history.step == step[1]
        raise InputError(f"--from takes {', '.join(self.places)}; not {quote(where)}")


def _save_of(start: Start) -> Path:
    return start.run.path / SAVES / f"{start.after:06}.state"


def _notes(save: Path) -> SaveNotes:
    if not (notes := read_save(save)):
        raise BadRun(
            f"{save} has no readable {save.stem}.json beside it, with what the harness remembered; "
            "name a numbered save"
        )
    return notes
