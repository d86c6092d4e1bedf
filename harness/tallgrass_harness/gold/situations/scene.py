"""All that a decision is made from."""

from dataclasses import dataclass
from typing import Any

from tallgrass_harness.gold.guide import Page
from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.observation import Observation
from tallgrass_harness.gold.situations import facts, party


@dataclass(frozen=True)
class Scene:
    seen: Observation
    place: str
    page: Page | None
    history: History

    def facts(self, said: int = facts.SPEECH) -> dict[str, Any]:
        """Outside battle. What changes least comes first."""
        heading = self.history.heading
        return {
            **facts.opening(self.seen, self.page, self.history),
            "time": self.seen.time,
            **facts.belongings(self.seen),
            **({"heading for": heading} if heading else {}),
            "place": self.place,
            **party.wear(self.seen.party),
            "recent": facts.recent(self.history, 2, said),
        }
