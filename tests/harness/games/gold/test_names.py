"""The names that names.toml gives, and the old walkthroughs and saves that lack them."""

import re

import pytest

from tallgrass import InputError
from tallgrass_harness.games.gold.advice.load import open_walkthrough
from tallgrass_harness.games.gold.advice.migrate import rename_history
from tallgrass_harness.games.gold.world import names, objects, old_names
from tallgrass_harness.games.gold.world.atlas import Atlas, atlas_of
from tallgrass_harness.games.gold.world.maps import MapId
from tests.support.gold import cartridge, needs_cartridge
from tests.support.made_up_gold import cartridge as made_up
from tests.support.made_up_gold.world import CAVE, HOME, MOOR, WISP

GIVEN = {
    "places": {MapId(1, CAVE): "B1F", MapId(1, HOME): "inn"},
    "species": {MapId(1, MOOR): {"1": WISP}},
    "things": {MapId(1, HOME): {"the old man": "the host"}},
}
FORMAT_1 = """
format_version = 1
title = "Old"
train = "OWL CAVE area"

[[step]]
goal = "Greet him."
place = "FERNWICK home"
do = ["Talk to the nurse or Talk to the old man", "Go to OWL CAVE area #2"]
done = { entered = "OWL CAVE area", at = "FERNWICK home", did = "Talk to the old man" }

[[step]]
goal = "Look at it, wherever it is."
do = ["Examine the MOTH"]
done.ask = true
"""


@pytest.fixture
def atlas(monkeypatch):
    for module in (names, objects, old_names):
        monkeypatch.setattr(module, "given", GIVEN.get)
    return Atlas(made_up.cartridge())


def test_given_names_replace_those_of_the_looks(atlas):
    assert "Talk to the host" in atlas.labels(atlas.places["FERNWICK inn"])
    assert {"Go to OWL CAVE B1F", "Examine the WISP"} <= set(atlas.labels(MapId(1, MOOR)))


def test_a_chapter_of_format_1_is_opened_in_todays_names(atlas, tmp_path):
    (tmp_path / "1.toml").write_text(FORMAT_1)
    [chapter] = open_walkthrough(tmp_path, atlas).chapters
    greet, look = chapter.steps
    assert (chapter.train, greet.place) == ("OWL CAVE B1F", "FERNWICK inn")
    assert greet.do == ("Talk to the nurse or Talk to the host", "Go to OWL CAVE B1F (exit 2)")
    assert (greet.done.entered, greet.done.at) == (("OWL CAVE B1F",), ("FERNWICK inn",))
    assert greet.done.did == ("Talk to the host",)
    assert look.labels == ["Examine the MOTH", "Examine the WISP"]


def test_a_chapter_of_format_2_is_refused_the_old_names(atlas, tmp_path):
    (tmp_path / "1.toml").write_text(FORMAT_1.replace("version = 1", "version = 2"))
    with pytest.raises(InputError, match="unknown place 'OWL CAVE area'"):
        open_walkthrough(tmp_path, atlas)


def test_an_old_saves_history_gets_todays_names_and_a_new_one_keeps_them(atlas):
    def history(inn, cave, host, way_in):
        return {
            "visited": [inn, "FERNWICK", cave],
            "deeds": {inn: {host: {"last": 3}}, "GREY MOOR": {way_in: {"last": 1}}},
            "last_deed": host,
            "losses": [{"place": cave, "levels": [5]}],
        }

    old = history("FERNWICK home", "OWL CAVE area", "Talk to the old man", "Go to OWL CAVE area")
    new = history("FERNWICK inn", "OWL CAVE B1F", "Talk to the host", "Go to OWL CAVE B1F")
    assert rename_history(old, atlas) == rename_history(new, atlas) == new


@needs_cartridge
def test_the_real_names_are_distinct_and_none_can_be_taken_for_an_old_one():
    atlas = atlas_of(cartridge())
    old = old_names.OldNames(atlas)
    assert len(atlas.places) == len(atlas.maps)
    for name, place in atlas.places.items():
        labels = atlas.labels(place)
        assert old.place(name) == name
        assert not re.search("area|room #", name)
        assert [old.label(name, label) for label in labels] == list(dict.fromkeys(labels))
        for thing in names.given("things").get(place, {}).values():
            assert any(thing in label for label in labels), (name, thing)
