"""What the page can ask for. These routes are the page's own, and no part of the public API."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from threading import Lock
from typing import Any

from tallgrass import InputError, TallgrassError
from tallgrass.runs.reader import StoredRun
from tallgrass.system.page_server import Route
from tallgrass_harness.plugins.panel import Screen
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.viewer.ask_again import Asker
from tallgrass_harness.viewer.catalog import Catalog, heading
from tallgrass_harness.viewer.decision import decision_view
from tallgrass_harness.viewer.log_index import CLOSE_CALL, OVERRIDE, LogIndex
from tallgrass_harness.viewer.panels import Panels
from tallgrass_harness.viewer.status import LIVE, status

Query = Mapping[str, str]


class Api:
    """The routes for one folder of runs: `reads` for GET, and `writes` for POST."""

    def __init__(
        self, folder: Path, plugins: Plugins, scorers: Sequence[str] = (), batch_id: str = ""
    ) -> None:
        self._panels, self._asker = Panels(plugins), Asker(scorers)
        self._catalog = Catalog(folder, self._panels, batch_id)
        # For the catalog and its indexes. A picture or an answer is slow, and is made without it.
        self._lock = Lock()
        self.reads: dict[str, Route] = {
            "runs": self._runs,
            "run": self._run,
            "decision": self._decision,
            "request": self._request,
            "search": self._search,
            "screen": self._picture,
            "thumbnail": self._thumbnail,
        }
        self.writes: dict[str, Route] = {"ask": self._ask}

    def warm_up(self) -> None:
        """Make a lone run's first picture while the page loads. The page tells of any fault."""
        with suppress(TallgrassError, OSError):
            with self._lock:
                [card] = self._catalog.overview(1)["cards"]
                index = self._catalog.index(card["key"])
            self._screen(index.run).picture(index.run, index.rows, index.row(1).start)

    def close(self) -> None:
        self._asker.close()
        self._panels.close()

    def _runs(self, query: Query) -> object:
        with self._lock:
            return self._catalog.overview(_number(query, "most"))

    def _run(self, query: Query) -> object:
        """A run's heading, and the rows that the page lacks: all, if its own no longer hold."""
        with self._lock:
            (index := self._catalog.index(query["run"])).refresh()
            run, panel, state = index.run, index.panel, status(index.run)
            edition = f"{index.edition} {index.summary_at(len(index.rows)) is None}"
            known = _number(query, "known") if query.get("edition") == edition else 0
            known = known if known <= len(index.rows) else 0
            log = {"edition": edition, "known": known, "problem": index.problem}
            log |= {"rows": _rows(index, known), "start": index.rows[0].start if index.rows else 0}
        return {
            **asdict(heading(run, self._panels)),
            **log,
            "status": state,
            "is_live": state in LIVE,
            "has_ended": run.summary is not None,
            "reason": run.summary.reason if run.summary and state not in LIVE else None,
            "marks": [asdict(mark) for mark in (*panel.marks, OVERRIDE, CLOSE_CALL)],
            "screen": panel.screen and panel.screen.size,
            "no_screen": _why_no_picture(panel.screen, run) if panel.screen else "",
            "scorers": self._asker.suggestions,
        }

    def _decision(self, query: Query) -> object:
        with self._lock:
            return asdict(decision_view(self._catalog.index(query["run"]), _number(query, "n")))

    def _request(self, query: Query) -> object:
        with self._lock:
            return self._catalog.index(query["run"]).line(_number(query, "n")).request_json

    def _search(self, query: Query) -> object:
        with self._lock:
            return self._catalog.index(query["run"]).search(query["text"])

    def _picture(self, query: Query) -> object:
        with self._lock:
            index = self._catalog.index(query["run"])
            # Refuses a run that has no decision yet.
            index.row(1)
            run, rows = index.run, index.rows
        return self._screen(run).picture(run, rows, _number(query, "frame"))

    def _thumbnail(self, query: Query) -> object:
        with self._lock:
            run = self._catalog.run(query["run"])
        return self._screen(run).thumbnail(run)

    def _ask(self, query: Query) -> object:
        with self._lock:
            index = self._catalog.index(query["run"])
            line = index.line(_number(query, "n"))
        scorer, model = query["scorer"].strip(), query["model"].strip()
        return self._asker.ask(line, index.run.details, scorer, model)

    def _screen(self, run: StoredRun) -> Screen[Any]:
        if screen := self._panels.of(run).screen:
            return screen
        raise InputError("this game has no screen")


def _rows(index: LogIndex, after: int) -> list[object]:
    """The rows after so many, as lists: a whole game has thousands."""
    rows = index.rows[after:]
    return [[r.entry.place, r.taken, r.share, r.end, index.marks(r), r.tags] for r in rows]


def _why_no_picture(screen: Screen[Any], run: StoredRun) -> str:
    try:
        screen.check(run)
    except TallgrassError as error:
        return str(error)
    return ""


def _number(query: Query, name: str) -> int:
    if not (query[name].isdecimal() and len(query[name]) < 20):
        raise InputError(f"{name} takes a whole number")
    return int(query[name])
