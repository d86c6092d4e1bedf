"""The facts switch: what each option would do to the opponent, and what that can do to us."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from tallgrass_harness.games.showdown.dex import Dex, Move
from tallgrass_harness.games.showdown.estimates.attacks import Attacks, Hit
from tallgrass_harness.games.showdown.estimates.damage import NONE, Damage
from tallgrass_harness.games.showdown.estimates.failures import FIRST_TURN_ONLY, is_known_to_fail
from tallgrass_harness.games.showdown.estimates.health import hazard_damage, healing, residual
from tallgrass_harness.games.showdown.estimates.speed import speed
from tallgrass_harness.games.showdown.observation import STATUSES, Mon, Observation
from tallgrass_harness.games.showdown.situation.words import condition

# Not what a Pokémon can do turn after turn.
_ONE_OFF = {"faints", "futuremove", "recharge", "charge"}
_THREATS_SHOWN = 3
# Boosts that the simulator makes in code, not in data.
_BOOSTS = {"bellydrum": {"atk": 12}, "curse": {"atk": 1, "def": 1, "spe": -1}}


class Estimates:
    """The estimates of one turn, in words."""

    def __init__(self, dex: Dex, attacks: Attacks, seen: Observation, foe: Mon) -> None:
        self._dex, self._seen, self._foe = dex, seen, foe
        self._ours = seen.yours.active if seen.yours.active and seen.yours.active.hp else None
        self._attacks, self._their_attacks = attacks, _attacks_of(foe)
        self._threats = self._against(self._ours, foe) if self._ours else []

    def facts(self, moves: Sequence[Move]) -> dict[str, Any]:
        """The estimates for the state. `moves` are those that can be used now."""
        ours, foe, seen = self._ours, self._foe, self._seen
        facts: dict[str, Any] = {}
        if ours:
            best = self._best(ours, foe, moves or ours.moves)
            quick = [hit for hit in self._threats[_THREATS_SHOWN:] if hit[0].priority > 0]
            shown = (*self._threats[:_THREATS_SHOWN], *quick)
            speeds = self._speeds(ours, foe)
            facts = {
                "speed": f"you are {self._order(ours, foe)} ({speeds[0]} to about {speeds[1]})",
                "its attacks on you": {self._named(move): _span(hit) for move, hit in shown},
                "each turn": self._drifts(ours),
                "its healing": self._healing(ours, best),
                "its boost": self._their_boost(ours, moves or ours.moves),
            }
        if seen.times_baited:
            facts["switches to one immune to your move"] = seen.times_baited
        return {name: fact for name, fact in facts.items() if fact}

    def of_move(self, user: Mon, move: Move) -> Iterator[str]:
        if is_known_to_fail(self._dex, move, user, self._foe, self._seen):
            yield "would fail"
        elif move.category == "status":
            yield from self._of_status_move(user, move)
        else:
            yield from self._of_attack(user, move)

    def of_switch(self, mon: Mon, *, under_fire: bool) -> Iterator[str]:
        """The estimates for a switch. `under_fire` is whether the opponent gets a move then."""
        if mon.hp < 1 or mon.status:
            yield condition(mon)
        if hazards := hazard_damage(self._dex, mon, self._seen.yours.conditions):
            yield f"hazards take {hazards:.0%}"
        if "Sticky Web" in self._seen.yours.conditions and mon.item != "heavydutyboots":
            mon = mon.boosted({"spe": -1}) if "Flying" not in mon.types else mon
        hits = self._against(mon, self._foe)
        if under_fire and self._threats:
            aimed = self._threats[0][0]
            hit = next((hit for move, hit in hits if move is aimed), NONE)
            yield f"takes {_span(hit)} from {aimed.name} on entry"
        yield self._exchange(mon, self._foe, mon.moves, hits)

    def _of_attack(self, user: Mon, move: Move) -> Iterator[str]:
        if (hit := self._dealt(move, user, self._foe)) is None:
            return
        yield f"deals {_span(hit)}"
        if hit.high:
            fewest, most = (math.ceil(self._foe.hp / share) for share in (hit.high, hit.low))
            yield f"KO in {fewest}" if fewest == most else f"KO in {fewest}-{most}"
        if hit.stopped_by:
            yield f"0% if it has {self._dex.ability(hit.stopped_by)[0]}"
        bench = [mon for mon in self._seen.theirs.bench if mon.hp]
        if immune := [mon.name for mon in bench if self._dealt(move, user, mon) == NONE]:
            yield f"immune on their bench: {', '.join(immune)}"

    def _of_status_move(self, user: Mon, move: Move) -> Iterator[str]:
        if share := healing(move, user, self._foe, self._seen.field):
            yield f"heals {min(share, 1 - user.hp):.0%}"
        if move.status:
            yield f"leaves it {STATUSES[move.status]}"
        if boosts := _BOOSTS.get(move.id) or move.boosts:
            after = user.boosted(boosts)
            hits = self._against(after, self._foe)
            changed = self._exchange(after, self._foe, user.moves, hits)
            yield "would fail" if after.boosts == user.boosts else f"after it: {changed}"

    def _exchange(self, ours: Mon, foe: Mon, moves: Sequence[Move], hits: Sequence[Hit]) -> str:
        best = self._best(ours, foe, moves)
        deals = f"deals {_span(best[1])} with {best[0].name}" if best else "deals 0%"
        takes = f"takes {_span(hits[0][1])} from {hits[0][0].name}" if hits else "takes 0%"
        return f"{deals}, {takes}, {self._order(ours, foe)}"

    def _healing(self, ours: Mon, best: Hit | None) -> str | None:
        foe, field = self._foe, self._seen.field
        heals = [(m, healing(m, foe, ours, field)) for m in (*foe.moves, *foe.unseen_moves)]
        move, share = next(((move, share) for move, share in heals if share), (None, 0))
        if move is None:
            return None
        # Rest heals it all, but once in three turns.
        net = (share / 3 if move.id == "rest" else share) + residual(self._dex, foe, field)
        hurt = (best[1].low + best[1].high) / 2 if best else 0
        verdict = "it heals faster than you hurt it" if net >= hurt else "you hurt it faster"
        return f"{net:.0%} a turn with {self._named(move)}: {verdict}"

    def _their_boost(self, ours: Mon, moves: Sequence[Move]) -> str | None:
        foe = self._foe
        for move in (*foe.moves, *foe.unseen_moves):
            if move.category == "status" and (boosts := _BOOSTS.get(move.id) or move.boosts):
                after = foe.boosted(boosts)
                exchange = self._exchange(ours, after, moves, self._against(ours, after))
                return f"after {self._named(move)}, yours {exchange}"
        return None

    def _drifts(self, ours: Mon) -> str:
        sides = (("yours", ours), ("opponent", self._foe))
        changes = ((name, residual(self._dex, mon, self._seen.field)) for name, mon in sides)
        return ", ".join(f"{name} {change:+.0%}" for name, change in changes if change)

    def _dealt(self, move: Move, user: Mon, target: Mon) -> Damage | None:
        seen = self._seen
        hits = self._attacks.each([move], user, target, seen.field, seen.theirs.conditions)
        return hits[0][1] if hits else None

    def _best(self, ours: Mon, foe: Mon, moves: Sequence[Move]) -> Hit | None:
        steady, seen = filter(_is_steady, moves), self._seen
        hits = self._attacks.each(steady, ours, foe, seen.field, seen.theirs.conditions)
        return hits[0] if hits and hits[0][1].high else None

    def _against(self, ours: Mon, foe: Mon) -> Sequence[Hit]:
        moves, seen = self._their_attacks, self._seen
        hits = self._attacks.each(moves, foe, ours, seen.field, seen.yours.conditions)
        return [hit for hit in hits if hit[1].high]

    def _speeds(self, ours: Mon, foe: Mon) -> tuple[int, int]:
        dex, seen = self._dex, self._seen
        return (
            speed(dex, ours, seen.yours.conditions, seen.field),
            speed(dex, foe, seen.theirs.conditions, seen.field),
        )

    def _order(self, ours: Mon, foe: Mon) -> str:
        mine, theirs = self._speeds(ours, foe)
        if mine == theirs:
            return "as fast"
        return "faster" if (mine > theirs) != ("Trick Room" in self._seen.field) else "slower"

    def _named(self, move: Move) -> str:
        seen = any(known.name == move.name for known in self._foe.moves)
        notes = [*([] if seen else ["not seen"]), *(["priority"] if move.priority > 0 else [])]
        return f"{move.name} ({', '.join(notes)})" if notes else move.name


def _attacks_of(foe: Mon) -> tuple[Move, ...]:
    moves = (move for move in (*foe.moves, *foe.unseen_moves) if move.category != "status")
    if "Dynamax" in foe.effects:
        return tuple(
            replace(move, id="", power=move.max_power, accuracy=100, priority=0, hits=(1,))
            for move in moves
        )
    return tuple(move for move in moves if foe.just_entered or move.id not in FIRST_TURN_ONLY)


@lru_cache(maxsize=2048)
def _is_steady(move: Move) -> bool:
    is_attack = move.category != "status"
    return is_attack and move.id not in FIRST_TURN_ONLY and _ONE_OFF.isdisjoint(move.tags)


def _span(hit: Damage) -> str:
    """A range of damage in words. Any damage at all shows as 1% or more.

    >>> _span(Damage(0.351, 0.418)), _span(Damage(0.001, 0.002)), _span(Damage(0, 0))
    ('35-42%', '1%', '0%')
    """
    low, high = hit.low and (round(hit.low * 100) or 1), hit.high and (round(hit.high * 100) or 1)
    return f"{low}%" if low == high else f"{low}-{high}%"
