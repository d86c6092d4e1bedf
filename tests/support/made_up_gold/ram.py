"""Writes the made-up game's state where the harness reads Gold's."""

import struct
from dataclasses import dataclass

from tallgrass_harness.games.gold.world.geometry import DIRECTIONS, Direction
from tests.support.made_up_gold import world
from tests.support.made_up_gold.rom import rom, stored, tiles

_WIDTH, _HEIGHT, _BORDER_BLOCKS = 20, 18, 3
EGG = 0xFD


@dataclass
class Mon:
    species: int = world.FERN
    level: int = 5
    moves: tuple[int, ...] = (world.POKE, world.STARE)
    hp: int = 20
    item: int = 0
    status: int = 0
    # The PP that its first move has lost, and how often they have been raised by a fifth.
    spent: int = 0
    raised: int = 0

    @property
    def name(self):
        return "EGG" if self.species == EGG else world.SPECIES[self.species][0]

    def packed(self, layout, *more):
        pp = [world.MOVES[move][4] for move in self.moves]
        pp[0] += self.raised * (pp[0] // 5 + 0x40) - self.spent
        stats = (self.level, self.status, self.hp, 20, 2 * self.level, 3 * self.level)
        return struct.pack(
            layout, self.species, self.item, bytes(self.moves), bytes(pp), *stats, *more
        )


class Ram:
    """One bank of each kind of memory, by address."""

    def __init__(self):
        self.data = bytearray(0x10000)

    def __getitem__(self, name):
        return self.data[rom().symbols[name].address]

    def __setitem__(self, name, value):
        self.put(name, [value] if isinstance(value, int) else value)

    def put(self, name, data, offset=0):
        start = rom().symbols[name].address + offset
        self.data[start : start + len(data)] = bytes(data)

    def set_bits(self, name, numbers, size):
        self[name] = sum(1 << number for number in numbers).to_bytes(size, "little")

    def clear_screen(self):
        self["wTilemap"] = tiles(" " * _WIDTH * _HEIGHT)

    def write(self, text, x, y):
        self.put("wTilemap", tiles(text), y * _WIDTH + x)

    def text_box(self, text):
        """A slash starts the second line."""
        first, _, second = text.partition("/")
        rows = [b"\x7c" + tiles(line.ljust(18)) + b"\x7c" for line in ("", first, "", second)]
        self.put("wTilemap", b"\x79" + b"\x7a" * 18 + b"\x7b" + b"".join(rows), 12 * _WIDTH)

    def menu(self, entries, columns=1, spacing=1, flags=0, buttons=0x03):
        """At the screen's top left. `buttons` are those that end it: A and B."""
        for index, entry in enumerate(entries):
            row, column = divmod(index, columns)
            self.write(entry.ljust(_WIDTH // columns - 1), 1 + 9 * column, row * spacing)
        rows = len(entries) // columns
        self["w2DMenuCursorInitY"] = [0, 0, rows, columns, flags, 0, 16 * spacing + 9, buttons]

    def set_cursor(self, row, column=0):
        self["wMenuCursorY"] = [row + 1, column + 1]

    def set_player(self, x, y, facing=Direction.DOWN):
        self.put("wObjectStructs", [x + 4, y + 4], 16)
        self["wPlayerDirection"] = 4 * DIRECTIONS.index(facing)

    def set_map(self, number, rows, people, flags=()):
        blocks, sides = rom().blocks_of(rows), world.PLACES[number].sides
        empty = [0] * _BORDER_BLOCKS
        beyond = {side: rom().blocks_of(world.PLACES[to].rows()) for side, (to, _) in sides.items()}
        margin = bytes(_BORDER_BLOCKS * (len(blocks[0]) + 2 * _BORDER_BLOCKS))
        middle = b""
        for y, row in enumerate(blocks):
            west = beyond[Direction.LEFT][y][-3:] if Direction.LEFT in sides else empty
            east = beyond[Direction.RIGHT][y][:3] if Direction.RIGHT in sides else empty
            middle += bytes(west + row + east)
        self["wMapGroup"], self["wOverworldMapBlocks"] = [1, number], margin + middle + margin
        listed = (struct.pack("5B11x", 255, p.sprite, p.y + 4, p.x + 4, p.movement) for p in people)
        self["wMapObjects"] = (bytes(16) + b"".join(listed)).ljust(256, b"\0")
        self["wObjectMasks"] = [0, *(one.flag in flags for one in people)]

    def set_party(self, party):
        self["wPartyCount"], self["wPartySpecies"] = len(party), [mon.species for mon in party]
        self["wPartyMons"] = b"".join(mon.packed(">BB4s17x4s4xBBxHHH4xH2x") for mon in party)

    def set_box(self, box):
        self["sBoxCount"] = [len(box), *(mon.species for mon in box)]
        self["sBoxMons"] = b"".join(struct.pack("2x4s25xB", bytes(m.moves), m.level) for m in box)

    def set_pockets(self, items, balls, key_items):
        """Each is a mapping from item to count."""
        for name, pocket in (("wNumItems", items), ("wNumBalls", balls)):
            self[name] = [len(pocket), *(number for pair in pocket.items() for number in pair)]
        self["wNumKeyItems"] = [len(key_items), *key_items]

    def set_battlers(self, ours, theirs):
        for name, mon in (("wBattleMon", ours), ("wEnemyMon", theirs)):
            types = bytes(world.SPECIES[mon.species][1:3])
            self[name] = mon.packed(">BB4s2x4sxBBxHHH4xH2x2s", types)
        self["wEnemyMonNickname"] = stored(theirs.name)
