"""All the sites within reach of where the player stands."""

from collections.abc import Iterable, Mapping

from tallgrass_harness.gold.observation import Field
from tallgrass_harness.gold.world.geometry import Tile
from tallgrass_harness.gold.world.maps import MapId
from tallgrass_harness.gold.world.names import numbered
from tallgrass_harness.gold.world.sites import exits, fixtures, ground
from tallgrass_harness.gold.world.sites.reach import Candidate, Reach, Site
from tallgrass_harness.gold.world.terrain import Collision


def find_sites(
    field: Field, names: Mapping[MapId, str], asked_for: Iterable[str] = ()
) -> list[Site]:
    """Exits, people, fixtures, what field moves work on, and wild ground, in the map's order."""
    around = through = Reach(field, names, field.figures)
    firsts = seconds = _candidates(around)
    # Someone who wanders will move on, so what is only behind them can still be reached.
    wanderers = [figure for figure in field.figures if figure.wanders]
    if not all(c.ways for c in firsts) and any(_could_block(field, w.tiles[0]) for w in wanderers):
        through = Reach(field, names, [figure for figure in field.figures if not figure.wanders])
        seconds = _candidates(through)
    labels = numbered(candidate.label for candidate in firsts)
    sites = [
        around.site(label, first) if first.ways else through.site(label, second)
        for label, first, second in zip(labels, firsts, seconds, strict=True)
        if first.ways or second.ways
    ]
    sites += (around.site(c.label, c) for c in fixtures.searches(around, asked_for) if c.ways)
    return [*sites, *ground.pushes(around)]


def all_labels(field: Field, names: Mapping[MapId, str]) -> list[str]:
    """Of every site but the pushes, within reach or not."""
    return numbered(candidate.label for candidate in _candidates(Reach(field, names, ())))


def _candidates(reach: Reach) -> list[Candidate]:
    """One that is out of reach has no ways."""
    return [
        *exits.edges(reach),
        *exits.doors(reach),
        *(found for figure in reach.field.figures for found in fixtures.of_figure(reach, figure)),
        *fixtures.signs(reach),
        *fixtures.furniture(reach),
        *ground.obstacles(reach),
        *ground.waters(reach),
        *ground.wild_ground(reach),
    ]


def _could_block(field: Field, tile: Tile) -> bool:
    """Nobody can, who has open floor on all eight sides."""
    around = [Tile(tile.x + dx, tile.y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
    others = {figure.tiles[0] for figure in field.figures} - {tile}
    return any(field.terrain.at(near) != Collision.FLOOR or near in others for near in around)
