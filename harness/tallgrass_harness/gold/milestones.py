"""The firsts of a game, for its summary."""

from collections.abc import Iterable
from typing import Any

from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.observation import Observation


class Milestones:
    def __init__(self, reached: Iterable[dict[str, Any]] = ()) -> None:
        self._by_name = {milestone["name"]: milestone for milestone in reached}

    @property
    def reached(self) -> list[dict[str, Any]]:
        return list(self._by_name.values())

    def check(self, seen: Observation, decision: int, frame: int) -> None:
        names = ["starter"] if seen.party else []
        names += [f"badge {count}" for count in range(1, seen.badges + 1)]
        names += ["champion"] if seen.wait is Wait.CREDITS else []
        for name in names:
            self._by_name.setdefault(name, {"name": name, "n": decision, "frame": frame})
