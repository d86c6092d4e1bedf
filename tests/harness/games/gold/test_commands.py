"""Gold's commands on the made-up cartridge, in real PyBoy."""

from pathlib import Path

import pytest

from tallgrass import InputError
from tallgrass_harness.games.gold.cli.doctor import findings
from tallgrass_harness.games.gold.factory import GoldFactory
from tests.support.made_up_gold.cartridge import cartridge, write_files
from tests.support.runs import command, read_json, read_lines


@pytest.fixture
def flags(tmp_path):
    return write_files(tmp_path)


def path_in(flag):
    return Path(flag.partition("=")[2])


def test_a_game_is_played_resumed_without_its_symbol_file_and_verified(flags, tmp_path, capfd):
    goal = ("--scorer=reference", "--until=badges=1", "--out", tmp_path / "runs")
    command("play", "gold", *flags, *goal, "--max-decisions=2")
    [run] = (tmp_path / "runs").glob("gold-*")
    path_in(flags.sym).unlink()
    command("resume", run, flags.rom)
    assert [
        (line["taken"], line["result"]["text"]) for line in read_lines(run / "decisions.jsonl")
    ] == [
        ("Talk to the boy", "Fine weather for ferns."),
        ("Talk to the girl", ""),
        ("YES", "Here it is."),
    ]
    summary = read_json(run / "summary.json")
    assert (summary["outcome"], summary["badges"], summary["resumes"]) == ("finished", 1, 1)
    capfd.readouterr()
    command("replay", "--verify", run, flags.rom)
    assert "3 decisions" in capfd.readouterr().out
    path_in(flags.rom).write_bytes(cartridge().data[:-1] + b"\x42")
    with pytest.raises(InputError, match="played on another cartridge"):
        command("replay", "--verify", run, flags.rom)


def test_an_unknown_guidance_is_refused(flags):
    with pytest.raises(InputError, match="--guidance takes labels or prose"):
        command("play", "gold", *flags, "--guidance=poem")


def test_a_share_of_noise_above_one_is_refused(flags):
    with pytest.raises(InputError, match="--noise takes a share from 0 to 1"):
        command("play", "gold", *flags, "--noise=2")


def test_places_are_listed_with_all_that_can_be_in_them(flags, capsys):
    command("walkthrough", "places", flags.rom, flags.sym)
    listed = capsys.readouterr().out
    assert "FERNWICK bedroom annex\n  Talk to the boy\n  Talk to the girl\n" in listed
    assert "GREY MOOR\n  Go west to FERNWICK\n  Go to OWL CAVE area\n" in listed


def test_a_walkthrough_is_checked_against_the_cartridges_names(flags, capsys):
    check = ("walkthrough", "check", folder := path_in(flags.walkthrough), flags.rom, flags.sym)
    command(*check)
    assert "Chapters: 1. Steps: 2." in capsys.readouterr().out
    (file := folder / "1.toml").write_text(file.read_text().replace("to the girl", "to the gril"))
    with pytest.raises(InputError, match=r"1\.toml:14: .*did you mean 'Talk to the girl'"):
        command(*check)


def test_the_doctor_plays_the_intro_and_shows_what_it_read(flags):
    _, intro, font, text, names, walkthrough = findings(path_in(flags.rom), path_in(flags.sym))
    assert [intro.level, font.level, walkthrough.level] == ["ok", "note", "FAIL"]
    assert intro.text.endswith("plays through its intro to FERNWICK bedroom annex")
    # The made-up program loads no font, and the built-in walkthrough is of other places.
    assert font.text == "0 of the intro's 25 letters read the same by their pixels"
    assert "unknown place" in walkthrough.text
    assert text.text == "the intro reads: Good morning! Rise and shine."
    assert names.text.endswith("FERN, POKE, ITEM 1")


@pytest.mark.parametrize(
    ("label", "by", "message"),
    [
        ("wPartyCount", 2, "does not use wPartyCount"),
        ("MapGroupPointers", 1, "its tables do not read"),
        ("wMapGroup", 2, "its intro does not play"),
        ("wObjectStructs", 1, "the player on no floor"),
        ("wTilemap", 1, "none of its text can be read"),
    ],
)
def test_symbols_that_are_a_little_off_are_refused(flags, label, by, message):
    file, at = path_in(flags.sym), cartridge().profile[label]
    file.write_text(file.read_text().replace(f"{at} {label}\n", f"{at.plus(by)} {label}\n"))
    with pytest.raises(InputError, match=message):
        GoldFactory(path_in(flags.rom), file).cartridge()
