"""The runs in a folder, as they come and go, and a card for each."""

import json
import os
import time
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from tallgrass._stored import DECISIONS, RUN, SUMMARY, BadRun, StoredRun
from tallgrass_harness.tail import last_lines
from tallgrass_harness.viewer import reading
from tallgrass_harness.viewer.reel import DAMAGE, Reel

# A run with no summary and no new line for this long was killed, or waits for its scorer.
_SILENT_SECONDS = 120
_REELS = 8


class Shelf:
    def __init__(self, folder: Path, batch_id: str = "") -> None:
        """With a batch's id, the folder's other runs are left out."""
        self._folder, self._batch_id = folder, batch_id
        self._paths: dict[str, Path] = {}
        self._runs: dict[Path, tuple[object, StoredRun]] = {}
        self._reel = lru_cache(maxsize=_REELS)(Reel)

    def overview(self, most: int) -> dict[str, Any]:
        """Those that are being played come first."""
        self._look()
        statuses = {key: self._status(path) for key, path in self._paths.items()}
        keys = sorted(statuses, key=lambda key: statuses[key] != "playing")
        return {
            "title": self._batch_id or self._folder.resolve().name,
            "counts": Counter(statuses.values()),
            "cards": [self._card(key, statuses[key]) for key in keys[:most]],
        }

    def run(self, key: str) -> StoredRun:
        if key not in self._paths:
            self._look()
        if key not in self._paths:
            raise BadRun(f"there is no run {key!r} in this folder")
        return self._read(self._paths[key])

    def reel(self, key: str) -> Reel:
        return self._reel(self.run(key).path)

    def _look(self) -> None:
        paths = {}
        for folder, below, files in os.walk(self._folder):
            below.sort()
            if RUN in files:
                below.clear()
                if self._belongs(path := Path(folder)):
                    is_top = path == self._folder
                    key = path.resolve().name if is_top else path.relative_to(self._folder)
                    paths[str(key)] = path
        self._paths = paths

    def _belongs(self, path: Path) -> bool:
        with suppress(BadRun, OSError, *DAMAGE):
            return self._batch_id in ("", self._read(path).setups[-1]["settings"]["batch_id"])
        return not self._batch_id

    def _read(self, path: Path) -> StoredRun:
        stamp = [file.exists() and file.stat().st_mtime_ns for file in (path / RUN, path / SUMMARY)]
        if self._runs.get(path, (None,))[0] != stamp:
            self._runs[path] = stamp, StoredRun.read(path)
        return self._runs[path][1]

    def _status(self, path: Path) -> str:
        try:
            return status(self._read(path))
        except (BadRun, OSError):
            return "damaged"

    def _card(self, key: str, status: str) -> dict[str, Any]:
        card = {"key": key, "status": status}
        try:
            run = self.run(key)
            with run.checked():
                return card | heading(run) | _latest(run)
        except (BadRun, OSError) as error:
            return card | {"title": key, "doing": str(error)}


def status(run: StoredRun) -> str:
    if run.summary:
        return run.outcome
    quiet = time.time() - (run.path / DECISIONS).stat().st_mtime
    return "playing" if quiet < _SILENT_SECONDS else "silent"


def heading(run: StoredRun) -> dict[str, str]:
    details, setup = run.details, run.setups[-1]
    models = [setup["settings"].get("model"), *(model["name"] for model in setup["models"])]
    player = next(filter(None, models), setup["scorer"])
    against = f" against {details['opponent']}" if details.get("opponent") else ""
    title = f"{str(details['game']).capitalize()}, seed {details['seed']}"
    if part := details.get("experiment"):
        title += f", {part['variant'].upper()}"
    return {"game": details["game"], "title": title, "player": f"{player}{against}"}


def _latest(run: StoredRun) -> dict[str, Any]:
    lines = map(json.loads, last_lines(run.path / DECISIONS))
    if (line := next(lines, None)) is None:
        return {"decisions": 0, "doing": "No decision yet"}
    state = line["request"]["state"]
    latest = {"decisions": line["n"], "doing": f"{reading.place(state)}: {line['taken']}"}
    if run.summary:
        latest["doing"] = run.summary.get("reason") or run.summary.get("status", "")
    if run.details["game"] != "gold":
        return latest | {"sides": reading.sides(state)}
    # A battle's state does not count the badges.
    states = chain([run.summary or {}, state], (line["request"]["state"] for line in lines))
    return latest | {"badges": next((one["badges"] for one in states if "badges" in one), 0)}
