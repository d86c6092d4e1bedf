"""Builds the made-up game's cartridge: its tables, its maps and the routines that get hooks."""

import struct
from functools import cache

from tallgrass_harness.games.gold.cartridge.profile import Symbol, english
from tallgrass_harness.games.gold.cartridge.text import END, GLYPHS
from tallgrass_harness.games.gold.machine.waits import CALLS
from tallgrass_harness.games.gold.world.geometry import Direction
from tallgrass_harness.games.gold.world.terrain import Collision
from tests.support import scenes
from tests.support.cartridges import image
from tests.support.made_up_gold import world

MENU_LOOP = "_ScrollingMenuJoypad.loopRTC"
CALL, RETURN = b"\xcd", b"\xc9"
_BANK_SIZE, _MAPS_BANK = 0x4000, 3
_TILES = {" ": 0x7F} | {glyph: code for code, glyph in GLYPHS.items()}
_CODES = scenes.CODES | {"P": Collision.PC}
_SIDE_BITS = {Direction.LEFT: 2, Direction.RIGHT: 1}
# The harness checks a symbol file by finding each of these variables in its routine.
_USES = {
    "CommonBattleMenu": "wBattleMenuCursorPosition",
    "BuySellToss_InterpretJoypad": "wItemQuantityChange",
    "PartyMenuSelect": "wPartyCount",
}


def tiles(text):
    return bytes(_TILES[letter] for letter in text)


def stored(*names):
    return b"".join(tiles(name) + bytes([END]) for name in names)


def word(number):
    return number.to_bytes(2, "little")


