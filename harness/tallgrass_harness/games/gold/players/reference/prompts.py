"""How to answer the game's questions."""

import re
from collections.abc import Sequence

from tallgrass_harness.games.gold.players.reference.battle import by_prospect, prospect
from tallgrass_harness.games.gold.players.reference.knowledge import all_types, effect
from tallgrass_harness.games.gold.players.reference.medicine import most_in_need
from tallgrass_harness.games.gold.players.reference.parsing import (
    DO,
    Member,
    Move,
    ParsedRequest,
    Wishes,
    read_move,
)

_BACK = "Go back"
_QUESTION_CHARACTERS = 120


def answer(parsed: ParsedRequest) -> Wishes:
    asked, foe, ours = parsed.state.get("the game asks", ""), parsed.foe, parsed.ours
    if forgets := re.fullmatch("which move (.+) forgets", asked):
        yield from _forget(parsed, forgets[1])
    elif asked == "who fights next" and foe:
        yield from (label for label, _ in by_prospect(parsed, foe, "{}"))
    elif asked.startswith("whether to change") and foe and ours:
        own = prospect(ours, foe)
        better = any(prospect(m, foe) > 1.5 * own for m in parsed.party if m != ours)
        yield "YES" if better and own < 3 else "NO"
    elif asked == "who gets the item":
        if (item := parsed.last_done.removeprefix("Use the item ")) != _BACK:
            members = (ours if ours in parsed.fighters else None, most_in_need(parsed, item))
            yield from (parsed.label_for(member) for member in members if member)
    elif asked == "which move gets the item":
        yield from (label for label in parsed.options if label != _BACK)
    elif asked == "who learns the move":
        yield from parsed.advised()
        if parsed.last_done in parsed.advice.get(DO, []):
            yield from (parsed.label_for(m) for m in sorted(parsed.party, key=lambda m: -m.level))
    elif asked == "how many":
        yield from parsed.advised()
        if parsed.last_done in parsed.advice.get(DO, []) or parsed.last_done.startswith("Toss"):
            yield from (label for label in reversed([*parsed.options]) if label != _BACK)
    elif "YES" in parsed.options:
        last_words = parsed.state["recent"][-1].get("text", "")[-_QUESTION_CHARACTERS:]
        said = " ".join([last_words, *parsed.state.get("screen", [])]).lower()
        refused = parsed.advice.get("say YES unless the question mentions", [])
        yield "NO" if any(topic.lower() in said for topic in refused) else "YES"
    else:
        yield from parsed.advised()
    yield from ("Let it evolve", _BACK, "Press B", "Press A", "Press START")


def _forget(parsed: ParsedRequest, name: str) -> list[str]:
    new = read_move(parsed.state["new move"])
    known = {label.removeprefix("Forget ") for label in parsed.options}
    pupils = (m for m in parsed.party if m.name == name)
    pupil = max(pupils, key=lambda m: sum(move.name in known for move in m.moves), default=None)
    if not (new and pupil):
        return []
    outcomes = {
        f"Forget {old.name}": [new, *(move for move in pupil.moves if move is not old)]
        for old in pupil.moves
        if f"Forget {old.name}" in parsed.options
    }
    if not outcomes or f"Teach {new.name}" not in parsed.advice.get(DO, []):
        outcomes[f"Do not learn {new.name}"] = list(pupil.moves)
    return sorted(outcomes, key=lambda label: -_worth(pupil, outcomes[label]))


def _worth(member: Member, moves: Sequence[Move]) -> float:
    """The best damage against each type, and a little for PP to fall back on."""
    reach = sum(max(member.force(m) * effect(m.type, (t,)) for m in moves) for t in all_types())
    return reach + sum(member.force(move) * min(move.most_pp, 20) / 20 for move in moves)
