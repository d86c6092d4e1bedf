"""What the screen shows, as the cells that `cartridge/text.py` reads."""

from collections.abc import Iterator
from functools import lru_cache

from tallgrass_harness.games.gold.cartridge.font import font_of
from tallgrass_harness.games.gold.cartridge.hangul import tall_letters
from tallgrass_harness.games.gold.cartridge.profile import Symbol
from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.cartridge.text import BLANK, FIRST_FONT_TILE, GLYPHS, as_cells
from tallgrass_harness.games.gold.machine.emulator import Emulator

WIDTH, HEIGHT = 20, 18
# The text box fills the screen's last six rows; its lowest border holds only the blinking arrow.
_BOX_START, _BOX_SIZE = 12 * WIDTH, 5 * WIDTH
TOP_BORDER = "\x79" + "\x7a" * (WIDTH - 2) + "\x7b"
_TILE_BYTES, _TILES, _TILE_ZERO = 16, 0x100, 0x9000
# A cell's attribute has a bit for the second bank of video memory, which holds only tall letters.
_IS_TALL = bytes(attribute >> 3 & 1 for attribute in range(0x100))
_TALL_BANK, _IN_USE = 1, 0x80
_WON = {0xF0: "₩"}


class Display:
    """Reads a screen on which one tile is one letter."""

    def __init__(self, emulator: Emulator, cartridge: Cartridge) -> None:
        self._emulator, self._cartridge = emulator, cartridge
        self._tiles_at = cartridge.profile["wTilemap"]
        self._box_at = self._tiles_at.plus(_BOX_START)
        self._box_tiles = emulator.view(self._box_at, _BOX_SIZE)

    def box(self) -> str:
        """The text box's cells."""
        return as_cells(self._box_tiles.tobytes())

    def screen(self) -> str:
        return as_cells(self._emulator.read(self._tiles_at, WIDTH * HEIGHT))

    def letters_both_ways(self) -> Iterator[tuple[str | None, str | None]]:
        """Each letter in the text box twice: by its number, and by its pixels."""
        for tile in self._emulator.read(self._box_at, _BOX_SIZE):
            if tile >= FIRST_FONT_TILE and tile in GLYPHS:
                yield chr(tile), self._by_pixels(0, tile, 1)

    def _by_pixels(self, bank: int, tile: int, count: int) -> str | None:
        # A tile's number is signed.
        at = Symbol(bank, _TILE_ZERO + _TILE_BYTES * (tile - _TILES * (tile >= _TILES // 2)))
        return font_of(self._cartridge).match(self._emulator.in_bank(at, count * _TILE_BYTES))


class HangulDisplay(Display):
    """Reads the Korean game's screen, on which a letter can be two tiles tall.

    Such a letter is an even tile above the next, drawn when it is needed and noted in a table.
    It stands in its lower cell, on the row of the short letters around it.
    """

    def __init__(self, emulator: Emulator, cartridge: Cartridge) -> None:
        super().__init__(emulator, cartridge)
        self._attributes_at = cartridge.profile["wAttrmap"]
        self._table_at = cartridge.profile["wHangulTilesIndexTable"]
        # The box is read on every frame, and changes on few.
        self._merge = lru_cache(maxsize=1)(self._with_tall_letters)

    def box(self) -> str:
        return self._merge(*self._read(_BOX_START, _BOX_SIZE))

    def screen(self) -> str:
        return self._with_tall_letters(*self._read(0, WIDTH * HEIGHT))

    def letters_both_ways(self) -> Iterator[tuple[str | None, str | None]]:
        tiles, tall, table = self._read(_BOX_START, _BOX_SIZE)
        for _, upper in _pairs(tiles, tall):
            yield _by_table(table, upper), self._by_pixels(_TALL_BANK, upper, 2)

    def _read(self, start: int, size: int) -> tuple[bytes, bytes, bytes]:
        read = self._emulator.read
        tall = read(self._attributes_at.plus(start), size).translate(_IS_TALL)
        table = read(self._table_at, _TILES) if any(tall) else b""
        return read(self._tiles_at.plus(start), size), tall, table

    def _with_tall_letters(self, tiles: bytes, tall: bytes, table: bytes) -> str:
        short = as_cells(tiles).translate(_WON)
        cells = [BLANK if is_tall else cell for cell, is_tall in zip(short, tall, strict=True)]
        for at, upper in _pairs(tiles, tall):
            cells[at] = _by_table(table, upper) or self._by_pixels(_TALL_BANK, upper, 2) or BLANK
        return "".join(cells)


def display_of(emulator: Emulator, cartridge: Cartridge) -> Display:
    kind = HangulDisplay if cartridge.profile.language.has_hangul else Display
    return kind(emulator, cartridge)


def _pairs(tiles: bytes, tall: bytes) -> Iterator[tuple[int, int]]:
    """Each whole letter's lower cell and upper tile. One may be half drawn, or half covered."""
    for at in range(WIDTH, len(tiles)):
        upper = tiles[at - WIDTH]
        if tall[at] and tall[at - WIDTH] and not upper % 2 and tiles[at] == upper + 1:
            yield at, upper


def _by_table(table: bytes, upper: int) -> str | None:
    return tall_letters().get((table[upper] & ~_IN_USE, table[upper + 1]))
