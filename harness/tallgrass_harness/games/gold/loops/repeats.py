"""Applies the loop rule to Gold's decisions: how much of a repeat each choice counts as."""

from dataclasses import replace

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.games.gold.actions.action import Action, Interrupted
from tallgrass_harness.games.gold.actions.battle import RUN, UseItem, UseMove
from tallgrass_harness.games.gold.actions.menus import OpenMenu, Pick, Press
from tallgrass_harness.games.gold.actions.walking import Visit
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.loops.rule import Taken, most_repeated, review
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.prompts import BattleEvent
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import Battle, Observation, Pocket
from tallgrass_harness.games.gold.rules import Rule
from tallgrass_harness.games.gold.situations.destinations import Way
from tallgrass_harness.games.gold.situations.scene import Scene
from tallgrass_harness.games.gold.world.sites.reach import Use

# A loop holds right choices too. Those that are likely to be right count for less, so that the
# others are set aside first; and trying one's luck again is no repeat at all.
_WHOLE, _HALF, _PART, _NONE = 1.0, 0.5, 0.25, 0.0
_BACKING_OUT = (Press((Button.B,)), OpenMenu(""))
TOLD = "going in circles"
_NAMED_WHEN_STUCK = 3


def apply(decision: Decision[Action], scene: Scene) -> Decision[Action]:
    """The decision, with its repeats stated as a fact, and set aside where that did not help."""
    if not (past := scene.history.taken.get(decision.situation)):
        return decision
    offered = [_taken(option, decision, scene) for option in decision.options]
    told, set_aside = review(past, offered)
    if not told:
        return decision
    repeats = ", ".join(f"{label} ({_times(count)})" for label, count in told.items())
    fact = f"You have made no progress by choosing this here: {repeats}. Try something else."
    return replace(
        decision,
        facts=decision.facts | {TOLD: fact},
        set_aside=dict.fromkeys(set_aside, Rule.LOOP),
    )


def note(
    before: Scene,
    decision: Decision[Action],
    option: Option[Action],
    failure: Exception | None,
    events: set[BattleEvent],
    after: Observation,
) -> None:
    """Count a choice, now that it is known what came of it."""
    taken = _taken(option, decision, before)
    past = before.history.taken.setdefault(decision.situation, [])
    battle, weight = before.seen.battle, taken.weight
    if isinstance(failure, Interrupted) and after.field is None:
        weight = _NONE
    elif failure or events & {BattleEvent.LOST, BattleEvent.NO_EFFECT}:
        weight = _WHOLE
    elif battle and isinstance(option.action, UseMove) and _was_hurt(battle, after):
        is_spoilt = before.wants_caught and BattleEvent.EXPERIENCE in events
        weight = _WHOLE if is_spoilt else _NONE
        # Its misses were only bad luck.
        past[:] = [one for one in past if one.label != option.label or one.weight == _WHOLE]
    elif after.field is None and not after.battle:
        # It has led to a question, whose answer is to be doubted first.
        weight = min(weight, _PART if before.seen.wait is after.wait is Wait.YES_NO else _HALF)
    past.append(taken._replace(weight=weight))


def describe(history: History) -> str:
    """What a game that is stuck was repeating."""
    often = most_repeated(history.taken, _NAMED_WHEN_STUCK)
    return ", ".join(f"{label} ({_times(count)})" for label, count in often)


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _taken(option: Option[Action], decision: Decision[Action], scene: Scene) -> Taken:
    action, battle = option.action, scene.seen.battle
    kind = action.site.use.name if isinstance(action, Visit) else type(action).__name__
    if battle:
        return Taken(option.label, kind, _in_battle(action, battle, scene))
    return Taken(option.label, kind, _outside_battle(option, decision, scene))


def _outside_battle(option: Option[Action], decision: Decision[Action], scene: Scene) -> float:
    action, advice = option.action, scene.advice
    advised = advice.labels_at(scene.place) if advice else []
    is_search = isinstance(action, Visit) and action.site.use in (Use.PACE, Use.FACE)
    if option.label in advised:
        return _NONE if is_search else _PART
    if action in _BACKING_OUT:
        # To forbid it would spend money or items. It is doubted only where the step has business.
        has_business = scene.history.last_option in advised or any(map(decision.option, advised))
        return _WHOLE if has_business else _PART
    goal, training, nurse = scene.ways
    if (is_search and training) or _starts(option, training or goal):
        return _PART
    return _HALF if _starts(option, goal) or _starts(option, nurse) else _WHOLE


def _starts(option: Option[Action], way: Way | None) -> bool:
    return way is not None and option.label in (way.first_exit, way.on_foot)


def _in_battle(action: Action, battle: Battle, scene: Scene) -> float:
    if scene.seen.wait is not Wait.BATTLE:
        # These questions only follow from the turns, which are counted.
        return _PART
    if isinstance(action, UseMove):
        move = battle.ours.moves[action.slot].data
        if battle.ours.status in ("asleep", "frozen"):
            return _NONE
        is_useless = move.name in scene.history.no_effect.get(battle.opponent.name, ())
        return _PART if move.power and not (is_useless or scene.wants_caught) else _WHOLE
    if isinstance(action, UseItem):
        if action.pocket is Pocket.BALLS:
            return _NONE if scene.wants_caught else _WHOLE
        return _PART if 2 * battle.ours.hp < battle.ours.max_hp else _WHOLE
    if action == Pick(RUN):
        # It undoes only a battle that the player went looking for.
        is_other = scene.advice and scene.advice.step.catch and not scene.wants_caught
        return _WHOLE if scene.history.last_option and not is_other else _NONE
    return _WHOLE


def _was_hurt(battle: Battle, after: Observation) -> bool:
    """Whether the opponent has lost HP, or is gone."""
    then, now = battle.opponent, after.battle and after.battle.opponent
    return (
        not now
        or (now.name, now.level) != (then.name, then.level)
        or (now.bar_percent < then.bar_percent)
    )
