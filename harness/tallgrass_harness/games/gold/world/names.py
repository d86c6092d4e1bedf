"""Names for maps and for what stands on them.

The cartridge names only landmarks. A map's name is its landmark and our word for it, from
names.toml or else from what it looks like inside, so another language needs no other code.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from tallgrass_harness.games.gold.cartridge.profile import read_data, read_numbers
from tallgrass_harness.games.gold.world.maps import Environment, Map, MapId

# A label's verb, its person or thing, and the side from which that is approached.
_ABOUT_A_THING = re.compile(r"(Talk to |Examine )(.+?)( from the \w+)?")


@cache
def looks(section: str) -> dict[int, str]:
    """One section of looks.toml, by number."""
    words = read_numbers("looks.toml", section)
    return {number: word for word, numbers in words.items() for number in numbers}


@cache
def given(section: str) -> dict[MapId, Any]:
    """One section of names.toml, by map."""
    by_map: dict[str, Any] = tomllib.loads(read_data("names.toml"))[section]
    return {MapId(*map(int, key.split("."))): value for key, value in by_map.items()}


def numbered(names: Iterable[str], form: str = "{} #{}") -> list[str]:
    """Make names distinct.

    >>> numbered(["house", "lab", "house"])
    ['house #1', 'lab', 'house #2']
    """
    names = list(names)
    totals, seen = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(form.format(name, seen[name]) if totals[name] > 1 else name)
    return distinct


def with_given_name(place: MapId, label: str) -> str:
    """A label with its person or thing as names.toml has it.

    >>> with_given_name(MapId(10, 10), "Talk to the scientist")
    "Talk to Elm's aide"
    """
    names = given("things").get(place)
    if names and (found := _ABOUT_A_THING.fullmatch(label)) and found[2] in names:
        return f"{found[1]}{names[found[2]]}{found[3] or ''}"
    return label


def name_maps(maps: Mapping[MapId, Map]) -> dict[MapId, str]:
    """Name every map. Those that names.toml leaves out keep the numbers that their looks give."""
    words = given("places")
    return {
        id_: f"{maps[id_].landmark} {words[id_]}".strip() if id_ in words else name
        for id_, name in name_maps_by_looks(maps).items()
    }


def name_maps_by_looks(maps: Mapping[MapId, Map]) -> dict[MapId, str]:
    """Name maps by looks alone. One that no exit leads to is named apart, and numbers no other."""
    entered = {warp.destination for map_ in maps.values() for warp in map_.warps}
    entered |= {other.to for map_ in maps.values() for other in map_.connections.values()}
    names = (_describe(m) + ("" if id_ in entered else " annex") for id_, m in maps.items())
    return dict(zip(maps, numbered(names), strict=True))


def _describe(map_: Map) -> str:
    look = looks("music").get(map_.music) or looks("tilesets").get(map_.tileset)
    if look is None and map_.outdoors:
        return map_.landmark
    if not map_.landmark:
        return f"shared {look or 'room'}"
    if look is None:
        return f"{map_.landmark} {'room' if map_.environment is Environment.INDOOR else 'area'}"
    return f"{map_.landmark} {look}"
