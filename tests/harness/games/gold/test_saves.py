"""The made-up game through the play loop: its run folder, and resuming from it."""

import json
import shutil
from threading import Event

import pytest

from benchmarks.habits import Habit
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun
from tallgrass_harness.games.gold.saves import store
from tallgrass_harness.games.gold.saves.notes import read_saves
from tallgrass_harness.games.gold.saves.verify import verify_buttons
from tallgrass_harness.players.rules import ReferencePlayer
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.runner.jobs import resumed_job
from tallgrass_harness.runs.branch import branch
from tallgrass_harness.runs.verify import Mismatch
from tests.support.made_up_gold.cartridge import cartridge
from tests.support.made_up_gold.world import WALKTHROUGH
from tests.support.runs import play, read_json, read_lines, write_lines

GOLD = Plugins().installed["gold"]
# In the middle of the training, some decisions after the last save.
CUT_OFF = 14


@pytest.fixture
def played(new_game, tmp_path):
    def played(max_decisions=200, **settings):
        game = new_game(until="badges=1", **settings)
        return play(tmp_path, game, ReferencePlayer(0), plugin=GOLD, max_decisions=max_decisions)

    return played


@pytest.fixture
def resume(new_game):
    def resume(folder, player=None, **settings):
        def make(details):
            return new_game(until="badges=1", **settings)

        job = resumed_job(StoredRun.read(folder), GOLD, make, None, {"max_decisions": 200})
        with job.open(player or ReferencePlayer(0), Event()) as run:
            run.play(Event(), lambda line, standing: None)
        return course(folder)

    return resume


def course(folder):
    return [(line["taken"], line["ram_hash"]) for line in read_lines(folder / "decisions.jsonl")]


def test_the_reference_follows_the_walkthrough_trains_and_wins_the_badge(played):
    _, lines, summary = played()
    taken = [line["taken"] for line in lines]
    assert taken[:5] == ["Talk to the old man", "Talk to the clerk", "BUY", "Buy NET", "Take 2"]
    assert taken.index("Walk in the tall grass") < taken.index("Talk to the sailor")
    assert (summary["outcome"], summary["badges"], summary["party"]) == ("finished", 1, ["FERN 6"])
    assert (summary["battles_won"], summary["maps_visited"]) == (1, 3)
    assert [milestone["name"] for milestone in summary["milestones"]] == ["starter", "badge 1"]
    assert summary["rules"] == {"intro": 1, "no-nickname": 1, "confirm": 1}


def test_a_loop_is_remembered_across_a_save(new_game, resume, tmp_path, monkeypatch):
    def played(decisions):
        game = new_game(until="badges=1")
        return play(tmp_path, game, habit, plugin=GOLD, max_decisions=decisions)

    monkeypatch.setattr(store, "EVERY", 2)
    habit = Habit(ReferencePlayer(0), "Wait", is_always=True)
    whole, lines, _ = played(200)
    cut = played(3)[0]
    assert [line["rule"] for line in lines[:4]] == [None, None, None, "loop"]
    assert read_json(cut / "saves/000003.json")["memory"]["history"]["taken"]
    assert resume(cut, habit) == course(whole)


def test_a_history_in_the_form_of_the_first_release_is_played_on(played, resume):
    folder, *_ = played(CUT_OFF)
    for file in folder.glob("saves/*.json"):
        notes = read_json(file)
        history = notes["memory"]["history"]
        for key in ("training", "item", "best", "flags", "progressed", "taken"):
            del history[key]
        for deed in (deed for deeds in history["deeds"].values() for deed in deeds.values()):
            deed |= {"last": 1, "repeats": 1}
        history |= {
            "losses": [{"chapter": "One", "to": "MOTH", "place": "GREY MOOR", "levels": [5]}],
            "heading": "FERNWICK",
            "lately": {"FERNWICK home": ["Talk to the old man", ""]},
            "idle_prompts": 0,
            "step_began": 1,
            "asks_who_leads": True,
        }
        file.write_text(json.dumps(notes))
    lines = read_lines(folder / "decisions.jsonl")
    lines[0]["request"]["state"]["Pokégear cards"] = []
    write_lines(folder / "decisions.jsonl", lines)
    resume(folder)
    summary = read_json(folder / "summary.json")
    assert (summary["outcome"], summary["battles_lost"]) == ("finished", 1)


