"""Gold's panel: what it reads from a log, its screens, and its videos."""

import json
import random
import shutil
from contextlib import closing
from pathlib import Path

import av
import pytest

from tallgrass import InputError
from tallgrass_harness.games.gold.machine.emulator import Emulator
from tallgrass_harness.games.gold.viewer.playback import Playback
from tallgrass_harness.plugins.panel import Badges, Goal, Member
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.video import clips
from tallgrass_harness.viewer.api import Api
from tallgrass_harness.viewer.decision import decision_view
from tests.support import gold_runs
from tests.support.gold import ROM, needs_cartridge
from tests.support.made_up_gold.cartridge import write_files
from tests.support.processes import assert_refused, invoke, tallgrass
from tests.support.runs import command, edit_setting, read_json, read_lines, write_lines
from tests.support.viewer import index_of


def made_up(parent, *decisions):
    """A run whose decisions each take 100 seconds, from each one's state, choice and result."""
    folder = gold_runs.write(parent, 1, "limit", 0)
    lines = [
        gold_runs.line(n)
        | {"request": {"state": state, "questions": {}}, "taken": taken, "rule": None}
        | {"result": result, "frame": 6000 * n}
        for n, (state, taken, result) in enumerate(decisions, 1)
    ]
    write_lines(folder / "decisions.jsonl", lines)
    return folder


@pytest.fixture
def story(tmp_path):
    decisions = [
        ("Examine the ball", "", []),
        ("YES", "", ["starter"]),
        ("Walk", "", []),
        ("Throw", "wild", ["caught FERN"]),
        ("Talk to Pat #2", "", []),
        ("Use POKE", "trainer", []),
        ("Use POKE", "trainer", ["won"]),
        ("Walk", "", ["lost"]),
        ("Throw", "wild", ["caught FERN"]),
        ("Talk to Pat", "", ["badge 1"]),
        ("Talk to Sam", "", []),
        ("Use POKE", "trainer", ["won", "champion"]),
    ]
    told = (({"battle": foe}, taken, {"news": news}) for taken, foe, news in decisions)
    return made_up(tmp_path, *told)


def test_the_party_the_goal_and_the_badges_are_read_from_the_states(tmp_path):
    party = ["FERN, level 7, grass, 20 HP; POKE", "MOSS, level 2", "IVY, level 3", "EGG, unhatched"]
    outside = {"party": party, "walkthrough": {"chapter": "One", "goal": "Find the key."}}
    outside |= {"badges": 3, "place": "SHED"}
    outside["hurt or tired"] = ["FERN, HP 5/20, asleep; PP left: POKE 1", "MOSS, fainted"]
    battle = {"party": party, "yours": "IVY, HP 9/12", "opponent": "RAT, level 2"}
    result = {"text": "Hello.", "failure": "it is locked"}
    index = index_of(made_up(tmp_path, (outside, "Knock", result), (battle, "Run", {})))
    first, second = decision_view(index, 1), decision_view(index, 2)
    assert first.scene.party == [
        Member("FERN", 0.25, "Lv 7", "asleep"),
        Member("MOSS", 0, "Lv 2"),
        Member("IVY", 1, "Lv 3"),
        Member("EGG"),
    ]
    assert (first.scene.goal, second.scene.goal) == (Goal("One", "Find the key."), None)
    assert [event.text for event in first.events] == ["Hello.", "Failed: it is locked"]
    assert (first.place, second.place) == ("SHED", "against RAT")
    assert (second.scene.badges, second.scene.party[2].health) == (Badges(3, 16), 0.75)


def test_catches_losses_badges_and_endings_are_marked(story):
    index = index_of(story)
    marks = {row.n: marks for row in index.rows if (marks := index.marks(row))}
    assert marks == {2: ["t"], 4: ["t"], 8: ["l"], 9: ["t"], 10: ["b"], 12: ["b"]}


def test_a_whole_video_has_a_picture_for_each_second_after_the_intro(story):
    assert clips.whole(index_of(story))[0].frames == list(range(6000, 72_000, 60))
    write_lines(story / "buttons.jsonl", [{"n": 1, "asked": 600, "changes": []}])
    assert clips.whole(index_of(story))[0].frames == list(range(600, 72_000, 60))


def test_a_whole_video_ends_on_the_last_decision_however_short(story):
    *lines, last = read_lines(story / "decisions.jsonl")
    lines[-1]["frame"], last["frame"] = 66_010, 66_020
    write_lines(story / "decisions.jsonl", [*lines, last])
    assert clips.whole(index_of(story))[0].frames[-2:] == [66_000, 66_020]


def test_highlights_have_each_first_and_the_battle_for_a_badge_that_came_later(story):
    chosen = clips.highlights(index_of(story))
    assert [clip.caption for clip in chosen] == [
        "The first Pokémon",
        "FERN is caught",
        "Badge 1: Pat is beaten",
        "Champion: Sam is beaten",
    ]
    assert 24_000 < chosen[2].frames[0] < 30_000 < 36_000 < chosen[2].frames[-1] <= 42_000
    assert sum(len(clip.frames) for clip in chosen) <= 240 * clips.PICTURES_A_SECOND


