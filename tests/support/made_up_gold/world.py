"""The names, maps and walkthrough of a made-up game that is stored as Gold stores its own."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Direction
from tallgrass_harness.games.gold.world.maps import Environment, SignKind

TYPES = {0: "NORMAL", 8: "GHOST", 20: "FIRE", 21: "WATER", 22: "GRASS"}
FERN, REED, MOTH, WISP = 1, 2, 3, 4
# Each has a name, two types, and the bits of the machines that it can learn from.
SPECIES = {
    FERN: ("FERN", 22, 22, 0b1),
    REED: ("REED", 22, 21, 0),
    MOTH: ("MOTH", 0, 0, 0),
    WISP: ("WISP", 8, 8, 0),
}
POKE, STARE, SPARKLE = 1, 2, 3
# Each has a name, power, type, accuracy out of 255, and PP.
MOVES = {
    POKE: ("POKE", 40, 0, 255, 30),
    STARE: ("STARE", 0, 0, 255, 20),
    SPARKLE: ("SPARKLE", 90, 20, 204, 10),
    **{move.value: (str(move), 50, 0, 255, 15) for move in FieldMove},
}
# By move, Gold's number for its effect: this one lowers defense.
EFFECTS = {STARE: 19}
# Medicine, the bicycle, the rod and mail are known by Gold's numbers for them.
TONIC, NET, CHARM, SCOOTER, POLE, LETTER = 0x12, 0x02, 0x03, 0x07, 0x3A, 0x9E
# Each has a name, price, effect when held, and its uses outside and inside battle as two digits.
ITEMS = {
    TONIC: ("TONIC", 30, 0, 0x55),
    NET: ("NET", 200, 0, 0x06),
    CHARM: ("CHARM", 5000, 1, 0x00),
    SCOOTER: ("SCOOTER", 0, 0, 0x60),
    POLE: ("POLE", 0, 0, 0x60),
    LETTER: ("LETTER", 0, 0, 0x00),
}
LANDMARKS = ("", "FERNWICK", "GREY MOOR", "OWL CAVE")

# The numbers of sprites, of ways to move, and of the story's flags.
BOY, GIRL, OLD_MAN, NURSE, CLERK, SAILOR = 0x27, 0x28, 0x2F, 0x37, 0x39, 0x49
BALL, BOULDER, FIRST_POKEMON, FIRST_VARIABLE = 0x54, 0x5A, 0x80, 0xF0
STANDS, IS_PUSHED = 0x06, 0x19
CAVE_IS_OPEN, BALL_IS_TAKEN = 5, 6


class Person(NamedTuple):
    sprite: int
    x: int
    y: int
    movement: int = STANDS
    # It is away while this is set.
    flag: int = 0xFFFF


@dataclass(frozen=True)
class Place:
    """A map, drawn as in tests/support/scenes.py, with P for a PC."""

    landmark: int
    environment: Environment
    tileset: int
    drawing: str
    # By tile: the map that it leads to, and which of that map's warps, from 1.
    warps: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)
    people: tuple[Person, ...] = ()
    signs: dict[tuple[int, int], SignKind] = field(default_factory=dict)
    # By side: the next map, and the column at which it is entered.
    sides: dict[Direction, tuple[int, int]] = field(default_factory=dict)
    # The tile that becomes a door once the cave is open.
    hidden_door: tuple[int, int] | None = None

    def rows(self, *, is_open=False):
        rows = [list(row) for row in self.drawing.split()]
        if is_open and self.hidden_door:
            rows[self.hidden_door[1]][self.hidden_door[0]] = "D"
        return rows


HOME, TOWN, MOOR, CAVE, BEDROOM = range(1, 6)
PLACES = {
    HOME: Place(
        1,
        Environment.INDOOR,
        0x05,
        "#P#B## ...... ...... ..M...",
        warps={(2, 3): (TOWN, 1)},
        people=(Person(OLD_MAN, 5, 1), Person(NURSE, 0, 3), Person(CLERK, 5, 3)),
    ),
    TOWN: Place(
        1,
        Environment.TOWN,
        0x01,
        "#D###### ........ ..#T#... ..#.#... ss###... ss###...",
        warps={(1, 0): (HOME, 1)},
        people=(Person(BALL, 3, 3, flag=BALL_IS_TAKEN), Person(SAILOR, 5, 5)),
        signs={(6, 0): SignKind.ANY_SIDE, (4, 0): SignKind.HIDDEN_ITEM},
        sides={Direction.RIGHT: (MOOR, 0)},
    ),
    MOOR: Place(
        2,
        Environment.ROUTE,
        0x01,
        '###### ...... ..""#. ..""#. ...... ######',
        warps={(4, 0): (CAVE, 1)},
        people=(Person(FIRST_POKEMON, 5, 4), Person(FIRST_VARIABLE, 3, 4)),
        sides={Direction.LEFT: (TOWN, 7)},
        hidden_door=(4, 0),
    ),
    CAVE: Place(
        3,
        Environment.CAVE,
        0x18,
        "###### #...H# #....# #M####",
        warps={(1, 3): (MOOR, 1), (4, 1): (HOME, 1)},
        people=(Person(BOULDER, 2, 1, IS_PUSHED),),
    ),
    BEDROOM: Place(
        1, Environment.INDOOR, 0x13, "#### ...#", people=(Person(BOY, 0, 1), Person(GIRL, 2, 1))
    ),
}
# Where each of the first fly points lands.
LANDINGS = [(TOWN, 1, 1), (MOOR, 0, 1)]

WALKTHROUGH = """
format_version = 1
title = "To the badge"
train = "GREY MOOR"

[[step]]
goal = "Get a partner from the old man."
place = "FERNWICK home"
do = ["Talk to the old man"]
done.party_has = "FERN"

[[step]]
goal = "Buy two nets."
place = "FERNWICK home"
do = ["Talk to the clerk", "BUY", "Buy NET", "Take 2"]
done.item = "NET x2"

[[step]]
goal = "Beat the sailor."
place = "FERNWICK"
do = ["Talk to the sailor"]
level = 6
done.badge = "ZEPHYR"
"""
