"""The play loop. It serves every game, and owns logging, limits and saving."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event
from typing import Any

from tallgrass import Scorer, TallgrassError
from tallgrass._install import version
from tallgrass._system_one import answers_to_json, request_to_json
from tallgrass_harness.game import ACTION, Decision, Game, Outcome
from tallgrass_harness.run_folder import DECISIONS, RunFolder
from tallgrass_harness.tally import Tally

Line = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    model: str = ""
    battle_model: str = ""
    max_decisions: int | None = None

    def model_for(self, kind: str) -> str:
        return (kind == "battle" and self.battle_model) or self.model


class Run:
    """One game, from its first decision to its summary."""

    def __init__(
        self,
        game: Game[Any],
        scorer: Scorer,
        settings: Settings,
        *,
        name: str,
        seed: int,
        scorer_name: str,
        out: Path,
    ) -> None:
        self._game, self._scorer, self._settings = game, scorer, settings
        self._name, self._seed = name, seed
        self._tally = Tally()
        self.summary: dict[str, Any] = {}
        info, identity = scorer.info(), game.identity()
        versions = {"tallgrass": version(), "scorer": info.version, **identity.get("versions", {})}
        details = {
            "settings": asdict(settings),
            "scorer": scorer_name,
            "models": [asdict(model) for model in info.models],
            **identity,
            "versions": versions,
        }
        self.folder = RunFolder(out, name, seed, details)

    def play(self, stop: Event, report: Callable[[Line, str], None]) -> None:
        """Play to the end. The summary is written however the run ends."""
        started = time.perf_counter()
        outcome = Outcome("interrupted", "the harness failed")
        try:
            outcome = self._decide_all(stop, report)
        except TallgrassError as error:
            outcome = Outcome("interrupted", str(error))
            raise
        finally:
            self.summary = self._finish(outcome, time.perf_counter() - started)

    def _decide_all(self, stop: Event, report: Callable[[Line, str], None]) -> Outcome:
        while not isinstance(decision := self._game.next(), Outcome):
            if self._tally.decisions == self._settings.max_decisions:
                return Outcome("limit")
            if stop.is_set():
                return Outcome("interrupted", "stopped by the user")
            where = self._game.status()
            report(self._decide(decision), where)
        return decision

    def _decide(self, decision: Decision[Any]) -> Line:
        request = decision.request(self._settings.model_for(decision.kind), self.folder.run_id)
        asked = time.perf_counter()
        reply = self._scorer.score(request)
        latency_ms = round((time.perf_counter() - asked) * 1000, 3)
        taken = reply.choices[ACTION].choice
        effect = self._game.act(next(o for o in decision.options if o.label == taken))
        number = self._tally.decisions + 1
        line = {
            "n": number,
            "kind": decision.kind,
            "request": request_to_json(request),
            "model": reply.model,
            "answers": answers_to_json(reply),
            "taken": taken,
            "rule": None,
            "usage": asdict(reply.usage),
            "latency_ms": latency_ms,
            "result": effect.result,
            **effect.checks,
        }
        # The decision's line goes last: where it stands, so does all that belongs to it.
        for name, record in effect.logs.items():
            self.folder.append(name, {"n": number, **record})
        self.folder.append(DECISIONS, line)
        self._tally.add(decision.kind, reply.usage, latency_ms)
        return line

    def _finish(self, outcome: Outcome, seconds: float) -> dict[str, Any]:
        for name, content in self._game.saves().items():
            self.folder.write(f"saves/{name}", content)
        fields = {
            "game": self._name,
            "seed": self._seed,
            "outcome": outcome.name,
            "reason": outcome.reason,
            **self._tally.to_json(),
            # No rule sets the scorer's first choice aside, and no scorer reports a price.
            "rule_decisions": 0,
            "cost_usd": None,
            "wall_seconds": round(seconds, 3),
            "status": self._game.status(),
            **self._game.progress(),
        }
        return self.folder.write_json("summary.json", fields)
