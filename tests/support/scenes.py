"""Made-up maps and Pokémon, for testing the harness's logic with no cartridge."""

from tallgrass_harness.gold.cartridge.tables import MoveData
from tallgrass_harness.gold.observation import Field, Figure, Move, Observation, Pokemon
from tallgrass_harness.gold.world.geometry import Direction, Tile
from tallgrass_harness.gold.world.maps import Environment, Map, MapId, Warp
from tallgrass_harness.gold.world.terrain import Collision, Terrain

HERE, THERE = MapId(1, 1), MapId(1, 2)
NAMES = {HERE: "HERE", THERE: "THERE"}
WALL = 0x07
CODES = {
    "#": WALL,
    '"': Collision.TALL_GRASS,
    "~": Collision.ICE,
    "=": Collision.COUNTER,
    "v": Collision.LEDGE + 3,
    "^": Collision.FENCE + 2,
    "D": Collision.DOOR,
    "L": Collision.LADDER,
    "M": Collision.MAT_DOWN,
    "B": 0x91,
}
LAND = {Collision.FLOOR, *CODES.values()} - {WALL, Collision.COUNTER, 0x91}


def field_of(drawing, *, at=None, signs=(), flags=b""):
    """@ is the player, p someone standing, w someone wandering. D, L, M and x are listed as warps.

    A + lies beyond the map's east edge, in the next map.
    """
    rows = drawing.split()
    cells = {Tile(x, y): char for y, row in enumerate(rows) for x, char in enumerate(row)}
    codes = {tile: CODES.get(char, Collision.FLOOR) for tile, char in cells.items()}
    terrain = Terrain(len(rows[0]) - ("+" in drawing), len(rows), codes, LAND)
    warps = tuple(Warp(tile, THERE) for tile, char in cells.items() if char in "DLMx")
    edges = {Direction.RIGHT: THERE} if "+" in drawing else {}
    map_ = Map(HERE, "HERE", Environment.INDOOR, 0, 0, 0, 0, b"", edges, warps, tuple(signs))
    people = tuple(Figure("Pat", True, (t,), c == "w") for t, c in cells.items() if c in "pw")
    tile = Tile(*at) if at else next(tile for tile, char in cells.items() if char == "@")
    return Field(map_, terrain, tile, Direction.DOWN, people, flags=flags)


def pokemon(name="FERN", hp=20, level=5, pp=(10, 10)):
    data = (MoveData("POKE", "NORMAL", 35), MoveData("STARE", "NORMAL", 0))
    moves = tuple(map(Move, data, pp))
    return Pokemon(name, level, hp, 20, None, ("GRASS",), moves)


def observation(wait, party=(), bag=None, **shown):
    return Observation(wait, HERE, 0, 100, tuple(party), bag or {}, **shown)


def options_of(decision):
    return {option.label: option.description for option in decision.options}
