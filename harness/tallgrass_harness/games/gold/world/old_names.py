"""Today's names for those that looks alone give, which old saves and walkthroughs hold."""

import re

from tallgrass_harness.games.gold.world.atlas import Atlas
from tallgrass_harness.games.gold.world.maps import MapId
from tallgrass_harness.games.gold.world.names import given, name_maps_by_looks, with_given_name
from tallgrass_harness.games.gold.world.objects import name_objects
from tallgrass_harness.games.gold.world.sites.exits import NAMESAKE

_TO_A_PLACE = re.compile(r"((?:Go|Go \w+|Fly) to )(.+)")


class OldNames:
    """Renames one cartridge's places and labels. What is not an old name stays as it is."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self._places = {name: id_ for id_, name in name_maps_by_looks(atlas.maps).items()}

    def place(self, name: str) -> str:
        return self._atlas.names[self._places[name]] if name in self._places else name

    def label(self, place: str, label: str) -> str:
        """The label of an option in a place, which can go by either of its names."""
        if label.startswith(("Go ", "Fly to ")):
            return self._exit(label)
        id_ = self._places.get(place) or self._atlas.places.get(place)
        return self._thing(id_, label) if id_ else label

    def label_anywhere(self, label: str) -> list[str]:
        """All that a label has become on one map or another."""
        renamed = [id_ for id_ in (*given("things"), *given("species")) if id_ in self._atlas.maps]
        found = [self.label("", label), *(self.label(self._atlas.names[m], label) for m in renamed)]
        return list(dict.fromkeys(found))

    def _exit(self, label: str) -> str:
        found = _TO_A_PLACE.fullmatch(label)
        if found and found[2] in self._places:
            return found[1] + self.place(found[2])
        # A last number that is not the place's own is the exit's.
        rest, _, number = label.rpartition(" #")
        return NAMESAKE.format(self._exit(rest), number) if number.isdecimal() else label

    def _thing(self, place: MapId, label: str) -> str:
        placed, tables = self._atlas.maps[place].placed, self._atlas.tables
        if place in given("species"):
            shown, sprites = [True] * len(placed), bytes(16)
            by_looks = name_objects(placed, shown, sprites, tables)
            real = name_objects(placed, shown, sprites, tables, place)
            for old, new in zip(by_looks, real, strict=True):
                if label == f"Examine {old.name}":
                    return with_given_name(place, f"Examine {new.name}")
        return with_given_name(place, label)
