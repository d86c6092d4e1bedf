"""--sav: which files are taken, and what becomes of a run that begins from one."""

import hashlib
import os
import random
from contextlib import closing

import pytest

from tallgrass import InputError
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun
from tallgrass_harness.games.gold.cartridge.profile import KOREAN, built_in, english
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.game import Gold
from tallgrass_harness.games.gold.intro import play_intro, speed_up
from tallgrass_harness.games.gold.saves import layout
from tallgrass_harness.games.gold.saves.battery import BatterySave
from tallgrass_harness.games.gold.saves.verify import verify_buttons
from tallgrass_harness.games.gold.settings import GoldSettings
from tests.support.battery_saves import changed, made_up, patched, press_save
from tests.support.gold import ROM, cartridge, needs_cartridge
from tests.support.made_up_gold.cartridge import write_files
from tests.support.runs import command, read_json, read_lines

SAVE, KIB = made_up(), 1024
IN_MAIN, IN_BACKUP = 0x2100, 0x1600


def read(folder, data):
    (folder / "my.sav").write_bytes(data)
    return BatterySave.read(folder / "my.sav")


@pytest.mark.parametrize("more", [0, 16, 44, 48, 512, 32 * KIB, 32 * KIB + 48, 96 * KIB])
def test_a_clock_or_padding_at_the_end_changes_nothing(tmp_path, more):
    assert read(tmp_path, SAVE + b"\xff" * more).ram() == BatterySave(SAVE).ram()


REFUSED = {
    "is empty": b"",
    "is erased": b"\xff" * 32 * KIB,
    "SAVE was never chosen": bytes(32 * KIB + 48),
    "cut short": SAVE[:-1],
    "checksums": patched(SAVE, {IN_MAIN: 1, IN_BACKUP: 1}),
    "Crystal": patched(bytes(32 * KIB), {0x2008: 99, 0x2D0F: 127}),
    "Korean": patched(bytes(32 * KIB), {0x2008: 99, 0x2DAD: 127}),
    "Red, Blue or Yellow": patched(bytes(32 * KIB), {0x2598: 0x80, 0x3523: 0x7F}),
    "is a save state": b"\x89PNG" + SAVE,
    "may be a save state": bytes(20 * KIB) + SAVE,
    "more than 128 KiB": SAVE * 64,
    "is an archive": b"PK\x03\x04" + bytes(99),
    "SaveRAM Compression": b"#RZIPv\x01#" + bytes(99),
    "another game's": random.Random(0).randbytes(128 * KIB),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_any_other_file_is_refused_with_the_cause(tmp_path, cause):
    with pytest.raises(InputError, match=f"my.sav .*{cause}"):
        read(tmp_path, REFUSED[cause])


def test_what_is_no_file_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {".": "is a folder", "pipe": "no plain file", "no": "cannot read"}.items():
        with pytest.raises(InputError, match=cause):
            BatterySave.read(tmp_path / name)


@pytest.mark.parametrize(("day", "monday"), [(0, 1), (1, 1), (2, 8), (13, 15), (139, 1)])
def test_the_clock_starts_on_the_next_monday_at_the_time_of_saving(day, monday):
    ram = BatterySave(made_up(time=(day, 23, 59, 7))).ram()
    assert list(ram[0x2044:0x2048]) == list(ram[0x1602:0x1606]) == [monday, 23, 59, 7]
    assert all(copy.is_sound(ram) for copy in layout.COPIES)


def test_the_korean_cartridge_saves_in_another_layout():
    assert (layout.fits(english()), layout.fits(built_in(KOREAN))) == (True, False)


@pytest.mark.parametrize(
    ("options", "buttons"), [(0x81, "DOWN"), (0x45, "LEFT LEFT DOWN LEFT DOWN LEFT")]
)
def test_only_the_options_that_differ_are_changed(new_game, options, buttons):
    (game := new_game()).next()
    (pressed := game.console.game.options_pressed).clear()
    speed_up(game._driver, options)
    assert pressed == buttons.split()


def test_a_game_that_begins_anew_in_spite_of_the_save_is_not_played(new_game):
    game = new_game()
    game._driver.battery = BatterySave(SAVE)
    assert game.next().reason == "the game finds nothing to continue in the save"


def play_from(folder, data, flags, decisions):
    (file := folder / "mine" / "my.sav").parent.mkdir()
    file.write_bytes(data)
    limits = f"--max-decisions={decisions}", "--out", folder / "runs"
    command("play", "gold", *flags, "--scorer=reference", f"--sav={file}", *limits)
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], data)
    file.unlink()
    [run] = (folder / "runs").glob("gold-*")
    return run


