"""The reference player's rules for Showdown: take the option that makes the knockout cheapest."""

import math
import re
from collections.abc import Mapping

from tallgrass import Choice, Request
from tallgrass_harness.players.reference import duel
from tallgrass_harness.players.reference.duel import Fighter
from tallgrass_harness.players.reference.reading import Attack, Battle, number, span

# Our damage and theirs, as multiples of the stated ones. Theirs may hold an unseen item.
_LUCK = ((0.94, 1.3), (1.06, 1.0), (0.97, 0.95), (1.02, 1.15))
# In percent of one Pokémon's HP, as all costs are.
_SWITCH = 8
_KEPT_PLAN = 1
_HAZARD_PER_FOE = 7
_ONCE_ONLY = 12
_FUTILE = 500
_SOFTNESS = 5


def weigh(request: Request) -> dict[str, dict[str, float]]:
    """By question and option, for the questions that these rules answer."""
    state, action = request.state, request.questions.get("action")
    is_showdown = isinstance(state, dict) and "Showdown" in str(state.get("battle"))
    if not (is_showdown and isinstance(state, dict) and isinstance(action, Choice)):
        return {}
    options = {label: str(text or "") for label, text in action.options.items()}
    try:
        costs, plans = _Rules(Battle(state), options).costs()
    except (AttributeError, TypeError):
        # Written by hand, and not in the shape that the harness gives.
        return {}
    by_plan = {plan: min(costs[x] for x in costs if plans[x] == plan) for plan in plans.values()}
    weights = {}
    for name, question in request.questions.items():
        if isinstance(question, Choice) and question.options.keys() == costs.keys():
            weights[name] = _softened(costs)
        elif isinstance(question, Choice) and name == "plan":
            weights[name] = _softened(
                {plan: by_plan.get(plan, _FUTILE) for plan in question.options}
            )
    return weights


def _softened(costs: Mapping[str, float]) -> dict[str, float]:
    least = min(costs.values())
    # Equal costs are told apart by name, so that the options' order makes no difference.
    ranks = {label: rank for rank, label in enumerate(sorted(costs))}
    return {x: math.exp((least - cost) / _SOFTNESS - ranks[x] / 1e6) for x, cost in costs.items()}


