"""What it costs our team to knock out the opponent's active Pokémon. HP is in percent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

# What a Pokémon is worth beyond its HP.
LIFE = 40
# The worth of a boost that doubles damage, kept at full HP, for each opponent still to come.
_MOMENTUM = 25


class Fighter(NamedTuple):
    """One of ours, against their active Pokémon."""

    hp: float
    deals: float
    takes: float
    first: bool
    # How far its boosts have raised it: 1 is about double damage.
    momentum: float = 0


def fight(fighter: Fighter, foe_hp: float) -> tuple[float, float]:
    """Both sides' HP once one has fainted.

    >>> fight(Fighter(100, 40, 30, first=True), 100), fight(Fighter(50, 40, 30, first=False), 100)
    ((40, 0), (0, 60))
    """
    if fighter.hp <= 0 or foe_hp <= 0:
        return max(0, fighter.hp), max(0, foe_hp)
    deals, takes = max(fighter.deals, 0.5), max(fighter.takes, 2)
    hits_taken = math.ceil(foe_hp / deals) - fighter.first
    if hits_taken * takes < fighter.hp:
        return fighter.hp - hits_taken * takes, 0
    return 0, foe_hp - (math.ceil(fighter.hp / takes) - (not fighter.first)) * deals


def cost(
    fighter: Fighter, hp_before: float, foe_hp: float, bench: Sequence[Fighter], foes_left: int
) -> float:
    """It fights to the end, and if it faints, the best of the bench finishes."""
    hp, foe_hp = fight(fighter, foe_hp)
    if hp > 0:
        return hp_before - hp - _MOMENTUM * fighter.momentum * min(foes_left - 1, 2) * hp / 100
    finish = min((_second(other, foe_hp) for other in bench), default=_unfinished(foe_hp))
    return hp_before + LIFE + (finish if foe_hp > 0 else 0)


def _second(fighter: Fighter, foe_hp: float) -> float:
    hp, foe_hp = fight(fighter, foe_hp)
    # A foe with more HP left is more likely to get another hit in than these figures say.
    return fighter.hp - hp + (0 if hp else LIFE + _unfinished(foe_hp))


def _unfinished(foe_hp: float) -> float:
    return foe_hp + LIFE