class Rom:
    """An image that is filled bank by bank, and its symbols. Those of RAM are Gold's."""

    def __init__(self):
        self.data = bytearray(image(b"MADE UP", 4 * _BANK_SIZE))
        self.symbols = {name: at for name, at in english().symbols.items() if at.address >= 0x8000}
        self.free = [0x200, _BANK_SIZE, _BANK_SIZE, _BANK_SIZE]
        self._blocks = [bytes([Collision.VOID] * 4)]

    def add(self, bank, data, name=None):
        """Gives the address at which it was put."""
        address, self.free[bank] = self.free[bank], self.free[bank] + len(data)
        assert self.free[bank] <= _BANK_SIZE * (2 if bank else 1)
        start = bank * _BANK_SIZE + address % _BANK_SIZE
        self.data[start : start + len(data)] = data
        if name:
            self.symbols[name] = Symbol(bank, address)
        return address

    def blocks_of(self, rows):
        """A drawing as rows of block numbers. A block is two tiles by two."""

        def number(x, y):
            block = bytes(_CODES[rows[y + dy][x + dx]] for dy in (0, 1) for dx in (0, 1))
            if block not in self._blocks:
                self._blocks.append(block)
            return self._blocks.index(block)

        return [[number(x, y) for x in range(0, len(rows[0]), 2)] for y in range(0, len(rows), 2)]

    def add_tables(self):
        def table(name, rows):
            self.add(2, b"".join(rows), name)

        species = [world.SPECIES.get(n, (f"KIND {n}", 0, 0, 0)) for n in range(1, 252)]
        moves = [world.MOVES.get(n, (f"MOVE {n}", 10, 0, 255, 5)) for n in range(1, 252)]
        items = [world.ITEMS.get(n, (f"ITEM {n}", 10, 0, 0)) for n in range(1, 256)]
        self.add(1, b"".join(struct.pack("<7xBB15xQ", *one[1:]) for one in species), "BaseData")
        table("PokemonNames", (stored(one[0]).ljust(10) for one in species))
        table("MoveNames", (stored(one[0]) for one in moves))
        rows = ((world.EFFECTS.get(n, 0), *one[1:]) for n, one in enumerate(moves, 1))
        table("Moves", (struct.pack("x5Bx", *row) for row in rows))
        table("ItemNames", (stored(one[0]) for one in items))
        table("ItemAttributes", (struct.pack("<HB3xB", *one[1:]) for one in items))
        table("TMHMMoves", [bytes([world.SPARKLE, *range(150, 206)])])
        table("SpriteMons", [bytes([world.MOTH])])
        table(
            "TypeNames", [word(self.add(2, stored(world.TYPES.get(n, "ODD")))) for n in range(28)]
        )
        table("Landmarks", [bytes(2) + word(self.add(2, stored(n))) for n in world.LANDMARKS])
        table("Flypoints", (bytes([point + 1, point]) for point in range(24)))
        table("SpawnPoints", (bytes([1, *landing]) for landing in world.LANDINGS * 12))
        table("MenuHeader_BuySell.MenuData", [b"\0\2", stored("BUY", "SELL")])
        table("YesNoMenuHeader.MenuData", [b"\0\2", stored("YES", "NO")])
        table("Font", (bytes([letter + 1] * 8) for letter in range(128)))
        kinds = dict.fromkeys(scenes.LAND.values(), 0) | dict.fromkeys(scenes.WATER.values(), 1)
        table("CollisionPermissionTable", [bytes(kinds.get(code, 15) for code in range(256))])

    def add_maps(self):
        bank = _MAPS_BANK
        headers = b"".join(
            struct.pack(
                "<BBBHB3x", bank, one.tileset, one.environment, self._add_map(one), one.landmark
            )
            for one in world.PLACES.values()
        )
        first = self.add(bank, headers)
        # All maps are in the first of 26 groups, and the last group ends at this symbol.
        end = self.add(bank, b"", "NewBarkTown_MapAttributes")
        self.add(bank, word(first) + word(end) * 25, "MapGroupPointers")
        collisions = self.add(bank, b"".join(self._blocks).ljust(1024, b"\xff"))
        self.add(bank, struct.pack("<6xBH6x", bank, collisions) * 32, "Tilesets")

    def add_routines(self):
        """Each returns at once, but for menus, which all call one loop as Gold's do."""

        def routine(name, callee=None):
            if name not in self.symbols:
                call = CALL + word(self.symbols[callee].address) if callee else b""
                used = word(self.symbols[_USES[name]].address) if name in _USES else b""
                self.add(0, call + RETURN + used, name)

        routine(MENU_LOOP)
        for caller, callee in CALLS:
            routine(callee, MENU_LOOP)
            routine(caller, callee)
        for name in english().symbols:
            routine(name)

    def _add_map(self, place):
        def counted(entries):
            return bytes([len(entries)]) + b"".join(entries)

        bank, blocks, callbacks = _MAPS_BANK, self.blocks_of(place.rows()), []
        if place.hidden_door:
            x, y = place.hidden_door
            door = self.blocks_of(place.rows(is_open=True))[y // 2][x // 2]
            # Check the flag, jump to the end if it is clear, change the block, end.
            end = self.free[bank] + 10
            script = struct.pack("<BHBH5B", 0x31, world.CAVE_IS_OPEN, 8, end, 0x79, x, y, door, 0)
            callbacks = [b"\1" + word(self.add(bank, script))]
        warps = [bytes([y, x, entry, 1, to]) for (x, y), (to, entry) in place.warps.items()]
        signs = [struct.pack("<3BH", y, x, kind, x) for (x, y), kind in place.signs.items()]
        people = [
            struct.pack("<4B7xH", one.sprite, one.y + 4, one.x + 4, one.movement, one.flag)
            for one in place.people
        ]
        attributes = struct.pack(
            "<xBBBHBHHB",
            len(blocks),
            len(blocks[0]),
            bank,
            self.add(bank, b"".join(map(bytes, blocks))),
            bank,
            self.add(bank, counted([]) + counted(callbacks)),
            self.add(bank, bytes(2) + b"".join(map(counted, (warps, [], signs, people)))),
            sum(_SIDE_BITS[side] for side in place.sides),
        )
        sides = b"".join(struct.pack("<BB7xb2x", 1, *side) for side in place.sides.values())
        return self.add(bank, attributes + sides)


@cache
def rom():
    """All but the program."""
    built = Rom()
    built.add_tables()
    built.add_maps()
    built.add_routines()
    return built
