"""The walkthrough, as it applies to this cartridge and this moment."""

from dataclasses import dataclass
from pathlib import Path

from tallgrass import InputError
from tallgrass_harness.gold.cartridge.tables import MACHINES, SPECIES, machine_name
from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.observation import Observation, is_set
from tallgrass_harness.gold.world.atlas import Atlas
from tallgrass_harness.gold.world.figures import FIRST_VARIABLE_SPRITE
from tallgrass_walkthrough.bookmark import Facts, find_step, wanted_level
from tallgrass_walkthrough.check import Names, check
from tallgrass_walkthrough.load import BUILT_IN, load
from tallgrass_walkthrough.pages import Chapter, Step, Walkthrough, WalkthroughError


@dataclass(frozen=True)
class Page:
    chapter: Chapter
    step: Step
    # What the step's team should have reached, with the chapter's losses taken into account.
    level: int


def open_walkthrough(folder: Path | None, atlas: Atlas) -> Walkthrough:
    def labels_at(name: str) -> list[str] | None:
        map_ = atlas.maps[atlas.places[name]]
        is_fixed = all(one.sprite < FIRST_VARIABLE_SPRITE for one in map_.placed)
        return atlas.labels(map_.id) if is_fixed else None

    tables = atlas.tables
    names = Names(
        atlas.places,
        {*(item.name for item in tables.items.values()), *map(machine_name, range(MACHINES))},
        {move.name for move in tables.moves.values()},
        {"EGG", *map(tables.species, range(1, SPECIES + 1))},
        labels_at,
    )
    try:
        check(walkthrough := load(folder.expanduser() if folder else BUILT_IN), names)
    except WalkthroughError as error:
        raise InputError(str(error)) from None
    return walkthrough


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
