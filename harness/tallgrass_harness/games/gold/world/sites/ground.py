"""What field moves work on, and where wild Pokémon are met."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tallgrass_harness.games.gold.observation import MapObject, ObjectKind
from tallgrass_harness.games.gold.world import boulders
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Direction, Tile
from tallgrass_harness.games.gold.world.sites.reach import Approach, Candidate, Reach, Site, Use
from tallgrass_harness.games.gold.world.terrain import GRASS, Collision, Step, Terrain

_IN_THE_WAY = {
    Collision.TREE: (FieldMove.CUT, "the tree"),
    Collision.WHIRLPOOL: (FieldMove.WHIRLPOOL, "the whirlpool"),
}
WALK_IN_GRASS, WALK_IN_CAVE, SURF_ABOUT = "Walk in the tall grass", "Walk about", "Surf about"
FISH = "Fish"


def moves_with_a_use(terrain: Terrain, objects: Iterable[MapObject]) -> frozenset[FieldMove]:
    """The field moves that have something to work on. No other changes a map's sites."""
    codes, kinds = terrain.all_codes, {obj.kind for obj in objects}
    has_a_use = {
        FieldMove.CUT: Collision.TREE in codes,
        FieldMove.HEADBUTT: Collision.HEADBUTT_TREE in codes,
        FieldMove.SURF: not codes.isdisjoint(terrain.water),
        FieldMove.WATERFALL: Collision.WATERFALL in codes,
        FieldMove.WHIRLPOOL: Collision.WHIRLPOOL in codes,
        FieldMove.ROCK_SMASH: ObjectKind.ROCK in kinds,
        FieldMove.STRENGTH: ObjectKind.BOULDER in kinds,
    }
    return frozenset(move for move, has in has_a_use.items() if has)


def pushes(reach: Reach) -> Iterator[Site]:
    field, terrain = reach.field, reach.terrain
    for obj in field.objects if FieldMove.STRENGTH in field.moves else ():
        if obj.kind is not ObjectKind.BOULDER:
            continue
        [at] = obj.tiles
        singles = list(boulders.pushes(terrain, reach.paths, at, reach.blocked))
        for route, _ in singles:
            label = f"Push the boulder at {at} {route[-1].direction.compass}"
            yield Site(label, Use.PUSH, route, at)
        if singles and any(terrain.tiles([Collision.PIT])):
            others = reach.blocked - {at}
            for hole, route in boulders.into_holes(
                terrain, field.tile, at, others, reach.warps
            ).items():
                yield Site(f"Push {obj.name} into the hole at {hole}", Use.PUSH, route, at)


def obstacles(reach: Reach) -> Iterator[Candidate]:
    moves = reach.field.moves
    for code, (move, name) in _IN_THE_WAY.items():
        for tile in reach.terrain.tiles([code]) if move in moves else ():
            ways = [way for way in reach.beside(tile) if _step_of(reach, way, move)]
            yield cleared(move, f"{name} at {tile}", ways)
    if FieldMove.HEADBUTT in moves:
        trees = reach.terrain.tiles([Collision.HEADBUTT_TREE])
        yield cleared(FieldMove.HEADBUTT, "a tree", [w for t in trees for w in reach.beside(t)])


def waters(reach: Reach) -> Iterator[Candidate]:
    terrain, moves, to = reach.terrain, reach.field.moves, reach.paths.to
    afloat = terrain.at(reach.field.tile) in terrain.water
    if not afloat:
        shore = [
            Approach(to[spot], spot, False, step.to, step.direction)
            for spot, step in terrain.shore
            if spot in to
        ]
        yield Candidate(FISH, Use.FACE, shore)
        if FieldMove.SURF in moves:
            yield _entered(reach, FieldMove.SURF, shore)
    if FieldMove.WATERFALL in moves:
        falls = terrain.tiles([Collision.WATERFALL])
        yield _entered(
            reach, FieldMove.WATERFALL, [w for t in falls for w in reach.beside(t, Direction.UP)]
        )


def wild_ground(reach: Reach) -> Iterator[Candidate]:
    terrain = reach.terrain
    yield _pacing(reach, WALK_IN_GRASS, terrain.tiles(GRASS))
    if reach.field.map.has_wild_floor:
        yield _pacing(reach, WALK_IN_CAVE, terrain.tiles([Collision.FLOOR]))
    if terrain.at(reach.field.tile) in terrain.water:
        yield _pacing(reach, SURF_ABOUT, terrain.tiles([Collision.WATER]))


def _pacing(reach: Reach, label: str, ground: Iterable[Tile]) -> Candidate:
    """The nearest tile of it, and the direction of one beside it to step to and from."""
    to, steps = reach.paths.to, reach.terrain.steps
    patch = {tile for tile in ground if tile in to}
    ways = (
        Approach(to[tile], tile, False, tile, step.direction)
        for tile in sorted(patch, key=lambda tile: (to[tile], tile))
        for step in steps(tile)
        if step.to in patch and Step(step.direction.opposite, tile) in steps(step.to)
    )
    return Candidate(label, Use.PACE, list(islice(ways, 1)))


def cleared(move: FieldMove, name: str, ways: Sequence[Approach]) -> Candidate:
    ways = [w._replace(then=(Step(w.facing, w.spot, move),), facing=None) for w in ways if w.facing]
    return Candidate(f"Use {move} on {name}", Use.FOLLOW, ways)


def _entered(reach: Reach, move: FieldMove, ways: Sequence[Approach]) -> Candidate:
    ways = [w._replace(then=(s,), facing=None) for w in ways if (s := _step_of(reach, w, move))]
    return Candidate(f"Use {move}", Use.FOLLOW, ways)


def _step_of(reach: Reach, way: Approach, move: FieldMove) -> Step | None:
    steps = reach.terrain.steps(way.spot)
    return next((s for s in steps if s.direction is way.facing and s.use is move), None)
