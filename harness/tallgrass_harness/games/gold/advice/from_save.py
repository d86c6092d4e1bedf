"""Finds the walkthrough's place in the user's own save.

A person plays in another order than the walkthrough, and leaves things out. Of the steps that such
a game is past, errands are dropped, and what the story still needs is owed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tallgrass_harness.games.gold.advice.current import facts_of
from tallgrass_harness.games.gold.cartridge.tables import machine_name
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.observation import Observation
from tallgrass_harness.games.gold.world.atlas import Atlas
from tallgrass_harness.games.gold.world.maps import MapId
from tallgrass_walkthrough.progress import Facts, holds, name_and_count
from tallgrass_walkthrough.schema import Chapter, Done, Step, Walkthrough

# The flags from here on hide people, some from the start of a game, so they prove no progress.
_FIRST_HIDING_FLAG = 1600


def with_steps_owed(walkthrough: Walkthrough) -> Walkthrough:
    """The walkthrough, in which a chapter's last step no longer excuses the others.

    Each comes again as a chapter of its own, and so is due unless it is done or passed.
    """
    chapters: list[Chapter] = []
    for chapter in walkthrough.chapters:
        once = (replace(step, keep=()) for step in chapter.steps[:-1] if not step.again)
        chapters += [chapter, *(replace(chapter, steps=(step,)) for step in once)]
    return replace(walkthrough, chapters=tuple(chapters))


def catch_up(walkthrough: Walkthrough, seen: Observation, atlas: Atlas, history: History) -> None:
    """Give a game that has no history the towns that it has seen, and the steps that it is past."""
    points = [atlas.tables.fly_points[at] for at in (seen.field.fly_points if seen.field else ())]
    towns = [MapId(point.group, point.number) for point in points]
    history.visited += [
        name for town in towns if (name := atlas.names[town]) not in history.visited
    ]
    landmarks = {atlas.maps[one].landmark for one in (*towns, seen.place) if one in atlas.maps}
    entered = [name for one, name in atlas.names.items() if atlas.maps[one].landmark in landmarks]
    machines = {move.name: index for index, move in enumerate(atlas.tables.machines)}
    hidden = {move: at for move, at in machines.items() if machine_name(at).startswith("HM")}
    history.passed += SavedGame(walkthrough, seen, entered, hidden).passed()


@dataclass(frozen=True)
class SavedGame:
    """What a save shows of the way through a walkthrough."""

    walkthrough: Walkthrough
    seen: Observation
    # The game remembers only towns, so this has every place in each.
    entered: list[str]
    # By the move that it teaches, the index of each HM.
    hidden_machines: dict[str, int]

    def passed(self) -> list[str]:
        """The ids of the steps that will not be due."""
        passed: list[str] = []
        # Backwards, since the steps that are still due decide what is needed of those before.
        due: list[Step] = []
        for chapter, behind in reversed(list(self._steps_behind())):
            is_over, later = behind == len(chapter.steps), len(due)
            for at, step in reversed(list(enumerate(chapter.steps))):
                is_done = self._holds(step.done)
                if at >= behind:
                    due += [] if is_done else [step]
                elif step.again and not (is_over or _is_errand(step)):
                    continue
                elif is_done or step.again or not self._is_owed(step, due, due[later:], is_over):
                    passed.append(step.id)
                else:
                    due.append(step)
        return passed[::-1]

    def _steps_behind(self) -> Iterator[tuple[Chapter, int]]:
        """Each chapter, and how many of its steps the game has got beyond."""
        is_reached = True
        for chapter in self.walkthrough.chapters:
            proven = (at for at, step in enumerate(chapter.steps, 1) if self._is_proven(step))
            behind = max(proven, default=0)
            is_over = self._holds(chapter.steps[-1].done)
            yield chapter, len(chapter.steps) if is_reached and is_over else behind
            is_reached &= is_over

    def _is_owed(self, step: Step, due: list[Step], in_chapter: list[Step], is_over: bool) -> bool:
        """Whether a step that was left out is needed, given those after it that are due."""
        done = step.done
        if done.badge or done.card:
            return True
        if machines := self._machines(step):
            # Without a pupil, the step would bar the way of one who may never need the move again.
            has_all = machines <= {machine.index for machine in self.seen.machines}
            return not is_over or (not done.pupil and (self._has_pupil(step) or not has_all))
        if item := _key_item(step):
            taught = {machine_name(index) for one in due for index in self._machines(one)}
            is_used = item in taught or any(item in label for one in due for label in one.labels)
            return is_used or not is_over
        if (done.event or done.every_event) and not step.optional:
            return not is_over or any(not one.done.knows for one in in_chapter)
        return bool(step.catch) and any(
            self._machines(one) and not self._has_pupil(one) for one in in_chapter
        )

    def _is_proven(self, step: Step) -> bool:
        """Whether the step is done by a fact that only playing that far brings about."""
        done, flags = step.done, self.walkthrough.events
        lasting = Done(
            event=tuple(event for event in done.event if flags[event] < _FIRST_HIDING_FLAG),
            badge=done.badge,
            item=done.item if _key_item(step) else (),
            entered=done.entered,
        )
        return self._holds(lasting)

    def _holds(self, done: Done) -> bool:
        return holds(done, self._facts, self.walkthrough.events)

    @cached_property
    def _facts(self) -> Facts:
        return facts_of(self.seen, "", History(visited=self.entered))

    def _machines(self, step: Step) -> set[int]:
        """The HMs that a step has the player teach."""
        return {index for move, index in self.hidden_machines.items() if move in step.done.knows}

    def _has_pupil(self, step: Step) -> bool:
        return any(self._machines(step) & pokemon.machines for pokemon in self.seen.party)


def _key_item(step: Step) -> str | None:
    """The one item that a step is there to get. Shopping has a count, or ends with the money."""
    items = step.done.item
    is_alone = len(items) == 1 and step.done == Done(item=items)
    return items[0] if is_alone and name_and_count(items[0])[1] == 1 else None


def _is_errand(step: Step) -> bool:
    """Whether a step neither moves the story on nor teaches a move."""
    return not (step.done.event or step.done.knows)
