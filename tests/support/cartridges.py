"""Cartridges that hold nothing of the game."""


def image(title=b"POKEMON_GLDAAUE", size=2**21):
    """A blank cartridge with only a header."""
    data = bytearray(size)
    data[0x104:0x108] = bytes.fromhex("ceed6666")
    data[0x134 : 0x134 + len(title)] = title
    data[0x143], data[0x147], data[0x149] = 0x80, 0x10, 0x03  # colour; a clock and saves
    data[0x148] = (size // 2**15).bit_length() - 1
    data[0x14D] = (-sum(data[0x134:0x14D]) - 25) & 0xFF
    return bytes(data)


def hangul(text):
    """As the Korean game stores syllables: EUC-KR's order, in tables of 240 that skip 0x50-0x5F."""
    stored = b""
    for syllable in text:
        row, cell = syllable.encode("euc_kr")
        table, place = divmod((row - 0xB0) * 96 + cell - 0xA0, 240)
        stored += bytes([table + 1, place if place < 0x50 else place + 16])
    return stored