def test_a_video_needs_the_cartridge(story, monkeypatch):
    monkeypatch.delenv("TALLGRASS_ROM", raising=False)
    with pytest.raises(InputError, match="name it with --rom"):
        command("video", story)


@pytest.fixture(scope="module", params=["made-up", pytest.param("real", marks=needs_cartridge)])
def played(request, tmp_path_factory):
    """A game of 60 decisions, and its cartridge's file."""
    folder, flags = tmp_path_factory.mktemp("gold"), [f"--rom={ROM}"]
    if request.param == "made-up":
        flags = write_files(folder)
    player = "--scorer=reference" if request.param == "real" else "--scorer=random"
    limits = ["--noise=0.1", "--max-decisions=60", "--out", folder / "runs"]
    tallgrass("play", "gold", *flags, player, *limits, check=True)
    return next((folder / "runs").iterdir()), Path(flags[0].removeprefix("--rom="))


@pytest.fixture
def game(played, tmp_path):
    return shutil.copytree(played[0], tmp_path / "game")


@pytest.fixture
def rom(played):
    return played[1]


@pytest.fixture
def api(game, rom):
    """The viewer's routes, for that game."""
    with closing(Api(game.parent, Plugins(rom=rom))) as opened:
        yield lambda route, **query: opened.reads[route]({"run": "game", **query})


@pytest.mark.parametrize("states", ["kept", "damaged"])
def test_any_decision_is_reached_in_any_order_with_the_ram_that_it_had(game, rom, states):
    for file in game.glob("*/*.state*") if states == "damaged" else ():
        file.write_bytes(b"junk")
    rows = index_of(game).rows
    with closing(Playback(rom.read_bytes(), game)) as playback:
        playback.screen(rows[-1].end, rows)
        for row in random.Random(0).sample(rows, 20 if states == "kept" else 3):
            assert playback.go_to(row.end, rows).ram_hash() == row.entry.ram_hash


def test_no_decision_is_far_from_a_state_that_leads_to_it(game, rom, monkeypatch):
    rows, run_to, frames = index_of(game).rows, Emulator.run_to, []

    def counting(emulator, frame, **how):
        frames.append(max(0, frame - emulator.frame))
        run_to(emulator, frame, **how)

    monkeypatch.setattr(Emulator, "run_to", counting)
    with closing(Playback(rom.read_bytes(), game)) as playback:
        for row in rows[::-4]:
            playback.screen(row.start, rows)
            assert sum(frames) <= 6_003
            frames.clear()
        first = playback.screen(rows[0].start, rows)
        assert sum(frames) == 3
    shutil.rmtree(game / "keyframes")
    with closing(Playback(rom.read_bytes(), game)) as playback:
        assert playback.screen(rows[0].start, rows) == first


def test_a_screen_is_the_same_however_it_was_reached(game, rom, api):
    frames = [str(row.end) for row in index_of(game).rows[30:40]]
    forth = [api("screen", frame=frame) for frame in frames]
    assert [api("screen", frame=frame) for frame in frames[::-1]] == forth[::-1]
    # The made-up cartridge has few screens.
    assert len(set(forth)) > (1 if rom.stem == "made-up" else 5)


def test_a_card_has_the_last_saves_screen_and_the_summarys_badges(game, api):
    summary = read_json(game / "summary.json") | {"badges": 9}
    (game / "summary.json").write_text(json.dumps(summary))
    [card] = api("runs", most="1")["cards"]
    assert (card["screen"], card["scene"]["badges"]["held"]) == ((160, 144), 9)
    assert len(api("thumbnail")) == 160 * 144 * 4
    (game / "saves/last.state").unlink()
    with pytest.raises(InputError, match="no picture yet"):
        api("thumbnail")


def test_another_cartridge_and_damaged_buttons_are_named_as_the_cause(game, api):
    write_lines(game / "buttons.jsonl", [{"n": 1, "asked": 1, "changes": [[1, "TURBO"]]}])
    with pytest.raises(InputError, match=r"buttons\.jsonl is damaged: .* 'TURBO'"):
        api("screen", frame="5")
    edit_setting(game, cartridge_sha1="0")
    assert "another cartridge" in api("run")["no_screen"]


@pytest.mark.parametrize(("version", "checked"), [(None, "each state"), ("2", "not checked")])
def test_a_true_log_holds_and_other_buttons_do_not(game, rom, version, checked):
    versions = read_json(game / "run.json")["versions"]
    edit_setting(game, versions=versions | {"gold": version or versions["gold"]})
    verified = invoke("replay", game, "--verify", "--rom", rom)
    assert (verified.returncode, checked in verified.stdout) == (0, True)
    records = read_lines(game / "buttons.jsonl")
    wrong = next(record for record in records[19:] if record["changes"])
    wrong["changes"] = []
    write_lines(game / "buttons.jsonl", records)
    refused = invoke("replay", game, "--verify", "--rom", rom)
    assert_refused(refused, f"line {wrong['n']},", status=1)


def test_a_video_has_a_frame_for_each_second(game, rom):
    write_lines(game / "decisions.jsonl", read_lines(game / "decisions.jsonl")[:10])
    command("video", game, "--rom", rom)
    rows = index_of(game).rows
    with av.open(game / "video.mp4") as file:
        assert file.streams.video[0].frames - len(range(rows[0].start, rows[-1].end, 60)) in (0, 1)
