"""The walkthrough's advice in words. Each kind of decision gets only what bears on it."""

from collections.abc import Collection
from typing import Any

from tallgrass_harness.games.gold.advice.current import Advice, worth
from tallgrass_harness.games.gold.observation import Observation
from tallgrass_harness.games.gold.situations import party
from tallgrass_harness.games.gold.situations.scene import Scene

PRIORITIES = (
    "1. Heal at a nurse if a high-level Pokémon of yours is poisoned, out of good PP, or under "
    "half its HP (4/5 just before a hard battle). 2. Any advice on the PC, the lead or training. "
    "3. The walkthrough."
)
_DEFEAT = "Defeat "
_OFFERED_FIRST = "do the first of these that is offered"


def step(scene: Scene, offered: Collection[str], *, is_yes_or_no: bool = False) -> dict[str, Any]:
    """The step outside battle. Its options are named only where one of them can be taken."""
    if (advice := scene.advice) is None:
        return {}
    labels, refused = advice.labels_at(scene.place), [*advice.chapter.refuse, *advice.step.refuse]
    # A question that follows from one of them is part of it, whatever it offers.
    is_under_way = not scene.seen.field and scene.history.last_option in labels
    can_be_taken = is_under_way or not set(labels).isdisjoint(offered)
    keys = {
        "place": advice.step.place,
        _OFFERED_FIRST: [entry for entry in advice.step.do if not entry.startswith(_DEFEAT)]
        if labels and can_be_taken
        else [],
        "say YES unless the question mentions": refused if is_yes_or_no else [],
    }
    return _stated(advice, advice.step.note, keys)


def step_in_battle(scene: Scene, *, is_wild: bool) -> dict[str, Any]:
    """The step in a battle. Its note is about its own place, and would mislead in another."""
    if (advice := scene.advice) is None:
        return {}
    defeat = [label.removeprefix(_DEFEAT) for label in advice.step.do if label.startswith(_DEFEAT)]
    catch = list(advice.step.catch)
    is_there = advice.step.place in ("", scene.place)
    keys: dict[str, Any] = {}
    if is_wild:
        keys = {"weaken and catch": catch, "defeat": defeat}
        if not advice.trainees:
            others = "other wild Pokémon" if catch or defeat else "wild Pokémon"
            keys[others] = "not needed: run, or defeat them if that is easy"
    return _stated(advice, advice.step.note if is_there else "", keys)


def _stated(advice: Advice, note: str, keys: dict[str, Any]) -> dict[str, Any]:
    stated = {"chapter": advice.chapter.title, "goal": advice.step.goal, "note": note}
    stated |= {} if advice.is_prose else keys
    return {"walkthrough": {name: words for name, words in stated.items() if words}}


def training(scene: Scene) -> dict[str, Any]:
    """Who should train, where and how far; or, before a hard battle, that it is enough."""
    advice, members, memory = scene.advice, scene.seen.party, scene.history.training
    if not (advice and advice.trainees):
        is_hard = advice and advice.step.level and scene.seen.field
        return {"training": "no more is advised now; this goal is a hard battle"} if is_hard else {}
    names = party.names(members)
    # In words, since the model is weak at arithmetic.
    until = [
        f"{names[slot]} is level {level}, {party.levels(level - members[slot].level)} more"
        for slot, level in advice.trainees
    ]
    why = ", since you lost a battle" if memory.losses else ""
    words = f"defeat wild Pokémon in {memory.ground} before going on{why}"
    return {"training": {"advised, not required": words, "until": until}}


def lead(scene: Scene) -> dict[str, str]:
    members = scene.seen.party
    if not scene.advice or (slot := scene.advice.new_leader(members)) is None:
        return {}
    return {"lead": f"put {party.names(members)[slot]} first, since the first starts each battle"}


def storage(seen: Observation, advice: Advice | None) -> dict[str, list[str]]:
    """Those in the PC that the walkthrough keeps in the party, and who could make room."""
    if not (advice and (away := advice.in_storage(seen))):
        return {}
    kept = {id(pokemon) for pokemon in advice.kept(seen)}
    spare = min((p for p in seen.party if id(p) not in kept), key=worth, default=None)
    lines = [f"{p.name}, level {p.level}, is in it and belongs in the party" for p in away]
    if not seen.is_party_full:
        return {"the PC": lines}
    if spare is None:
        return {}
    level = "not hatched" if spare.is_egg else f"level {spare.level}"
    first = " once its mail is taken in the party menu" if spare.holds_mail else ""
    return {"the PC": [*lines, f"{spare.name}, {level}, can be left in it to make room{first}"]}