def test_each_step_gets_a_save_whose_history_keeps_its_stored_keys(played):
    folder, *_ = played()
    steps = [notes.memory.history.step for notes in read_saves(StoredRun.read(folder))]
    assert steps == ["1 2", "1 3", ""]
    history = read_json(folder / "saves/000001.json")["memory"]["history"]
    assert history["last_deed"] == "Talk to the old man"
    assert history["deeds"]["FERNWICK home"]["Talk to the old man"]["times"] == 1


@pytest.mark.parametrize("damage", [None, "*.state", "*.json"])
def test_a_resumed_game_ends_as_one_left_alone_even_with_damaged_saves(played, resume, damage):
    whole, cut = played()[0], played(CUT_OFF)[0]
    for file in cut.glob(f"saves/{damage}"):
        file.write_text("damaged")
    assert resume(cut) == course(whole)
    assert read_lines(cut / "buttons.jsonl") == read_lines(whole / "buttons.jsonl")


def test_a_branch_from_a_save_goes_on_as_its_run_did(played, resume, tmp_path):
    folder, *_ = played()
    copy = branch(StoredRun.read(folder), 1, GOLD, tmp_path / "branches")
    assert [file.name for file in copy.glob("saves/*.json")] == ["000001.json"]
    assert resume(copy) == course(folder)


def test_with_a_step_added_earlier_a_game_goes_on_from_its_buttons_on_the_same_goal(played, resume):
    added = '[[step]]\ngoal = "Rest."\ndone.did = "Talk to the nurse"\n\n[[step]]'
    whole, cut = played()[0], played(CUT_OFF)[0]
    assert resume(cut, walkthrough=WALKTHROUGH.replace("[[step]]", added, 1)) == course(whole)
    before, after = read_lines(cut / "decisions.jsonl")[CUT_OFF - 1 : CUT_OFF + 1]
    assert (before["result"]["step"], after["result"]["step"]) == ("1 3", "1 4")


def test_saves_of_another_cartridge_are_refused(played, resume):
    folder, *_ = played(CUT_OFF)
    for notes in folder.glob("saves/*.json"):
        notes.write_text(json.dumps(read_json(notes) | {"cartridge_sha1": "0" * 40}))
    with pytest.raises(BadRun, match="from another cartridge"):
        resume(folder)


def test_buttons_that_give_another_game_fail_both_verifying_and_resuming(played, resume):
    folder, lines, _ = played(CUT_OFF)
    assert verify_buttons(StoredRun.read(folder), cartridge()) == len(lines)
    records = read_lines(folder / "buttons.jsonl")
    write_lines(
        folder / "buttons.jsonl", [*records[:2], records[2] | {"changes": []}, *records[3:]]
    )
    with pytest.raises(Mismatch, match="line 3, is wrong"):
        verify_buttons(StoredRun.read(folder), cartridge())
    shutil.rmtree(folder / "saves")
    with pytest.raises(BadRun, match="another game at decision 3"):
        resume(folder, walkthrough=WALKTHROUGH.replace("two nets", "nets"))


def test_a_frame_that_no_action_could_reach_is_not_run_to(played):
    folder, lines, _ = played(2)
    write_lines(folder / "decisions.jsonl", [lines[0], lines[1] | {"frame": 10**12}])
    with pytest.raises(Mismatch, match="no action takes so many frames"):
        verify_buttons(StoredRun.read(folder), cartridge())
