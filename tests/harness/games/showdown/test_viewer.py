"""Showdown's panel."""

from itertools import pairwise

import pytest

from tallgrass import InputError
from tallgrass_harness.games.showdown.viewer.final_sides import side_after
from tallgrass_harness.plugins.panel import Member, Side
from tallgrass_harness.video import clips
from tallgrass_harness.viewer.decision import decision_view
from tests.support.runs import read_lines, write_lines
from tests.support.viewer import index_of, recorded_battle


@pytest.fixture
def battle(tmp_path):
    return recorded_battle(tmp_path)


def test_both_sides_are_read_from_the_state_though_one_has_fainted(battle):
    [line, *_] = read_lines(battle / "decisions.jsonl")
    line["request"]["state"] = {
        "your team": {"Fern": "Grass; Poke", "Moss": "Grass; Poke"},
        "opponent": {"name": "Ash", "level": 80, "types": "Fire"},
        "your bench": {"Fern": "HP 50%, poisoned"},
        "their bench": {"Coal": "fainted", "not seen yet": 4},
        "on their side": "Spikes",
        "turn": 4,
        "yours now": "fainted",
        "opponent now": "HP 46%, burned",
    }
    line["result"] = {"events": ["You waited"], "failure": "it is trapped"}
    write_lines(battle / "decisions.jsonl", [line])
    view, theirs = decision_view(index_of(battle), 1), Member("Ash", 0.46, "Lv 80", "Fire · burned")
    assert view.scene.sides == [
        Side("Opponent", theirs, [Member("Coal", 0)], 4, "Spikes"),
        Side("Player", Member("Moss", 0), [Member("Fern", 0.5, note="poisoned")]),
    ]
    assert [event.text for event in view.events] == ["You waited", "Failed: it is trapped"]
    assert view.place == "turn 4"


def test_each_faint_is_marked_and_is_a_highlight(battle):
    events = [
        ["Your Fern used Poke: their Ash 100% to 46%"],
        ["Your Fern used Poke: their Ash 46% to 0%, their Ash fainted"],
        ["Your Fern fainted"],
    ]
    logged = zip(read_lines(battle / "decisions.jsonl"), events, strict=False)
    lines = [line | {"result": {"events": told}, "answers": {}} for line, told in logged]
    write_lines(battle / "decisions.jsonl", lines)
    index = index_of(battle)
    assert [index.marks(row) for row in index.rows] == [[], ["k"], ["l"]]
    shown = [(clip.frames[0], clip.caption) for clip in clips.highlights(index)]
    assert shown == [(180, "A knock-out"), (360, "One is lost")]
    write_lines(battle / "decisions.jsonl", lines[:1])
    with pytest.raises(InputError, match="no milestone"):
        clips.highlights(index_of(battle))


def health(scene):
    return [
        (
            side.active.name,
            {one.name: one.health for one in (side.active, *side.bench)},
            side.unseen,
        )
        for side in scene.sides
    ]


def test_the_sides_worked_out_from_a_turns_events_are_those_of_the_next_state(battle):
    index = index_of(battle)
    scenes = [index.panel.scene(line, iter(())) for line in index.run.decisions()]
    for n, (before, after) in enumerate(pairwise(scenes), 1):
        worked_out = index.panel.final_scene(before, index.line(n), index.run.summary)
        assert health(worked_out) == health(after), n


def test_the_last_turn_can_drag_out_a_form_and_send_out_a_name_with_a_colon():
    side = Side("", Member("Fern", 1), [Member("Moss-Wash", 0.5)], 1)
    events = ["Their Moss was dragged out: their Moss 50% to 38% (Spikes)"]
    events += ["The opponent sent out Type: Null: their Type: Null 100% to 88%, your Ivy fainted"]
    bench = [Member("Fern", 1), Member("Moss-Wash", 0.38)]
    assert side_after(side, "their", events) == Side("", Member("Type: Null", 0.88), bench)
