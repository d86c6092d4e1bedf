"""The scene, from which each kind of decision is made."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tallgrass_harness.games.gold.advice.current import Advice
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.observation import Observation
from tallgrass_harness.games.gold.situations.destinations import Ways
from tallgrass_harness.games.gold.world.sites.reach import Site


@dataclass(frozen=True)
class Scene:
    """What the player sees, where they are, the advice that is due, and the history."""

    seen: Observation
    place: str
    advice: Advice | None
    history: History
    # Only while the player stands free on a map.
    sites: Sequence[Site] = ()
    ways: Ways = field(default_factory=Ways)

    @property
    def wants_caught(self) -> bool:
        """Whether the opponent is one that the step says to catch."""
        battle, wanted = self.seen.battle, self.advice.step.catch if self.advice else ()
        return bool(battle and battle.wild and battle.opponent.name in wanted)

    def situation(self, *marks: object) -> str:
        """What is the same whenever a decision recurs: its step, its place and these."""
        return " | ".join(map(str, (self.history.step, self.place, *marks)))
