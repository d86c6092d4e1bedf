"""With no Korean cartridge at hand, these draw its screens and rename the English one's things."""

import hashlib
from contextlib import closing
from dataclasses import replace

import pytest

from tallgrass_harness.games.gold.advice.load import open_walkthrough, vocabulary_of
from tallgrass_harness.games.gold.cartridge.hangul import tall_letters
from tallgrass_harness.games.gold.cartridge.profile import ENGLISH, KOREAN, built_in
from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.cartridge.self_test import self_test
from tallgrass_harness.games.gold.cartridge.text import decode, decode_name
from tallgrass_harness.games.gold.game import Gold
from tallgrass_harness.games.gold.machine.controls import Controls
from tallgrass_harness.games.gold.machine.display import display_of
from tallgrass_harness.games.gold.machine.emulator import Emulator
from tallgrass_harness.games.gold.machine.transcript import Transcript
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import Cursor
from tallgrass_harness.games.gold.readers.screen import read_cursors, read_menu, read_screen
from tallgrass_harness.games.gold.world.atlas import atlas_of
from tallgrass_walkthrough.translation.translate import read_table
from tests.support.cartridges import hangul, image
from tests.support.gold import Player, cartridge, needs_cartridge

PROFILE = built_in(KOREAN)
TILES = {" ": 0x7F, "│": 0x7C, "A": 0x80, "₩": 0xF0, "3": 0xF9}
TALL_SIGNS = {"!": b"\x0b\x66", "?": b"\x0b\x67", "7": b"\x0b\xf7"}
SYLLABLES = [letter for (table, _), letter in tall_letters().items() if table < 11]


def pixels(code):
    return hashlib.md5(code).digest()