class _Rules:
    def __init__(self, battle: Battle, options: Mapping[str, str]) -> None:
        self._battle, self._options = battle, options
        self._bench, self._entry, self._attacks = {}, {}, {}
        self._moves: dict[str, str] = {}
        for label, text in options.items():
            if found := re.fullmatch(r"(?:Switch to|Lead with|Revive) (.*?)(?: #\d+)?", label):
                self._bench[label], self._entry[label] = battle.bench_member(found[1], text)
            elif found := re.fullmatch(r"(?:Use Z-Power on|.*then use|Use) (.*)", label):
                self._moves[label] = found[1]
                if attack := battle.attack(found[1], text):
                    self._attacks[label] = attack
        steady = (a for x, a in self._attacks.items() if x.startswith("Use") and _is_steady(a))
        self._active = battle.active(max((a.damage * a.accuracy for a in steady), default=0))
        healing = battle.outlook.get("its healing", "")
        self._foe_heals = 0 if "not seen" in healing else span("{} a turn", healing) or 0

    def costs(self) -> tuple[dict[str, float], dict[str, str]]:
        """Each option's cost, and the plan that it belongs to."""
        costs, plans = {}, {}
        for label, text in self._options.items():
            if label in self._bench:
                costs[label], plans[label] = self._switch(label, self._battle.foe_hp), "regroup"
            elif label in self._attacks:
                costs[label], plans[label] = self._attack(self._attacks[label], text), "attack"
            else:
                costs[label], plans[label] = self._status_move(self._moves.get(label, ""), text)
            if label.startswith("Mega"):
                costs[label] -= _ONCE_ONLY
            elif label.startswith(("Dynamax", "Terastallize", "Use Z-Power")):
                costs[label] += _ONCE_ONLY * (len(self._bench) > 1)
            if self._battle.state.get("your plan", "").startswith(plans[label]):
                costs[label] -= _KEPT_PLAN
        return costs, plans

    def _switch(self, label: str, foe_hp: float, *, free: bool = False) -> float:
        fighter, is_turn = self._bench[label], bool(self._moves)
        others = [other for name, other in self._bench.items() if name != label]
        if is_turn:
            others.append(self._active._replace(momentum=0))
        hazards = span("hazards take {}", self._options[label]) or 0
        entry = self._entry[label] if is_turn and not free else 0
        total = sum(
            self._cost(
                fighter._replace(hp=fighter.hp - entry * luck[1]), fighter.hp, foe_hp, luck, others
            )
            for luck in _LUCK
        )
        # Where nothing else tells them apart, the healthiest.
        return total / len(_LUCK) + hazards + _SWITCH * is_turn - fighter.hp / 1000

    def _attack(self, attack: Attack, described: str) -> float:
        battle, active = self._battle, self._active
        if not attack.damage:
            return _FUTILE
        first = attack.priority > 0 or (active.first and attack.priority == 0)
        landed = self._turn(active, attack.damage, first, attack.text)
        if "switches out after" in attack.text and self._bench and attack.damage < battle.foe_hp:
            left = battle.foe_hp - attack.damage
            taken = 0 if first else active.takes + duel.LIFE * 9 * (active.takes >= active.hp)
            after = min(self._switch(label, left, free=not first) for label in self._bench)
            landed = taken + after - _SWITCH
        total = attack.accuracy * landed
        if attack.accuracy < 1:
            total += (1 - attack.accuracy) * self._turn(active, 0, first, "")
        if "immune on their bench" in described:
            baited = battle.outlook.get("switches to one immune to your move", 0)
            total += min(baited * 12, 30) + 1
        # Where two moves cost the same, the harder hit.
        return (
            total
            + 60 * (not _is_steady(attack)) * (attack.damage < battle.foe_hp)
            - min(attack.damage, 1.2 * battle.foe_hp) * attack.accuracy / 20
        )

    def _status_move(self, name: str, described: str) -> tuple[float, str]:
        battle, active = self._battle, self._active
        text = battle.ours.get("moves", {}).get(name, "")
        accuracy = number("accuracy {}%", text, 100) / 100
        wasted = self._turn(active, 0, active.first, "")
        if "would fail" in described or battle.has_just_failed(name):
            return _FUTILE, "outlast"
        if name == "Sleep Talk" and "asleep" in battle.now:
            return -_FUTILE, "attack"
        if after := self._boosted(described, text):
            return self._turn(after, 0, active.first, "", hit=active.takes) + 2, "boost"
        heals = span("heals {}", described)
        if heals is None and not battle.outlook and "Heals the user" in text:
            heals = min(50, 100 - active.hp)
        if heals and name not in ("Rest", "Wish"):
            return self._turn(active, 0, active.first, "", heals=heals) + 5, "outlast"
        if name in ("Stealth Rock", "Spikes", "Sticky Web", "Toxic Spikes"):
            is_up = name in battle.state.get("on their side", "")
            worth = (
                _HAZARD_PER_FOE * (battle.foes_left - 1) * (1 if name == "Stealth Rock" else 0.6)
            )
            return wasted + 2 - worth * (not is_up), "outlast"
        if worn := self._worn(described):
            worked = self._turn(
                worn, 0, active.first, "", hit=None if active.first else active.takes
            )
            return accuracy * worked + (1 - accuracy) * wasted + 2, "outlast"
        return wasted + 15, "outlast"

    def _boosted(self, described: str, text: str) -> Fighter | None:
        active = self._active
        after = self._battle.exchange(active.hp, described)
        found = re.search(r"Raises the user's (?:Attack|Sp\. Atk)[^.]* by (\d)", text)
        if after is None and found and not self._battle.outlook:
            after = active._replace(
                deals=active.deals * (1 + int(found[1]) / 2 / (1 + active.momentum))
            )
        if after is None or not active.deals:
            return None
        if "loses 50% max HP" in text:
            after = after._replace(hp=after.hp - 50)
        gain = min(1, after.deals / active.deals - 1) + (after.first > active.first) / 3
        return after._replace(momentum=min(1.5, active.momentum + max(0, gain)))

    def _worn(self, described: str) -> Fighter | None:
        """Our fighter, once the foe has the status that the move gives."""
        active = self._active
        if "badly poisoned" in described:
            return active._replace(deals=active.deals + 14 + self._foe_heals / 2)
        if "burned" in described:
            return active._replace(deals=active.deals + 6, takes=active.takes * 0.75)
        if "paralyzed" in described:
            return active._replace(first=True, takes=active.takes * 0.8)
        if "asleep" in described:
            return active._replace(takes=active.takes * 0.35)
        return None

    def _turn(
        self,
        fighter: Fighter,
        damage: float,
        first: bool,
        text: str,
        *,
        hit: float | None = None,
        heals: float = 0,
    ) -> float:
        """This turn's move, then the fight to its end as `fighter`."""
        battle, bench = self._battle, list(self._bench.values())
        quick = max((d for name, d in battle.threats.items() if "(priority" in name), default=0)
        asleep = "asleep" in battle.foe_now or "frozen" in battle.foe_now
        hit = (fighter.takes if hit is None else hit) * (0.5 if asleep else 1)
        total = 0.0
        for luck in _LUCK:
            hp, foe_hp, taken = fighter.hp, battle.foe_hp, hit * luck[1]
            goes_first = first and (quick * luck[1] < hp or "priority +" in text)
            if not goes_first:
                hp -= taken
            if hp > 0:
                dealt = min(foe_hp, damage * luck[0])
                foe_hp -= dealt
                hp = min(100, hp + heals + dealt * _returned(text))
                hp = 0 if "user faints" in text.lower() else hp
                if goes_first and foe_hp > 0:
                    hp -= taken
            weakened = 0.6 if "Sp. Atk by 2" in text and text.count("Lowers the user") else 1
            after = fighter._replace(hp=hp, deals=fighter.deals * weakened)
            total += self._cost(after, battle.hp, foe_hp, luck, bench)
        return total / len(_LUCK)

    def _cost(
        self,
        fighter: Fighter,
        hp_before: float,
        foe_hp: float,
        luck: tuple[float, float],
        bench: list[Fighter],
    ) -> float:
        def tried(one: Fighter) -> Fighter:
            # A foe that heals faster than it is hurt falls only to luck.
            stalled = 0.4 if one.deals < self._foe_heals else 1
            return Fighter(one.hp, one.deals * luck[0] * stalled, one.takes * luck[1], *one[3:])

        others = [tried(other) for other in bench if other.hp > 0]
        return duel.cost(tried(fighter), hp_before, foe_hp, others, self._battle.foes_left)


def _is_steady(attack: Attack) -> bool:
    return not re.search(
        "user faints|two turns after|Charges|cannot move next|Fails if the user takes",
        attack.text,
        re.I,
    )


def _returned(text: str) -> float:
    """The share of the damage that comes back to its user: as healing, or below 0 as recoil."""
    return (number("recovers {}% of the damage", text, 0) - number("Has {}% recoil", text, 0)) / 100
