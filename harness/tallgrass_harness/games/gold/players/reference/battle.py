"""What to do in a battle, from rough damage: an opponent is taken to have average stats."""

from math import ceil

from tallgrass_harness.games.gold.players.reference.knowledge import BALLS, CURES, POTIONS, effect
from tallgrass_harness.games.gold.players.reference.medicine import first_aid
from tallgrass_harness.games.gold.players.reference.parsing import (
    FIT_TO_TRAIN,
    Foe,
    Member,
    Move,
    ParsedRequest,
    Wishes,
)

_RUN = "Run away"
# How many times better another must do, to be worth the turn of a switch.
_WORTH_A_SWITCH = 2.5
# An attack with a tenth less damage then comes less than half as near.
_FADING = 8
_HELPLESS = ("asleep", "frozen")


def damage(member: Member, move: Move, foe: Foe) -> float:
    """A move's damage, as a share of the opponent's whole HP."""
    defence, hp = 1.4 * foe.level + 6, 2.4 * foe.level + 10
    burned = 0.6 if member.status == "burned" else 1
    hit = (0.4 * member.level + 2) * member.force(move) * burned / defence / 50 + 2
    return 0.92 * hit * effect(move.type, foe.types) / hp if move.power else 0


def threat(member: Member, foe: Foe) -> float:
    """The HP that a member is likely to lose in a turn."""
    own = max((1.5 * effect(kind, member.types) for kind in foe.types), default=1.5)
    power = min(80, 30 + 1.3 * foe.level) * max(own, 0.9)
    return (0.4 * foe.level + 2) * power * (1.5 * foe.level + 6) / (1.7 * member.level + 6) / 50 + 2


def prospect(member: Member, foe: Foe) -> float:
    """The turns that a member would last, divided by those that it needs to win."""
    best = max((damage(member, move, foe) for move in member.moves if move.pp), default=0)
    if not (best and member.hp):
        return member.hp / 10**6
    lost_turns = 3 if member.status in _HELPLESS else 0
    return member.hp / threat(member, foe) / (ceil(foe.health / best) + lost_turns)


def by_prospect(parsed: ParsedRequest, foe: Foe, form: str) -> list[tuple[str, float]]:
    """The options of that form, each with its member's prospect, the best first."""
    labelled = ((parsed.label_for(member, form), member) for member in parsed.party if member.hp)
    rated = [(label, prospect(member, foe)) for label, member in labelled if label]
    return sorted(rated, key=lambda pair: -pair[1])


def turn(parsed: ParsedRequest) -> Wishes:
    ours, foe = parsed.ours, parsed.foe
    if not (ours and foe):
        return
    if "wild" in parsed.state["battle"]:
        balls = [label for ball in BALLS if (label := f"Throw {ball}") in parsed.options]
        if balls and foe.name in parsed.advice.get("weaken and catch", []):
            yield f"Throw {BALLS[0]}"
            yield from (_remedy(parsed, ours, foe), _weakening(parsed, ours, foe), *balls)
        if not _is_worth_fighting(parsed, ours, foe):
            yield _RUN
    if ours not in parsed.fighters and "trainer" in parsed.state["battle"]:
        # It cannot win, but it can buy a turn for those who can.
        yield from first_aid(parsed)
    own = prospect(ours, foe)
    if own < 1.2 and not parsed.last_done.startswith("Switch to"):
        enough = max(own * _WORTH_A_SWITCH, 0.8 * (own > 0.01))
        others = by_prospect(parsed, foe, "Switch to {}")
        yield from (label for label, other in others if other > enough)
    yield _remedy(parsed, ours, foe)
    yield from _attacks(parsed, ours, foe)
    yield from ("Struggle", _RUN)


def _usable(parsed: ParsedRequest, ours: Member) -> list[Move]:
    return [move for move in ours.moves if f"Use {move.name}" in parsed.options]


def _attacks(parsed: ParsedRequest, ours: Member, foe: Foe) -> dict[str, float]:
    """Each move's option and its worth, the best first."""

    def merit(move: Move) -> tuple[float, int]:
        """Any that surely ends it is as good as another, so spare the rare ones."""
        failed = "did not affect" in parsed.options[f"Use {move.name}"]
        return min(damage(ours, move, foe) * (not failed), 2.5 * foe.health), move.pp

    ranked = sorted(_usable(parsed, ours), key=merit, reverse=True)
    return {f"Use {move.name}": merit(move)[0] for move in ranked}


def near_equals(parsed: ParsedRequest, chosen: str) -> dict[str, float]:
    """If the best attack is chosen, how near each of the others comes to it, from 0 to 1."""
    attacks = _attacks(parsed, parsed.ours, parsed.foe) if parsed.ours and parsed.foe else {}
    if chosen != next(iter(attacks), None) or not (best := attacks.pop(chosen)):
        return {}
    return {label: (worth / best) ** _FADING for label, worth in attacks.items()}


def _weakening(parsed: ParsedRequest, ours: Member, foe: Foe) -> str | None:
    """The strongest move that would leave the opponent standing even on a critical hit."""
    safe = [m for m in _usable(parsed, ours) if 0 < 2.4 * damage(ours, m, foe) < foe.health]
    best = max(safe, key=lambda move: damage(ours, move, foe), default=None)
    return f"Use {best.name}" if best else None


def _remedy(parsed: ParsedRequest, ours: Member, foe: Foe) -> str | None:
    if ours not in parsed.fighters:
        return None
    danger = threat(ours, foe)
    if ours.health < 0.4 and ours.hp < 2 * danger:
        missing = ours.max_hp - ours.hp
        useful = [name for name, hp in POTIONS.items() if min(hp, missing) > 1.3 * danger]
        return parsed.offered(*(f"Use the item {name}" for name in useful))
    if ours.status in _HELPLESS and "trainer" in parsed.state["battle"]:
        return parsed.offered(*(f"Use the item {name}" for name in CURES))
    return None


def _is_worth_fighting(parsed: ParsedRequest, ours: Member, foe: Foe) -> bool:
    if foe.name in parsed.advice.get("defeat", []):
        return True
    if parsed.trainees:
        is_fit = any(member.health >= FIT_TO_TRAIN for member in parsed.fighters)
        return is_fit or max(prospect(member, foe) for member in parsed.party) > 1.2
    is_fresh = ours.health > 0.7 and ours.stamina > 0.6
    return (
        is_fresh
        and ours in parsed.fighters
        and prospect(ours, foe) > 4
        and 2 * foe.level > ours.level
    )