class Screen(Controls):
    """A real emulator's memory, drawn on as the game would."""

    def __init__(self):
        font = b"".join(pixels(code.to_bytes(2)) for code in range(0xC00))
        rom = bytearray(image(b"POKEMON_GLDAAUK"))
        rom[0x78 * 0x4000 : 0x7B * 0x4000] = font
        self.emulator, self.wait = Emulator(bytes(rom)), Wait.MENU
        self._symbols, self.language = PROFILE, KOREAN
        self.display = display_of(self.emulator, Cartridge(bytes(rom), PROFILE))
        # From slots whose tiles are also a border's and a blank's, on into those of the letters.
        self.memory, self.slots = self.emulator._memory, iter(range(0x7A, 0x100, 2))
        self.clear()

    def poke(self, name, offset, data):
        for address, value in enumerate(data, PROFILE[name].address + offset):
            self.memory[(PROFILE[name].bank, address) if address >= 0xD000 else address] = value

    def clear(self):
        box = [0x79, *[0x7A] * 18, 0x7B] + [0x7C, *[0x7F] * 18, 0x7C] * 4
        self.poke("wTilemap", 0, [0x7F] * 240 + box + [0x7F] * 20)
        self.poke("wAttrmap", 0, [7] * 360)

    def write(self, x, y, text, *, noted=True):
        for at, letter in enumerate(text, 20 * y + x):
            if letter in TILES:
                self.poke("wTilemap", at, [TILES[letter]])
                continue
            code, slot = TALL_SIGNS.get(letter) or hangul(letter), next(self.slots)
            entry = [code[0] | 0x80, code[1]] if noted else [0, 0]
            self.poke("wHangulTilesIndexTable", slot, entry)
            start = (0x9000 if slot < 0x80 else 0x8000) + 16 * slot
            for offset in range(32):
                self.memory[1, start + offset] = pixels(code)[offset // 2]
            for cell, tile in ((at - 20, slot), (at, slot + 1)):
                self.poke("wTilemap", cell, [tile])
                self.poke("wAttrmap", cell, [0x0F])


@pytest.fixture
def screen():
    screen = Screen()
    yield screen
    screen.emulator.close()


def test_both_tables_hold_the_same_names_but_for_their_fonts():
    english, korean = (set(built_in(language).symbols) for language in (ENGLISH, KOREAN))
    assert english - korean == {"Font"}
    assert korean - english == {"HangulFont", "wHangulTilesIndexTable"}


def test_every_syllable_of_euc_kr_has_one_code():
    assert len(SYLLABLES) == len(set(SYLLABLES)) == 2350
    # From the disassembly's character map: on both sides of a gap, and at the ends of tables.
    known = {"014f": "곤", "0160": "곧", "0171": "괌", "01ff": "꽤", "0200": "꽥", "0a7f": "했"}
    assert {code: decode_name(bytes.fromhex(code), KOREAN) for code in known} == known


def test_a_name_mixes_syllables_digits_and_short_forms():
    # The second bytes of these two syllables are also a short form and a blank.
    stored = b"\xf8\xff" + hangul("곁유") + b"\x1d\x47\x34" + hangul("길") + b"\x50" + hangul("끝")
    assert decode_name(stored, KOREAN) == "29곁유 포켓몬길"


@pytest.mark.parametrize("noted", [True, False], ids=["by the table", "by the pixels"])
def test_tall_and_short_letters_read_as_one_line(screen, noted):
    screen.write(2, 1, "가방 ₩3 A", noted=noted)
    screen.write(1, 14, "사과 7개 줄까?", noted=noted)
    assert read_screen(screen) == ("가방 ₩3 A", "사과 7개 줄까?")


def test_a_letter_that_is_half_covered_or_in_no_font_is_left_out(screen):
    screen.write(1, 14, "하늘바다", noted=False)
    screen.poke("wAttrmap", 20 * 13 + 1, [7])
    screen.poke("wTilemap", 20 * 13 + 1, [0x7A])
    screen.memory[1, 0x8800] ^= 0xFF
    screen.memory[1, 0x8801] ^= 0xFF
    assert read_screen(screen) == ("늘바",)


def test_proofreading_shows_a_table_that_disagrees_with_the_pixels(screen):
    screen.write(1, 14, "봄비")
    screen.poke("wHangulTilesIndexTable", 0x7C, hangul("눈"))
    assert list(screen.display.letters_both_ways()) == [("봄", "봄"), ("눈", "비")]


def test_typed_and_scrolled_text_is_kept_once(screen):
    transcript = Transcript()

    def type_out(y, text):
        for x, letter in enumerate(text, 1):
            screen.write(x, y, letter)
            transcript.watch(screen.display.box())

    def scroll():
        for name, blank in (("wTilemap", 0x7F), ("wAttrmap", 7)):
            screen.poke(name, 20 * 13, screen.read(name, 60, 20 * 14))
            screen.poke(name, 20 * 16 + 1, [blank] * 18)
        transcript.watch(screen.display.box())

    type_out(14, "오늘은 배가")
    type_out(16, "뜨지 않으니")
    scroll()
    scroll()
    type_out(16, "내일 오세요!")
    assert transcript.take() == "오늘은 배가 뜨지 않으니 내일 오세요!"


def test_a_menu_of_two_columns_reads_by_its_cursor_and_has_the_bag_second(screen):
    for x, y, text in ((10, 14, "하나"), (15, 14, "둘"), (10, 16, "셋"), (15, 16, "넷넷넷넷")):
        screen.write(x, y, text)
    screen.poke("w2DMenuCursorInitY", 0, [14, 9, 2, 2, 0, 0, 0x25, 1, 1, 1])
    assert [entry.text for entry in read_menu(screen).entries] == ["하나", "둘", "셋", "넷넷넷넷"]
    cursors = read_cursors(screen)
    assert (cursors.bag, cursors.team) == (Cursor(0, 1), Cursor(1, 0))


def test_a_tall_sign_is_not_taken_for_the_tile_of_its_number():
    assert decode("".join(tall_letters()[11, place] for place in (0x64, 0xF1, 0x65))) == "(1)"


@needs_cartridge
def test_the_pixel_reader_agrees_with_the_character_set_on_the_english_intro():
    result = self_test(cartridge())
    assert result.confirmed == result.letters > 500


@needs_cartridge
def test_each_english_name_has_the_cartridges_number():
    names = vocabulary_of(atlas_of(cartridge())).names
    for kind, numbers in read_table("numbers").items():
        assert [names[kind][number] for number in numbers.values()] == list(numbers)


def renamed_in_hangul():
    """The English cartridge with a syllable of its own for each name."""
    english, names = cartridge(), iter(SYLLABLES)
    data = bytearray(english.data)

    def put(at, count=1, size=3):
        stored = b"".join(hangul(next(names)).ljust(size, b"\x50") for _ in range(count))
        start = at.bank * 0x4000 + at.address % 0x4000
        data[start : start + len(stored)] = stored

    put(english.profile["PokemonNames"], 251, size=10)
    put(english.profile["ItemNames"], 255)
    put(english.profile["MoveNames"], 251)
    for number in range(1, 95):
        put(english.follow("Landmarks", english.row("Landmarks", number, 4)[2:]))
    symbols = {**PROFILE.symbols, **english.profile.symbols}
    return Cartridge(bytes(data), replace(PROFILE, symbols=symbols))


@needs_cartridge
def test_the_walkthrough_fits_a_cartridge_whose_names_are_all_hangul_and_its_steps_advance():
    korean = renamed_in_hangul()
    first, second, *_ = open_walkthrough(None, atlas_of(korean)).chapters[0].steps
    with closing(Gold(korean, seed=0)) as game:
        assert game.summary()["step"].endswith("첫 포켓몬을 받는다.")
        player, town = Player(game), first.place.removesuffix(" lab")
        assert game.status() == f"{town} bedroom"
        for _ in range(40):
            if game.summary()["step"] == second.goal:
                break
            options = game.next().options
            marked = [o.label for o in options if f"the way to {first.place}" in str(o.description)]
            player.take("YES", "Press A", "Examine the ball #1", *marked)
        assert game.summary()["step"] == second.goal
        assert game.summary()["party"] == [f"{SYLLABLES[154]} 5"]
