"""Made-up maps and Pokémon, for testing the harness's logic with no cartridge."""

from pathlib import Path

from tallgrass_harness.gold.cartridge.tables import MoveData
from tallgrass_harness.gold.guide import Page
from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.observation import Field, Figure, Kind, Move, Observation, Pokemon
from tallgrass_harness.gold.situations.scene import Scene
from tallgrass_harness.gold.world.geometry import Direction, Tile
from tallgrass_harness.gold.world.maps import Connection, Environment, Map, MapId, Warp
from tallgrass_harness.gold.world.terrain import Collision, Terrain
from tallgrass_walkthrough.pages import Chapter, Done, Source, Step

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
CODES = {"#": WALL, "=": Collision.COUNTER, "B": 0x91, "T": Collision.TREE, **LAND, **WATER}
FIGURES = {
    "p": ("Pat", Kind.PERSON),
    "w": ("Pat", Kind.PERSON),
    "b": ("the boulder", Kind.BOULDER),
    "r": ("the rock", Kind.ROCK),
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
    figures = tuple(Figure(*FIGURES[c], (t,), c == "w") for t, c in cells.items() if c in FIGURES)
    tile = Tile(*at) if at else next(tile for tile, char in cells.items() if char == "@")
    return Field(map_, terrain, tile, Direction.DOWN, figures, flags=flags, moves=frozenset(moves))


def pokemon(name="FERN", hp=20, level=5, pp=(10, 10), types=("GRASS",), moves=None, **more):
    data = moves or (MoveData("POKE", "NORMAL", 35, pp=10), MoveData("STARE", "NORMAL", 0, pp=10))
    known = tuple(map(Move, data, [move.pp for move in moves] if moves else pp))
    return Pokemon(name, level, hp, 20, None, types, known, 2 * level, 2 * level, **more)


def page_of(level=0, **step):
    source = Source(Path("made up"), 1, ())
    step = Step("only", source, "Win.", Done(), level=level, **step)
    return Page(Chapter(source, "One", (step,), refuse=("secret",)), step, level)


def scene_of(wait, party=(), bag=None, *, page=None, history=None, **shown):
    seen = Observation(wait, HERE, 0, 100, tuple(party), bag or {}, **shown)
    return Scene(seen, "HERE", page, history or History())


def options_of(decision):
    return {option.label: option.description for option in decision.options}
