"""Updates the history after each decision."""

from tallgrass_harness.game import Option
from tallgrass_harness.games.gold import rules
from tallgrass_harness.games.gold.actions.action import Action, Interrupted
from tallgrass_harness.games.gold.actions.battle import UseItem
from tallgrass_harness.games.gold.actions.menus import OpenMenu
from tallgrass_harness.games.gold.actions.start_menu import FromBag
from tallgrass_harness.games.gold.history.history import Event, Loss
from tallgrass_harness.games.gold.machine.prompts import BattleEvent
from tallgrass_harness.games.gold.observation import Observation, Pocket
from tallgrass_harness.games.gold.situations import overworld, prompt, step_done
from tallgrass_harness.games.gold.situations.scene import Scene


def note_action(
    before: Scene,
    kind: str,
    option: Option[Action],
    failure: Exception | None,
    text: str,
    after: Observation,
) -> Event:
    history, advice, action = before.history, before.advice, option.action
    event = Event(did=option.label, failed=str(failure) if failure else None, text=text)
    if kind == prompt.KIND and (asked := prompt.asked(before)):
        event["asked"] = asked
    history.decisions, history.recent = history.decisions + 1, [event]
    history.training.decisions += bool(advice and advice.trainees)
    history.open_menu = action.menu if isinstance(action, OpenMenu) else ""
    if isinstance(action, UseItem | FromBag) and action.pocket is not Pocket.MACHINES:
        history.item = before.seen.bag[action.pocket][action.index].data.number
    if kind == overworld.KIND and not isinstance(action, OpenMenu):
        history.last_option = "" if failure else option.label
        if not isinstance(failure, Interrupted):
            # What leads to a question, as a nurse or a clerk does, is there to be done again.
            is_done = bool(after.field or after.battle)
            history.add_attempt(before.place, option.label, event["failed"], is_done=is_done)
        elif after.field and after.place == before.seen.place:
            history.add_interruption(before.place, option.label, f"{after.field.tile} {text}")
    if after.bag.get(Pocket.KEY_ITEMS) != before.seen.bag.get(Pocket.KEY_ITEMS):
        history.forget_failures()
    if (step := advice and advice.step) and kind == step_done.KIND:
        history.asks_if_done = False
        if option.label == step_done.IS_DONE:
            history.pass_step(step.id)
    elif step and step.done.ask and not failure and step.place in ("", before.place):
        history.asks_if_done |= option.label in step.labels or not (
            step.labels or history.open_menu
        )
    return event


def note_battle_events(before: Scene, label: str, events: set[BattleEvent]) -> None:
    history, fought = before.history, before.seen.battle
    if fought and BattleEvent.NO_EFFECT in events and label.startswith("Use "):
        useless = history.no_effect.setdefault(fought.opponent.name, [])
        if (move := label.removeprefix("Use ")) not in useless:
            useless.append(move)
    if fought and BattleEvent.LOST in events:
        history.losses.append(Loss(to=fought.opponent.name, place=before.place))
        history.renew_training(history.training.losses + 1)
    history.wins += BattleEvent.WON in events
    if BattleEvent.EXPERIENCE in events and before.advice and before.advice.trainees:
        history.note_progress()


def note_progress(scene: Scene) -> None:
    """Note progress if the game has got further, by any measure, than it has ever been."""
    history, seen = scene.history, scene.seen
    flags = int(history.flags, 16) | int.from_bytes(seen.flags, "little")
    history.flags = f"{flags:x}"
    measures = {
        "steps": len(history.steps_begun),
        "places": len(history.visited),
        # The game sets one for each trainer beaten, item found and turn of the story.
        "flags": flags.bit_count(),
        "levels": sum(pokemon.level for pokemon in seen.party),
    }
    if scene.ways.goal:
        measures[f"nearness for {history.step}"] = -scene.ways.goal.exits
    if better := {k: v for k, v in measures.items() if v > history.best.get(k, v - 1)}:
        history.best |= better
        history.note_progress()


def news_for_log(before: Scene, events: set[BattleEvent], applied: list[rules.Rule]) -> list[str]:
    """The battles won, lost and ended by a catch, in words for the decision's line."""
    told = [
        word
        for one, word in ((BattleEvent.WON, "won"), (BattleEvent.LOST, "lost"))
        if one in events
    ]
    # In a battle, the game offers a nickname only for a catch.
    if (fought := before.seen.battle) and rules.Rule.NO_NICKNAME in applied:
        told.append(f"caught {fought.opponent.name}")
    return told
