"""All that a decision is made from."""

from dataclasses import dataclass
from typing import Any

from tallgrass_harness.gold.guide import Page
from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.observation import Observation
from tallgrass_harness.gold.situations import facts

PLAYING = "You are playing Pokémon Gold."


@dataclass(frozen=True)
class Scene:
    seen: Observation
    place: str
    page: Page | None
    history: History

    def facts(self) -> dict[str, Any]:
        """Outside battle. What changes least comes first."""
        return {
            **facts.walkthrough(self.page),
            "time": self.seen.time,
            **facts.belongings(self.seen),
            **facts.team(self.seen, self.page, self.history),
            "place": self.place,
            "recent": facts.recent(self.history),
        }
