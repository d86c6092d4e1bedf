"""`tallgrass video`: the file, and what its pictures show."""

import json
from itertools import pairwise

import av
import pytest
from PIL import Image, ImageChops

from tallgrass import InputError
from tallgrass_harness import play
from tallgrass_harness.video import clips, layout, render
from tallgrass_harness.video.canvas import Canvas, block_width, fit, font, wrap
from tallgrass_harness.video.facts import draw_facts
from tallgrass_harness.viewer.catalog import Heading
from tallgrass_harness.viewer.facts import outline
from tests.support.runs import command, read_json, read_lines, write_lines
from tests.support.viewer import Lamp, LampPlugin, Noughts, Riddle, index_of, recorded_battle

GAME_BOX, BADGES_BOX = (24, 56, 664, 632), (700, 520, 1244, 544)


def pictures(index, *frames):
    return list(render.pictures(index, Heading("A game", "me"), [clips.TimedClip(list(frames))]))


def test_a_battle_has_a_picture_for_each_decision(tmp_path, capsys):
    log = (battle := recorded_battle(tmp_path)) / "decisions.jsonl"
    write_lines(log, [*read_lines(log)[:2], [1]])
    command("video", battle)
    printed = capsys.readouterr()
    assert "video.mp4 (0:06)" in printed.out
    assert "line 3, is damaged" in printed.err
    with av.open(battle / "video.mp4") as file:
        each_second = (frame for frame in file.decode() if frame.time % 1 == 0)
        kept = [frame.to_ndarray(format="gray").astype(int) for frame in each_second]
        assert (file.streams.video[0].frames, kept[0].shape[::-1]) == (180, layout.SIZE)
    changes = [abs(one - other).mean() > 0.5 for one, other in pairwise(kept)]
    assert changes == [False, False, True, False, False]


def test_a_game_that_is_not_installed_gets_a_video(tmp_path, capsys):
    command("video", play(Riddle(), "random", out=tmp_path).path, "--highlights")
    assert "highlights.mp4 (0:03)" in capsys.readouterr().out


def test_a_game_with_no_panel_shows_its_facts_and_its_result(tmp_path):
    log = (folder := play(Noughts(), "random", out=tmp_path).path) / "decisions.jsonl"
    [line, *_] = read_lines(log)
    request = line["request"] | {"state": line["request"]["state"] | {"board": "X\nO"}}
    write_lines(log, [line, line | {"request": request}, line | {"result": {"left": 0}}, line])
    shown = [one.crop(GAME_BOX) for one in pictures(index_of(folder), 0, 180, 360, 540)]
    assert [one == shown[0] for one in shown[1:]] == [False, False, True]


def test_the_last_decision_is_drawn_with_the_badges_that_the_game_ended_with(tmp_path):
    def counts_drawn(held):
        file.write_text(json.dumps(read_json(file) | {"badges": held}))
        shown = pictures(index_of(folder, LampPlugin("noughts")), 180, 360)
        return len({one.crop(BADGES_BOX).tobytes() for one in shown})

    file = (folder := play(Noughts(), "random", out=tmp_path).path) / "summary.json"
    assert (counts_drawn(3), counts_drawn(4)) == (1, 2)


def test_its_highlights_are_its_start_and_its_end(tmp_path):
    log = (folder := play(Noughts(), "random", out=tmp_path).path) / "decisions.jsonl"
    write_lines(log, read_lines(log) * 3)
    shown = [(one.frames[0] // 180, one.caption) for one in clips.highlights(index_of(folder))]
    assert shown == [(0, "The start"), (6, "The end"), (7, "The end"), (8, "The end")]


def test_a_screen_is_drawn_for_each_frame_and_keeps_its_shape(tmp_path):
    index = index_of(play(Noughts(), "random", out=tmp_path).path, LampPlugin("noughts"))
    first, second = (one.crop(GAME_BOX) for one in pictures(index, 0, 180))
    assert (first.getpixel((0, 288)), second.getpixel((0, 288))) == (Lamp.BLUE[:3], Lamp.RED[:3])
    assert ImageChops.difference(first, second).getbbox() == (0, 128, 640, 448)


def test_a_boards_columns_line_up():
    def last_letter(line):
        Canvas(picture := Image.new("L", (200, 40))).block(0, 30, line, 20, "white", 200)
        return picture.crop((72, 0, 200, 40)).tobytes()

    lines = ["iiiiiiX", "W W W X", "한글·.X"]
    assert {block_width(line, 20) for line in lines} == {84}
    assert len({*map(last_letter, lines), last_letter("")}) == 2


def test_facts_of_any_size_keep_to_their_box():
    facts = {"wide": f"{'#' * 300}\n#", "name " * 99: "word " * 99, "many": [[1], [1, 2]] * 99}
    picture = Image.new("RGB", (400, 400))
    draw_facts(Canvas(picture), outline(facts), 50, 50, 300, 300)
    left, top, right, bottom = picture.getbbox()
    assert 48 <= min(left, top) < 300 < max(right, bottom) <= 352


def test_a_video_that_fails_leaves_the_last_one(tmp_path):
    def failing():
        yield Image.new("RGB", layout.SIZE)
        raise KeyboardInterrupt

    (out := tmp_path / "a.mp4").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        render.encode(failing(), out)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")


def test_a_video_is_written_through_no_link(tmp_path):
    (outside := tmp_path / "outside").write_text("mine")
    for name in ("a.mp4", "a.mp4.part"):
        (tmp_path / name).symlink_to(outside)
    render.encode([Image.new("RGB", layout.SIZE)], tmp_path / "a.mp4")
    assert outside.read_bytes() == b"mine"
    written = (tmp_path / "a.mp4").read_bytes()
    # With its index before its pictures, a browser can play it while it loads.
    assert written.index(b"ftyp") < written.index(b"moov") < written.index(b"mdat")


def test_a_video_that_cannot_be_made_is_refused(tmp_path):
    battle = recorded_battle(tmp_path)
    for out, phrase in (("run.json", r"ends in \.mp4"), ("no/a.mp4", "cannot write")):
        with pytest.raises(InputError, match=phrase):
            command("video", battle, "--out", battle / out)
    write_lines(battle / "decisions.jsonl", [])
    with pytest.raises(InputError, match="has no decision"):
        command("video", battle)


def test_hangul_and_arrows_are_drawn_as_themselves():
    def drawn(text):
        Canvas(picture := Image.new("RGB", (40, 40))).text(2, 30, text, 24)
        return picture.tobytes()

    # The first is in no font, and so shows what a missing letter looks like.
    assert len({drawn(letter) for letter in "\U0010fffd한글→é♂"}) == 6


def test_long_text_keeps_to_its_lines():
    lines = wrap(f"One\nline {'w' * 900} and more " * 3, 17, 300, 3)
    assert len(lines) == 3
    assert all(font(17).getlength(line) <= 300 for line in lines)
    assert (fit("Short", 17, 300), fit("Short", 17, 1)) == ("Short", "")
