"""Finds the step that a player is on, from facts of the game alone."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from tallgrass_walkthrough.schema import BADGES, Chapter, Done, Step, Walkthrough


@dataclass(frozen=True)
class Facts:
    """What a step's conditions are checked against."""

    place: str
    entered: Collection[str]
    badge_bits: int
    money: int
    items: Mapping[str, int]
    # Each Pokémon's name and moves.
    party: Sequence[tuple[str, Collection[str]]]
    flag: Callable[[int], bool]
    # The names in the PC's open box.
    box: Collection[str] = ()
    last_option: str = ""
    cards: Collection[str] = ()


def find_step(
    walkthrough: Walkthrough, facts: Facts, passed: list[str]
) -> tuple[Chapter, Step] | None:
    """The first step that is not done, or None at the end. Adds those that stay done to `passed`.

    A chapter is over when its last step is done, whatever else was left out.
    """

    def is_done(step: Step) -> bool:
        if step.id in passed:
            return True
        done = holds(step.done, facts, walkthrough.events)
        if done and not step.again:
            passed.append(step.id)
        return done

    for chapter in walkthrough.chapters:
        if not is_done(chapter.steps[-1]):
            return chapter, next(step for step in chapter.steps if not is_done(step))
    return None


def name_and_count(item: str) -> tuple[str, int]:
    """Split an item, as a step writes it, into its name and how many.

    >>> name_and_count("POTION x5"), name_and_count("X ATTACK")
    (('POTION', 5), ('X ATTACK', 1))
    """
    counted = re.fullmatch(r"(.+) x([0-9]+)", item)
    return (counted[1], int(counted[2])) if counted else (item, 1)


def holds(done: Done, facts: Facts, events: Mapping[str, int]) -> bool:
    """Whether any of a step's conditions is met. `events` gives each event's flag."""
    names = {name for name, _ in facts.party}
    pupils = [moves for name, moves in facts.party if not done.pupil or name in done.pupil]
    return (
        any(facts.flag(events[event]) for event in done.event)
        or (bool(done.every_event) and all(facts.flag(events[e]) for e in done.every_event))
        or any(facts.badge_bits >> BADGES.index(badge) & 1 for badge in done.badge)
        or any(facts.items.get(name, 0) >= count for name, count in map(name_and_count, done.item))
        or any(item not in facts.items for item in done.lacks)
        or any(place in facts.entered for place in done.entered)
        or facts.place in done.at
        or not names.isdisjoint(done.party_has)
        or (bool(done.party_lacks) and names.isdisjoint(done.party_lacks))
        or any(move in moves for move in done.knows for moves in pupils)
        or (bool(done.pupil) and not pupils)
        or facts.money < done.money_under
        or any(name in names or name in facts.box for name in done.owns)
        or facts.last_option in done.did
        or any(card in facts.cards for card in done.card)
    )
