"""The English game's character set, which its names and its screen tiles share."""

from string import ascii_lowercase, ascii_uppercase, digits

END = 0x50
SPACE = 0x7F
# Alone, each of these short forms' tiles is as often part of a picture.
_POKE, _NARROW_POKE, _SHORT_POKE = b"\x8f\x8e\x8a\xea", b"\x70\x71", b"\x54"


def _run(first: int, glyphs: str | list[str]) -> dict[int, str]:
    return dict(enumerate(glyphs, first))


_GLYPHS = {
    0x6E: " Lv",
    0x75: "…",
    **_run(0x80, ascii_uppercase + "():;[]"),
    **_run(0xA0, ascii_lowercase),
    **_run(0xD0, [f"'{letter}" for letter in "dlmrstv"]),
    **_run(0xE0, ["'", "PK", "MN", "-"]),
    **_run(0xE6, "?!.&é→"),
    **_run(0xEF, "♂¥×./,♀" + digits),
}


def decode(tiles: bytes) -> str:
    """Read tiles as words. Borders, cursors and pictures become white space.

    >>> decode(bytes([0xED, 0x87, 0xA8, 0x7F, 0x7F, 0xF7, 0xE7, 0x7C]))
    'Hi 1!'
    """
    tiles = tiles.replace(_NARROW_POKE, _POKE)
    return " ".join("".join(_GLYPHS.get(tile, " ") for tile in tiles).split())


def decode_name(data: bytes) -> str:
    """Read a name as it is stored, where one byte can stand for POKé."""
    return decode(data.partition(bytes([END]))[0].replace(_SHORT_POKE, _POKE))
