"""Screens, checks and films of a real game."""

import json
import random
import shutil
from contextlib import closing

import av
import pytest

from tallgrass_harness.gold.machine.emulator import Emulator
from tallgrass_harness.gold.projector import Projector
from tallgrass_harness.viewer.reel import Reel
from tests.support.gold import ROM, cartridge, needs_cartridge
from tests.support.processes import assert_refused, tallgrass
from tests.support.runs import read_json, read_lines, write_lines

pytestmark = needs_cartridge


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    out = tmp_path_factory.mktemp("gold")
    flags = ["--rom", ROM, "--scorer=reference", "--noise=0.1", "--max-decisions=60", "--out", out]
    tallgrass("play", "gold", *flags, check=True)
    return next(out.iterdir())


@pytest.fixture
def game(original, tmp_path):
    return shutil.copytree(original, tmp_path / "game")


@pytest.mark.parametrize("states", ["kept", "damaged"])
def test_any_decision_is_reached_in_any_order_with_the_ram_that_it_had(game, states):
    for file in game.glob("*/*.state*") if states == "damaged" else ():
        file.write_bytes(b"junk")
    rows = Reel(game).rows
    with closing(Projector(cartridge().data, game)) as projector:
        projector.screen(rows[-1].end, rows)
        for row in random.Random(0).sample(rows, 20 if states == "kept" else 3):
            assert projector.go_to(row.end, rows).ram_hash() == row.ram_hash


def test_no_decision_is_far_from_a_state_that_leads_to_it(game, monkeypatch):
    reel, run_to, frames = Reel(game), Emulator.run_to, []

    def counting(emulator, frame, **how):
        frames.append(max(0, frame - emulator.frame))
        run_to(emulator, frame, **how)

    monkeypatch.setattr(Emulator, "run_to", counting)
    with closing(Projector(cartridge().data, game)) as projector:
        for n in range(len(reel.rows), 0, -4):
            projector.screen(reel.start(n), reel.rows)
            assert sum(frames) <= 6_003
            frames.clear()
        first = projector.screen(reel.start(1), reel.rows)
        assert sum(frames) == 3
    shutil.rmtree(game / "keyframes")
    with closing(Projector(cartridge().data, game)) as projector:
        assert projector.screen(reel.start(1), reel.rows) == first


def test_a_screen_is_the_same_however_it_was_reached(game):
    rows = Reel(game).rows
    with closing(Projector(cartridge().data, game)) as projector:
        forth = [projector.screen(row.end, rows) for row in rows[30:40]]
        assert [projector.screen(row.end, rows) for row in rows[39:29:-1]] == forth[::-1]
    assert len(set(forth)) > 5


@pytest.mark.parametrize(("version", "checked"), [(None, "each state"), ("2", "not checked")])
def test_a_true_log_holds_and_other_buttons_do_not(game, version, checked):
    details = read_json(game / "run.json")
    details["versions"]["gold"] = version or details["versions"]["gold"]
    (game / "run.json").write_text(json.dumps(details))
    assert checked in tallgrass("replay", game, "--verify", "--rom", ROM, check=True).stdout
    records = read_lines(game / "buttons.jsonl")
    records[19]["changes"] = []
    write_lines(game / "buttons.jsonl", records)
    assert_refused(tallgrass("replay", game, "--verify", "--rom", ROM), "line 20,", status=1)


def test_a_film_has_a_frame_for_each_second_and_needs_the_cartridge(game):
    assert_refused(tallgrass("video", game), "--rom")
    tallgrass("video", game, "--rom", ROM, check=True)
    reel = Reel(game)
    with av.open(game / "video.mp4") as file:
        assert file.streams.video[0].frames == len(range(reel.start(1), reel.rows[-1].end, 60))
