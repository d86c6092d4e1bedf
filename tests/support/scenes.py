"""Made-up maps and Pokémon, for testing the harness's logic with no cartridge."""

from pathlib import Path

from tallgrass_harness.games.gold.advice.current import Advice, Trainee
from tallgrass_harness.games.gold.cartridge.tables import MoveData
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.observation import (
    Field,
    MapObject,
    Move,
    ObjectKind,
    Observation,
    Pokemon,
)
from tallgrass_harness.games.gold.situations.scene import Scene
from tallgrass_harness.games.gold.world.geometry import Direction, Tile
from tallgrass_harness.games.gold.world.maps import Connection, Environment, Map, MapId, Warp
from tallgrass_harness.games.gold.world.terrain import Collision, Terrain
from tallgrass_walkthrough.schema import Chapter, Done, Source, Step

HERE, THERE = MapId(1, 1), MapId(1, 2)
NAMES = {HERE: "HERE", THERE: "THERE"}
WALL = 0x07
LAND = {
    '"': Collision.TALL_GRASS,
    "~": Collision.ICE,
    "v": Collision.LEDGE + 3,
    "^": Collision.FENCE + 2,
    "D": Collision.DOOR,
    "L": Collision.LADDER,
    "M": Collision.MAT_DOWN,
    "H": Collision.PIT,
    ".": Collision.FLOOR,
}
WATER = {
    "s": Collision.WATER,
    "O": Collision.WHIRLPOOL,
    "F": Collision.WATERFALL,
    ">": Collision.CURRENT,
}
TREES = {"T": Collision.TREE, "t": Collision.HEADBUTT_TREE}
CODES = {"#": WALL, "=": Collision.COUNTER, "B": 0x91, **TREES, **LAND, **WATER}
OBJECTS = {
    "p": ("Pat", ObjectKind.PERSON),
    "w": ("Pat", ObjectKind.PERSON),
    "b": ("the boulder", ObjectKind.BOULDER),
    "r": ("the rock", ObjectKind.ROCK),
}


def field_of(drawing, *, at=None, signs=(), flags=b"", moves=()):
    """@ is the player, p someone standing, w someone wandering. D, L, M, H and x are warps.

    A + lies beyond the map's east edge, in the next map.
    """
    rows = drawing.split()
    cells = {Tile(x, y): char for y, row in enumerate(rows) for x, char in enumerate(row)}
    codes = {tile: CODES.get(char, Collision.FLOOR) for tile, char in cells.items()}
    size = len(rows[0]) - ("+" in drawing), len(rows)
    terrain = Terrain(*size, codes, set(LAND.values()), set(WATER.values()))
    warps = tuple(Warp(tile, THERE, n) for n, (tile, c) in enumerate(cells.items()) if c in "DLMHx")
    edges = {Direction.RIGHT: Connection(THERE)} if "+" in drawing else {}
    map_ = Map(HERE, "HERE", Environment.INDOOR, 0, 0, 0, 0, b"", edges, warps, tuple(signs))
    objects = tuple(
        MapObject(*OBJECTS[c], (t,), c == "w") for t, c in cells.items() if c in OBJECTS
    )
    tile = Tile(*at) if at else next(tile for tile, char in cells.items() if char == "@")
    return Field(map_, terrain, tile, Direction.DOWN, objects, flags=flags, moves=frozenset(moves))


def pokemon(name="FERN", hp=20, level=5, pp=(10, 10), types=("GRASS",), moves=None, **more):
    data = moves or (MoveData("POKE", "NORMAL", 35, pp=10), MoveData("STARE", "NORMAL", 0, pp=10))
    known = tuple(map(Move, data, [move.pp for move in moves] if moves else pp))
    return Pokemon(name, level, hp, 20, None, types, known, 2 * level, 2 * level, **more)


def advice_of(level=0, trainees=(), **step):
    """`trainees` are slots of the party, each to be trained to the level."""
    source = Source(Path("made up"), 1, ())
    step = Step("only", source, "Win.", Done(), level=level, **step)
    chapter = Chapter(source, "One", (step,), refuse=("secret",))
    return Advice(chapter, step, tuple(Trainee(slot, level) for slot in trainees))


def scene_of(wait, party=(), bag=None, *, advice=None, history=None, **shown):
    seen = Observation(wait, HERE, 0, 100, tuple(party), bag or {}, **shown)
    return Scene(seen, "HERE", advice, history or History())


def options_of(decision):
    return {option.label: option.description for option in decision.options}
