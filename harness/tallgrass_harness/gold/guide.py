"""The walkthrough, as it applies to this cartridge and this moment."""

from dataclasses import dataclass

from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.observation import Observation, is_set
from tallgrass_walkthrough.bookmark import Facts, find_step, wanted_level
from tallgrass_walkthrough.pages import Chapter, Step, Walkthrough


@dataclass(frozen=True)
class Page:
    chapter: Chapter
    step: Step
    # What the step's team should have reached, with the chapter's losses taken into account.
    level: int


def turn_page(
    walkthrough: Walkthrough, seen: Observation, place: str, history: History
) -> Page | None:
    items: dict[str, int] = dict.fromkeys((machine.name for machine in seen.machines), 1)
    for item in (item for pocket in seen.bag.values() for item in pocket):
        items[item.data.name] = items.get(item.data.name, 0) + item.count
    party = [(p.name, [move.data.name for move in p.moves]) for p in seen.party]
    facts = Facts(
        place,
        history.visited,
        seen.badge_bits,
        seen.money,
        items,
        party,
        lambda n: is_set(seen.flags, n),
    )
    if (found := find_step(walkthrough, facts, history.passed)) is None:
        return None
    chapter, step = found
    losses = [loss["levels"] for loss in history.losses_in(chapter.title)]
    return Page(chapter, step, wanted_level(step, losses[-1] if losses else ()))
