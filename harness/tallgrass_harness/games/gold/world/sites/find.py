"""All the sites within reach of where the player stands."""

from collections.abc import Iterable, Mapping, Sequence

from tallgrass_harness.games.gold.observation import Field
from tallgrass_harness.games.gold.world.geometry import Tile
from tallgrass_harness.games.gold.world.maps import MapId
from tallgrass_harness.games.gold.world.names import numbered, with_given_name
from tallgrass_harness.games.gold.world.sites import exits, ground, interactions
from tallgrass_harness.games.gold.world.sites.reach import Candidate, Reach, Site, Use
from tallgrass_harness.games.gold.world.terrain import Collision


def find_sites(
    field: Field, names: Mapping[MapId, str], asked_for: Iterable[str] = ()
) -> list[Site]:
    """The exits, people, things, obstacles and wild ground within reach, in the map's order."""
    around = through = Reach(field, names, field.objects)
    firsts = seconds = _candidates(around)
    # Someone who wanders will move on, so what is only behind them can still be reached.
    wanderers = [obj for obj in field.objects if obj.wanders]
    if not all(c.ways for c in firsts) and any(_could_block(field, w.tiles[0]) for w in wanderers):
        through = Reach(field, names, [obj for obj in field.objects if not obj.wanders])
        seconds = _candidates(through)
    labels = _labels(field, firsts)
    sites = [
        around.site(label, first) if first.ways else through.site(label, second)
        for label, first, second in zip(labels, firsts, seconds, strict=True)
        if first.ways or second.ways
    ]
    sites += (around.site(c.label, c) for c in interactions.searches(around, asked_for) if c.ways)
    return [*sites, *ground.pushes(around)]


def all_labels(field: Field, names: Mapping[MapId, str]) -> list[str]:
    """The labels of every site but the pushes, within reach or not."""
    return _labels(field, _candidates(Reach(field, names, ())))


def _labels(field: Field, candidates: Sequence[Candidate]) -> list[str]:
    """A distinct label for each. Exits are numbered in words, as a place can have a number too."""
    ways_out = iter(numbered((c.label for c in candidates if c.use is Use.LEAVE), exits.NAMESAKE))
    rest = iter(numbered(c.label for c in candidates if c.use is not Use.LEAVE))
    return [
        next(ways_out) if c.use is Use.LEAVE else with_given_name(field.map.id, next(rest))
        for c in candidates
    ]


def _candidates(reach: Reach) -> list[Candidate]:
    """Every possible site of the map but the pushes and searches."""
    return [
        *exits.edges(reach),
        *exits.doors(reach),
        *(found for obj in reach.field.objects for found in interactions.of_object(reach, obj)),
        *interactions.signs(reach),
        *interactions.furniture(reach),
        *ground.obstacles(reach),
        *ground.waters(reach),
        *ground.wild_ground(reach),
    ]


def _could_block(field: Field, tile: Tile) -> bool:
    """Whether someone on this tile can be in the way: not with floor on all eight sides."""
    around = [Tile(tile.x + dx, tile.y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    others = {obj.tiles[0] for obj in field.objects} - {tile}
    return any(field.terrain.at(near) != Collision.FLOOR or near in others for near in around)
