"""Loads a walkthrough, puts it into a cartridge's names, and checks it against them."""

import re
from pathlib import Path

from tallgrass import InputError
from tallgrass_harness.games.gold.advice.migrate import in_current_names
from tallgrass_harness.games.gold.cartridge.tables import MACHINES, SPECIES, machine_name
from tallgrass_harness.games.gold.world.atlas import Atlas
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.objects import FIRST_VARIABLE_SPRITE
from tallgrass_walkthrough.check import Names, check
from tallgrass_walkthrough.load import BUILT_IN, load
from tallgrass_walkthrough.schema import Walkthrough, WalkthroughError
from tallgrass_walkthrough.translation.translate import Vocabulary, translate

_FIELD_MOVES = "|".join(map(str, FieldMove))
# The harness's own words in capitals, which no cartridge changes.
UNCHANGING = re.compile(rf"(EGG|PC|TV|[TH]M\d\d|B\dF|Use ({_FIELD_MOVES})|Press \w+)\b")
_TYPES = 28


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
        written = load(folder.expanduser() if folder else BUILT_IN)
        walkthrough = in_current_names(translate(written, vocabulary_of(atlas)), atlas)
        check(walkthrough, names)
    except WalkthroughError as error:
        raise InputError(str(error)) from None
    return walkthrough


def vocabulary_of(atlas: Atlas) -> Vocabulary:
    tables = atlas.tables
    names = {
        "places": {map_.landmark_number: map_.landmark for map_ in atlas.maps.values()},
        "items": {number: item.name for number, item in tables.items.items()},
        "moves": {number: move.name for number, move in tables.moves.items()},
        "species": {number: tables.species(number) for number in range(1, SPECIES + 1)},
        "types": {number: tables.types(bytes([number]))[0] for number in range(_TYPES)},
        "shop": dict(enumerate(tables.menu("MenuHeader_BuySell.MenuData"))),
        "answers": dict(enumerate(tables.menu("YesNoMenuHeader.MenuData"))),
    }
    return Vocabulary(tables.language.name, names, UNCHANGING)
