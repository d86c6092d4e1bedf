"""The walkthrough, as it applies to this cartridge and this moment."""

from dataclasses import dataclass

from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.observation import Observation, is_set
from tallgrass_walkthrough.bookmark import Facts, find_step, reserves, wanted_level
from tallgrass_walkthrough.pages import Chapter, Step, Walkthrough, Words


@dataclass(frozen=True)
class Page:
    chapter: Chapter
    step: Step
    # What the step's team should have reached, with the chapter's losses taken into account.
    level: int
    # How many of the rest are to be trained too, and to which level.
    reserves: tuple[int, int] = (0, 0)
    # From each of these lists, one belongs in the party.
    keep: tuple[Words, ...] = ()
    # The name of the step's trainee, if the party has one.
    trainee: str = ""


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
        [pokemon.name for pokemon in seen.box],
        history.last_deed,
        seen.cards,
    )
    if (found := find_step(walkthrough, facts, history.passed)) is None:
        return None
    chapter, step = found
    losses = [loss["levels"] for loss in history.losses_in(chapter.title)]
    level = wanted_level(step, losses[-1] if losses else ())
    keep = tuple(one.keep for each in walkthrough.chapters for one in each.steps if one.keep)
    trainee = next((name for name, _ in party if name in step.trainee), "")
    return Page(chapter, step, level, reserves(level, len(losses)), keep, trainee)
