"""The game's character set, which its names and its screen share.

Text is read from cells, one character for each square of the screen. One below U+0100 stands for
the tile of that number, and any other for itself.
"""

import re
from string import ascii_lowercase, ascii_uppercase, digits

from tallgrass_harness.games.gold.cartridge.hangul import tall_letters
from tallgrass_harness.games.gold.cartridge.profile import Language

END = 0x50
BLANK = "\x7f"
FIRST_FONT_TILE = 0x80
# Alone, each of these short forms' tiles is as often part of a picture.
_POKE, _NARROW_POKE, _SHORT_POKE = "\x8f\x8e\x8a\xea", "\x70\x71", "\x54"
_KOREAN_SHORT_FORMS = {"\x34": "", "\x47": "포켓몬", "\x4a": "기술머신"}
_KOREAN_CODE = re.compile(f"[\x01-\x0b].|[{''.join(_KOREAN_SHORT_FORMS)}]", re.DOTALL)
_FULL_WIDTH = 0xFEE0


def _run(first: int, glyphs: str | list[str]) -> dict[int, str]:
    return dict(enumerate(glyphs, first))


GLYPHS = {
    0x6E: " Lv",
    0x75: "…",
    **_run(FIRST_FONT_TILE, ascii_uppercase + "():;[]"),
    **_run(0xA0, ascii_lowercase),
    **_run(0xD0, [f"'{letter}" for letter in "dlmrstv"]),
    **_run(0xE0, ["'", "PK", "MN", "-"]),
    **_run(0xE6, "?!.&é→"),
    **_run(0xEF, "♂¥×./,♀" + digits),
}
_WORDS = {
    **dict.fromkeys(range(0x100), " "),
    **GLYPHS,
    **{code + _FULL_WIDTH: chr(code) for code in range(ord("!"), ord("~") + 1)},
}


def as_cells(tiles: bytes) -> str:
    return tiles.decode("latin-1")


def decode(cells: str) -> str:
    """Read cells as words. Borders, cursors and pictures become white space.

    >>> decode(as_cells(bytes([0xED, 0x87, 0xA8, 0x7F, 0x7F, 0xF7, 0xE7, 0x7C])))
    'Hi 1!'
    """
    return " ".join(cells.replace(_NARROW_POKE, _POKE).translate(_WORDS).split())


def decode_name(data: bytes, language: Language) -> str:
    """Read a name as it is stored, where one byte can stand for a word."""
    stored = as_cells(data.partition(bytes([END]))[0])
    if language.has_hangul:
        return decode(_KOREAN_CODE.sub(_korean_cells, stored))
    return decode(stored.replace(_SHORT_POKE, _POKE))


def _korean_cells(found: re.Match[str]) -> str:
    if (code := found[0]) in _KOREAN_SHORT_FORMS:
        return _KOREAN_SHORT_FORMS[code]
    return tall_letters().get((ord(code[0]), ord(code[1])), BLANK)
