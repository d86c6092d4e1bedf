"""The runs in a folder, as they come and go, and a card for each."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from tallgrass.protocol.address import split_names
from tallgrass.runs.reader import DECISIONS, RUN, SUMMARY, StoredRun, parse_object
from tallgrass.runs.records import BadRun, Line
from tallgrass_harness.plugins.panel import Scene
from tallgrass_harness.viewer.decision import own_numbers
from tallgrass_harness.viewer.log_index import LogIndex
from tallgrass_harness.viewer.panels import Panels
from tallgrass_harness.viewer.status import LIVE, RESUMING, status
from tallgrass_harness.viewer.tail import last_lines

_INDEXES_KEPT = 8


@dataclass(frozen=True)
class Heading:
    """What a run is, and who played it."""

    title: str
    player: str


class Catalog:
    """The runs in and below a folder, each under a key: its path from there."""

    def __init__(self, folder: Path, panels: Panels, batch_id: str = "") -> None:
        """With a batch's id, the folder's other runs are left out."""
        self._folder, self._panels, self._batch_id = folder, panels, batch_id
        self._paths: dict[str, Path] = {}
        self._runs: dict[Path, tuple[object, StoredRun]] = {}
        self._index = lru_cache(maxsize=_INDEXES_KEPT)(partial(LogIndex, panels=panels))

    def overview(self, most: int) -> dict[str, Any]:
        """The number of runs with each status, and so many cards. Those being played come first."""
        self._scan()
        statuses = {key: self._status(path) for key, path in self._paths.items()}
        keys = sorted(statuses, key=lambda key: statuses[key] not in LIVE)
        return {
            "title": self._batch_id or self._folder.resolve().name,
            "counts": Counter(statuses.values()),
            "cards": [self._card(key, statuses[key]) for key in keys[:most]],
        }

    def run(self, key: str) -> StoredRun:
        if key not in self._paths:
            self._scan()
        if key not in self._paths:
            raise BadRun(f"there is no run {key!r} in this folder")
        return self._read(self._paths[key])

    def index(self, key: str) -> LogIndex:
        return self._index(self.run(key).path)

    def _scan(self) -> None:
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
        with suppress(BadRun, OSError):
            return self._batch_id in ("", self._read(path).details.setups[-1].settings.batch_id)
        return not self._batch_id

    def _read(self, path: Path) -> StoredRun:
        stamp = [file.exists() and file.stat().st_mtime_ns for file in (path / RUN, path / SUMMARY)]
        if self._runs.get(path, (None,))[0] != stamp:
            self._runs[path] = stamp, self._panels.plugins.read_run(path)
        return self._runs[path][1]

    def _status(self, path: Path) -> str:
        try:
            return status(self._read(path))
        except (BadRun, OSError):
            return "damaged"

    def _card(self, key: str, state: str) -> dict[str, Any]:
        card = {"key": key, "status": state}
        try:
            run = self.run(key)
            return card | asdict(heading(run, self._panels)) | self._standing(run, state)
        except (BadRun, OSError) as error:
            return card | {"title": key, "doing": str(error)}

    def _standing(self, run: StoredRun, state: str) -> dict[str, Any]:
        panel, lines, summary = self._panels.of(run), _newest_lines(run), run.summary
        decisions, doing, scene = 0, "No decision yet", Scene()
        if line := next(lines, None):
            decisions, scene = line.n, panel.scene(line, lines)
            doing = ": ".join(filter(None, [panel.entry(line).place, line.taken]))
            scene = panel.final_scene(scene, line, summary) if summary else scene
        if summary and state != RESUMING:
            doing = summary.reason or summary.status or own_numbers(summary) or doing
        screen = panel.screen and panel.screen.size
        return {"decisions": decisions, "doing": doing, "scene": asdict(scene), "screen": screen}


def heading(run: StoredRun, panels: Panels) -> Heading:
    details, setup = run.details, run.details.setups[-1]
    models = [setup.settings.model, *(model.name for model in setup.models)]
    player = next(filter(None, models), ", ".join(split_names(setup.scorer)))
    if opponent := panels.of(run).opponent(details):
        player += f" against {opponent}"
    title = f"{panels.plugins.of(run).title}, seed {details.seed}"
    if details.experiment:
        title += f", {details.experiment.variant.upper()}"
    return Heading(title, player)


def _newest_lines(run: StoredRun) -> Iterator[Line]:
    source = f"a line near the end of {run.path / DECISIONS}"
    for raw in last_lines(run.path / DECISIONS):
        yield Line.parse(parse_object(raw, source), source)
