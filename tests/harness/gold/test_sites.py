"""Paths and sites, on drawn maps."""

import pytest

from tallgrass_harness.gold.history import Event, History
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.situations import overworld
from tallgrass_harness.gold.world.geometry import Tile
from tallgrass_harness.gold.world.maps import Sign, SignKind
from tallgrass_harness.gold.world.terrain import Collision, Terrain
from tests.support.scenes import HERE, NAMES, THERE, field_of, observation, options_of


def offered(drawing, history=None, **details):
    field = field_of(drawing, **details)
    return options_of(overworld.decide(observation(Wait.STEP), field, history or History(), NAMES))


def buttons(drawing, **details):
    options = offered(drawing, **details).items()
    return {label: text.rpartition("; ")[2] for label, text in options if text}


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        pytest.param("###D @...", "→3 ↑", id="a door"),
        pytest.param("@.. .MM", "↓ → ↓", id="a wide mat is one exit, left by walking on"),
        pytest.param("@ v # L", "↓2", id="down a ledge"),
        pytest.param("L # v @", None, id="never up a ledge"),
        pytest.param("@ ^ L", None, id="not down through a fence"),
        pytest.param("@~~~# #L##.", None, id="no turning on ice"),
        pytest.param("@~~~# ###L#", "→ ↓", id="a slide is one press"),
        pytest.param("@pL", None, id="someone who stands in the way"),
        pytest.param("@wL", "→2", id="someone who will wander off"),
        pytest.param("@wL ...", "↓ →2 ↑", id="round a wanderer where there is room"),
        pytest.param("@.x", None, id="a listed warp on plain floor does nothing"),
    ],
)
def test_exits(drawing, expected):
    assert buttons(drawing).get("Go to THERE") == expected


def test_the_warp_underfoot_is_taken_by_stepping_off_and_on():
    assert buttons("L.", at=(0, 0)) == {"Go to THERE": "→ ←"}


def test_no_route_passes_through_a_warp():
    assert "Talk to Pat" not in buttons("@L.p")


def test_each_gap_in_an_edge_is_its_own_exit():
    assert buttons("@.+ ..+ .#+ ..+") == {
        "Go east to THERE #1": "→2",
        "Go east to THERE #2": "↓3 →2",
    }


def test_people_are_faced_and_can_be_talked_to_across_a_counter():
    assert buttons("p## =## ..@") == {"Talk to Pat": "←2 ↑ A"}
    assert buttons("@ p") == {"Talk to Pat": "A"}
    assert buttons("p # @") == {}


def test_a_label_keeps_its_number_when_a_namesake_is_out_of_reach():
    assert list(buttons("p#@p")) == ["Talk to Pat #2"]


def test_hidden_items_are_never_offered_and_other_fixtures_only_where_they_answer():
    def signs(*kinds, flag=None):
        return [Sign(Tile(1, 0), kind, script, flag) for script, kind in enumerate(kinds)]

    drawing = "@# .."
    assert buttons(drawing, signs=signs(SignKind.HIDDEN_ITEM, SignKind.INERT)) == {}
    assert buttons(drawing, signs=signs(SignKind.FACING_UP)) == {"Examine the object": "↓ → ↑ A"}
    conditional = signs(SignKind.IF_FLAG_SET, SignKind.IF_FLAG_CLEAR, flag=9)
    assert list(buttons(drawing, signs=conditional, flags=b"\0\2")) == ["Examine the object #1"]
    assert list(buttons(drawing, signs=conditional, flags=b"\0\0")) == ["Examine the object #2"]


def test_furniture_and_grass_are_one_option_each():
    assert buttons('BBB# .@""') == {
        "Examine the bookshelf": "↑ A",
        "Walk in the tall grass": "→2 ←",
    }


def test_an_option_recalls_what_came_of_it():
    history = History()
    assert offered("@L", history)["Go to THERE"] == "at (1, 0); not visited yet; →"
    history.visited.add(THERE)
    history.add(Event("Go to THERE", "", None), HERE)
    history.add(Event("Go to THERE", "", "the way was blocked"), HERE)
    expected = "at (1, 0); done once; last time: the way was blocked; →"
    assert offered("@L", history) == {"Go to THERE": expected, "Wait a moment": None}
    history.add(Event("Go to THERE", "", "the way was blocked"), HERE)
    assert "done once; last 2 tries: the way was blocked" in offered("@L", history)["Go to THERE"]
    history.add(Event("Go to THERE", "", None), HERE)
    assert offered("@L", history)["Go to THERE"] == "at (1, 0); done 2 times; →"


def test_blocks_become_tiles_inside_a_border():
    blocks = bytearray(7 * 7)
    blocks[3 * 7 + 3], blocks[3 * 7 + 4] = 1, 2
    terrain = Terrain.from_blocks(bytes(blocks), 1, 1, bytes(range(12)), land=())
    row_by_row = [terrain.at(Tile(x, y)) for y in (0, 1) for x in (-1, 0, 1, 2)]
    assert row_by_row == [Collision.VOID, 4, 5, 8, Collision.VOID, 6, 7, 10]
    assert (terrain.holds(Tile(1, 1)), terrain.holds(Tile(2, 0))) == (True, False)
