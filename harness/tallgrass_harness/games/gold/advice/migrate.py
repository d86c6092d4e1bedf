"""Carries old walkthroughs over to today's names, and saves over to another walkthrough.

A step's id is its file and its number there, so adding a step gives the later ones other ids.
The walkthrough that made the save may be gone, but the log has the goal of each step that was due.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice, pairwise
from typing import Any

from msgspec import Struct

from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import convert
from tallgrass_harness.games.gold.records import GoldLine
from tallgrass_harness.games.gold.world.atlas import Atlas
from tallgrass_harness.games.gold.world.old_names import OldNames
from tallgrass_walkthrough.schema import Chapter, Step, Walkthrough

# With the title of its chapter first, since several chapters may have the same one.
Goal = tuple[str, str]


class _Advice(Struct):
    chapter: str
    goal: str


class _State(Struct):
    walkthrough: _Advice | None = None


def in_current_names(walkthrough: Walkthrough, atlas: Atlas) -> Walkthrough:
    """A walkthrough with the names in its chapters of format 1 brought up to date."""
    if all(chapter.format_version > 1 for chapter in walkthrough.chapters):
        return walkthrough
    old = OldNames(atlas)
    chapters = (
        _rename_chapter(c, old) if c.format_version == 1 else c for c in walkthrough.chapters
    )
    return replace(walkthrough, chapters=tuple(chapters))


def _rename_chapter(chapter: Chapter, old: OldNames) -> Chapter:
    steps = tuple(_rename_step(step, old) for step in chapter.steps)
    return replace(chapter, train=old.place(chapter.train), steps=steps)


def _rename_step(step: Step, old: OldNames) -> Step:
    def labels(written: Iterable[str]) -> list[str]:
        if step.place:
            return [old.label(step.place, label) for label in written]
        return [new for label in written for new in old.label_anywhere(label)]

    done = replace(
        step.done,
        entered=tuple(map(old.place, step.done.entered)),
        at=tuple(map(old.place, step.done.at)),
        did=tuple(labels(step.done.did)),
    )
    do = tuple(" or ".join(labels(entry.split(" or "))) for entry in step.do)
    return replace(step, place=old.place(step.place), do=do, done=done)


def rename_history(history: Mapping[str, Any], atlas: Atlas) -> dict[str, Any]:
    """A save's history in today's names. One that has them already stays as it is."""
    old, deeds, last = OldNames(atlas), history.get("deeds", {}), history.get("last_deed")
    renamed = dict(history)
    if "visited" in history:
        renamed["visited"] = [old.place(place) for place in history["visited"]]
    if "losses" in history:
        renamed["losses"] = [
            {key: old.place(value) if key == "place" else value for key, value in loss.items()}
            for loss in history["losses"]
        ]
    if deeds:
        renamed["deeds"] = {
            old.place(place): {old.label(place, label): deed for label, deed in by_label.items()}
            for place, by_label in deeds.items()
        }
    if last and (places := [place for place in deeds if last in deeds[place]]):
        latest = max(places, key=lambda place: deeds[place][last].get("last", 0))
        renamed["last_deed"] = old.label(latest, last)
    return renamed


def history_for(
    walkthrough: Walkthrough, history: dict[str, Any], stored: StoredRun, atlas: Atlas
) -> dict[str, Any]:
    """The history from one of a run's saves, in today's names and this walkthrough's steps."""
    history = rename_history(history, atlas)
    saved = history["decisions"]
    if stored.details.setup_at(saved).versions.get("walkthrough") == walkthrough.digest:
        return history
    goals: dict[str, Goal] = {}
    # The step after a decision is the one that the next is asked about.
    for line, following in pairwise(islice(stored.decisions(), saved + 1)):
        if advice := convert(following.request.state, _State, following.source).walkthrough:
            goals.setdefault(line.read_as(GoldLine).result.step, (advice.chapter, advice.goal))
    return migrate_history(history, goals, walkthrough)


def migrate_history(
    history: Mapping[str, Any], goals: Mapping[str, Goal], walkthrough: Walkthrough
) -> dict[str, Any]:
    """The history in the ids of `walkthrough`. `goals` are by the old ids, as they first were due.

    All steps up to the last that the game had passed count as passed. Later ones are judged by the
    game's facts, so a step that is new just there is due.
    """
    steps = [step for chapter in walkthrough.chapters for step in chapter.steps]
    old_ids, current = list(goals), history["step"]
    new_goals = [(c.title, step.goal) for c in walkthrough.chapters for step in c.steps]
    if _is_only_reworded(goals, dict(zip((step.id for step in steps), new_goals, strict=True))):
        return dict(history)
    matcher = SequenceMatcher(None, list(goals.values()), new_goals, autojunk=False)
    places: dict[str, int] = {}
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        olds, new_places = old_ids[start:end], range(new_start, new_end)
        if tag == "equal" or len(olds) == len(new_places):
            places |= zip(olds, new_places, strict=True)
        else:
            # Reworded, and with nothing else to go by.
            places |= {steps[at].id: at for at in new_places if steps[at].id in olds}
    behind = max((places[old] + 1 for old in history["passed"] if old in places), default=0)
    renamed = {old: steps[at].id for old, at in places.items()}
    # A log that ends at the save has not yet asked about the step that has just come due.
    if current not in renamed and behind < len(steps):
        renamed[current] = steps[behind].id
    return {
        **history,
        "passed": [step.id for step in steps[:behind] if not step.again],
        "step": renamed.get(current, ""),
        "steps_begun": [renamed[old] for old in history["steps_begun"] if old in renamed],
    }


def _is_only_reworded(old: Mapping[str, Goal], new: Mapping[str, Goal]) -> bool:
    """Whether goals have changed, with no sign that a step has moved.

    Then the ids hold, and say more than the log, which has steps out of order and lacks some.
    """
    changed = {id_: goal for id_, goal in old.items() if new.get(id_) != goal}
    return bool(changed) and all(
        id_ in new and new[id_][0] == goal[0] and goal not in new.values()
        for id_, goal in changed.items()
    )