def test_a_run_and_its_branch_keep_the_save_and_need_it_unchanged(tmp_path):
    flags, data = write_files(tmp_path), SAVE + bytes(48)
    run = play_from(tmp_path, data, [*flags, "--until=badges=1"], 2)
    assert read_json(run / "run.json")["sav_sha256"] == hashlib.sha256(data).hexdigest()
    command("resume", run / "saves/000001.state", flags.rom, "--out", tmp_path / "branch")
    [copy] = tmp_path.glob("branch/*/saves/000000.sav")
    assert copy.read_bytes() == data
    command("replay", "--verify", copy.parents[1], flags.rom)
    (run / "saves/000000.sav").write_bytes(SAVE)
    with pytest.raises(BadRun, match="is missing or changed"):
        command("resume", run, flags.rom)


def test_a_game_that_a_batch_had_not_begun_gets_the_save_without_the_file(tmp_path):
    flags, runs = write_files(tmp_path), tmp_path / "runs"
    (file := tmp_path / "my.sav").write_bytes(SAVE)
    limits = "--until=badges=1", "--max-decisions=1", "--batch-budget=0", "--out", runs
    command("play", "gold", *flags, "--scorer=reference", f"--sav={file}", "--seed=3", *limits)
    file.unlink()
    command("resume", runs, flags.rom, "--batch-budget=1")
    [run] = runs.glob("gold-*-seed3-*")
    assert (run / "saves/000000.sav").read_bytes() == SAVE
    assert read_json(run / "run.json")["gold"]["until"] == "badges=1"


@pytest.fixture(scope="module")
def bedroom():
    driver = Driver(cartridge())
    with closing(driver.emulator):
        play_intro(driver, 0)
        return press_save(driver)


@needs_cartridge
@pytest.mark.parametrize(
    "damage",
    [{}, {layout.CLOCK_FAULTS: 0x80}, {IN_MAIN: 1}, dict.fromkeys(range(0x2000, 0x2D6C), 0)],
    ids=["sound", "clock reset", "bad checksum", "wiped"],
)
def test_the_game_continues_on_a_monday_with_the_usual_options(bedroom, tmp_path, damage):
    data = patched(changed(bedroom, time=(4, 21, 30, 0), options=0x45), damage)
    driver = Driver(cartridge(), read(tmp_path, data))
    with closing(driver.emulator):
        play_intro(driver, 0)
        assert [driver.byte(name) for name in ("wCurDay", "hHours", "hMinutes")] == [8, 21, 30]
        assert press_save(driver)[layout.MAIN.options] == 0x81


@needs_cartridge
def test_a_real_run_resumes_and_verifies_both_ways_without_the_file(bedroom, tmp_path):
    run = play_from(tmp_path, bedroom, ["--rom", ROM], 3)
    command("resume", run, "--rom", ROM, "--max-decisions=6")
    assert len(read_lines(run / "decisions.jsonl")) == 6
    command("replay", "--verify", run, "--rom", ROM)
    assert verify_buttons(StoredRun.read(run), cartridge()) == 6


@needs_cartridge
@pytest.mark.parametrize("words", ["Beat Bruno", "Beat the lazy sailor", "Beat Erika"])
def test_a_save_goes_on_at_the_step_at_which_it_was_made(at, words):
    save = BatterySave(press_save(at(words).game._driver))
    with closing(Gold(cartridge(), 0, GoldSettings("red"), save)) as game:
        assert words in game.summary()["step"]


@needs_cartridge
def test_a_goal_that_the_save_has_reached_is_refused_with_the_next(at, tmp_path):
    (file := tmp_path / "my.sav").write_bytes(press_save(at("Beat Erika").game._driver))
    with pytest.raises(InputError, match=r"reached --until champion; the next goal is .*badges=12"):
        command("play", "gold", "--rom", ROM, "--sav", file, "--scorer=reference")
