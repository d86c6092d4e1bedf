"""What each decision adds to the history."""

from tallgrass_harness.game import Option
from tallgrass_harness.gold import rules
from tallgrass_harness.gold.actions.action import Action, Interrupted
from tallgrass_harness.gold.actions.menus import Unfold
from tallgrass_harness.gold.history import Event, Loss
from tallgrass_harness.gold.machine.topics import News
from tallgrass_harness.gold.observation import Observation, Pocket
from tallgrass_harness.gold.situations import overworld, pauses, prompt
from tallgrass_harness.gold.situations.scene import Scene


def note_action(
    before: Scene,
    kind: str,
    option: Option[Action],
    failure: Exception | None,
    text: str,
    after: Observation,
) -> Event:
    history, step = before.history, before.page and before.page.step
    history.add(
        event := Event(did=option.label, failed=str(failure) if failure else None, text=text)
    )
    was_open, history.open_menu = history.open_menu, ""
    if isinstance(option.action, Unfold):
        history.open_menu = option.action.menu
        # Only a look that leads to nothing can be part of a loop.
        if was_open:
            history.add_deed(
                before.place, event | {"did": overworld.opener(was_open)}, can_loop=True
            )
    elif kind == overworld.KIND:
        history.last_deed = "" if failure else option.label
        if not isinstance(failure, Interrupted):
            history.add_deed(before.place, event, can_loop=not rules.is_progress(option.action))
            if after.field is None:
                # The same words have led to a question, which may be answered otherwise next time.
                history.deed(before.place, option.label)["repeats"] = 0
        elif after.field and after.place == before.seen.place:
            history.add_scene(before.place, option.label, f"{after.field.tile} {text}")
    if after.bag.get(Pocket.KEY_ITEMS) != before.seen.bag.get(Pocket.KEY_ITEMS):
        history.forget_failures()
    if kind in (pauses.LEAD, overworld.KIND):
        history.asks_who_leads = False
    if step and kind == pauses.STEP:
        history.asks_if_done = False
        if option.label == pauses.IS_DONE:
            history.passed.append(step.id)
    elif step and step.done.ask and not failure and step.place in ("", before.place):
        history.asks_if_done |= option.label in step.labels or not (
            step.labels or history.open_menu
        )
    return event


def note_news(before: Scene, label: str, news: set[News], after: Observation) -> None:
    history, fought = before.history, before.seen.battle
    if fought and News.NO_EFFECT in news and label.startswith("Use "):
        useless = history.no_effect.setdefault(fought.opponent.name, [])
        if (move := label.removeprefix("Use ")) not in useless:
            useless.append(move)
    if fought and before.page and News.LOST in news:
        loss = Loss(
            chapter=before.page.chapter.title,
            to=f"{fought.opponent.name} at level {fought.opponent.level}",
            place=before.place,
            levels=[pokemon.level for pokemon in after.party if not pokemon.is_egg],
        )
        history.losses.append(loss)
    history.wins += News.WON in news
    if news & {News.EXPERIENCE, News.LOST}:
        history.note_progress()


def headlines(before: Scene, news: set[News], applied: list[rules.Rule]) -> list[str]:
    """For the log."""
    told = [word for one, word in ((News.WON, "won"), (News.LOST, "lost")) if one in news]
    # In a battle, the game offers a nickname only for a catch.
    if (fought := before.seen.battle) and rules.Rule.NO_NICKNAME in applied:
        told.append(f"caught {fought.opponent.name}")
    return told


def note_prompt(before: Scene, kind: str, after: Observation) -> None:
    def stakes(seen: Observation) -> object:
        return seen.money, seen.bag, seen.party, seen.battle

    is_idle = kind == prompt.KIND and after.field is None and stakes(before.seen) == stakes(after)
    before.history.idle_prompts = before.history.idle_prompts + 1 if is_idle else 0
