"""The firsts of a game, for its summary."""

from typing import Any

from tallgrass_harness.gold.observation import Observation


class Milestones:
    def __init__(self) -> None:
        self._by_name: dict[str, dict[str, Any]] = {}

    @property
    def reached(self) -> list[dict[str, Any]]:
        return list(self._by_name.values())

    def check(self, seen: Observation, decision: int, frame: int) -> None:
        names = ["starter"] if seen.party else []
        names += [f"badge {count}" for count in range(1, seen.badges + 1)]
        for name in names:
            self._by_name.setdefault(name, {"name": name, "n": decision, "frame": frame})
