"""Facts that several situations state, in words. What changes least comes first."""

from typing import Any

from tallgrass_harness.games.gold.actions.action import Interrupted
from tallgrass_harness.games.gold.situations import guidance, party
from tallgrass_harness.games.gold.situations.scene import Scene

GAME = {"you are playing": "Pokémon Gold"}
# The end of a speech holds its point, and before a prompt also the question that is being asked.
SPEECH, QUESTION = 200, 400


def outside_battle(scene: Scene, advice: dict[str, Any], said: int = SPEECH) -> dict[str, Any]:
    """The party, this advice, what the player has, the place, and the last action."""
    seen = scene.seen
    items = (item for pocket in seen.bag.values() for item in pocket)
    return {
        **GAME,
        "priorities": guidance.PRIORITIES,
        "party": party.roster(seen.party, [seen.pupil] if seen.pupil else []),
        "time": seen.time,
        "badges": seen.badges,
        # Machines are left to the open bag, where each is an option.
        "bag": [f"{i.data.name} x{i.count}" if i.count > 1 else i.data.name for i in items],
        **({"the bag is full": True} if seen.is_bag_full else {}),
        **(advice or guidance.step(scene, ())),
        "money": seen.money,
        "place": scene.place,
        **party.wear(seen.party),
        **recent(scene, said),
    }


def recent(scene: Scene, characters: int = SPEECH) -> dict[str, list[dict[str, str]]]:
    """The last option taken, with what it answered, why it failed, and what was then said."""
    if not scene.history.recent:
        return {}
    event = scene.history.recent[-1]
    if len(said := event["text"]) > characters:
        said = "… " + said[-characters:].partition(" ")[2]
    fields = {"asked": event.get("asked"), "did": event["did"], "failed": event["failed"]}
    if event["failed"] == str(Interrupted()):
        # That is no failure, and in the battle that came of it no matter.
        again = {"did": event["did"], "but": "this came first; it can be chosen again"}
        fields = {} if scene.seen.field is None else {**again}
    return {"recent": [{name: text for name, text in (fields | {"text": said}).items() if text}]}
