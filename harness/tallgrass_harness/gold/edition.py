"""Opens a walkthrough for one cartridge."""

from pathlib import Path

from tallgrass import InputError
from tallgrass_harness.gold.cartridge.tables import MACHINES, SPECIES, machine_name
from tallgrass_harness.gold.world.atlas import Atlas
from tallgrass_harness.gold.world.figures import FIRST_VARIABLE_SPRITE
from tallgrass_walkthrough.check import Names, check
from tallgrass_walkthrough.load import BUILT_IN, load
from tallgrass_walkthrough.pages import Walkthrough, WalkthroughError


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
