"""Paths and sites, on drawn maps."""

from dataclasses import replace

import pytest

from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.situations import overworld
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Tile
from tallgrass_harness.games.gold.world.maps import Sign, SignKind
from tallgrass_harness.games.gold.world.sites.find import find_sites
from tallgrass_harness.games.gold.world.sites.ground import moves_with_a_use
from tallgrass_harness.games.gold.world.terrain import Collision, Terrain
from tests.support.scenes import NAMES, field_of, scene_of


def options_on(drawing, history=None, **details):
    field, scene = field_of(drawing, **details), scene_of(Wait.STEP, history=history)
    return overworld.site_options(replace(scene, sites=find_sites(field, NAMES)), field, NAMES)


def offered(drawing, history=None, **details):
    return {option.label: option.description for option in options_on(drawing, history, **details)}


def buttons(drawing, **details):
    options = options_on(drawing, **details)
    return {option.label: option.buttons.partition(", with")[0] for option in options}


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
        "Go east to THERE (exit 1)": "→2",
        "Go east to THERE (exit 2)": "↓3 →2",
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


@pytest.mark.parametrize(
    ("drawing", "move", "expected"),
    [
        ("@T.L", FieldMove.CUT, "→ A →2"),
        ("@ss.L", FieldMove.SURF, "→ A →3"),
        ("@r.L", FieldMove.ROCK_SMASH, "→ A →2"),
    ],
)
def test_a_field_move_opens_a_way_and_the_option_says_so(drawing, move, expected):
    assert "Go to THERE" not in offered(drawing)
    found = {option.label: option.buttons for option in options_on(drawing, moves=[move])}
    assert found["Go to THERE"] == f"{expected}, with {move}"
    assert any(label.startswith(f"Use {move}") for label in found)


def test_whirlpools_waterfalls_and_currents():
    def way(drawing, *moves):
        return buttons(drawing, moves=[FieldMove.SURF, *moves]).get("Go to THERE")

    assert (way("@sOsL"), way("@sOsL", FieldMove.WHIRLPOOL)) == (None, "→ A → A →2")
    assert (way("L s F F s @"), way("L s F F s @", FieldMove.WATERFALL)) == (None, "↑ A ↑ A ↑")
    assert way("@ s F F s L") == "↓ A ↓2"
    assert (way("@s>>sL"), way("Ls>>s@")) == ("→ A →2", None)


def test_dry_land_is_preferred_to_a_field_move_that_saves_little():
    assert buttons("@sL ...", moves=[FieldMove.SURF])["Go to THERE"] == "↓ →2 ↑"


def test_a_boulder_can_be_pushed_a_step_or_all_the_way_into_a_hole():
    drawing = "@b.. .... ##H."
    assert not [label for label in offered(drawing) if label.startswith("Push")]
    pushes = {k: v for k, v in buttons(drawing, moves=[FieldMove.STRENGTH]).items() if "Push" in k}
    assert list(pushes) == ["Push the boulder at (1, 0) west", "Push the boulder at (1, 0) east"]
    pushes = buttons(f".... {drawing}", moves=[FieldMove.STRENGTH])
    assert "Push the boulder into the hole at (2, 3)" in pushes


def test_an_option_recalls_what_came_of_it():
    def after(failure):
        history.add_attempt("HERE", "Talk to Pat", failure, is_done=True)
        return offered("@p", history)["Talk to Pat"]

    history = History()
    assert after(None) == "done once"
    assert after("it was shut") == "done once; last time: it was shut"
    assert "done once; last 2 tries: it was shut" in after("it was shut")
    assert after(None) == "done 2 times"


def test_with_no_way_marked_an_exit_says_that_it_leads_somewhere_new():
    assert offered("@L")["Go to THERE"] == "not visited yet"
    assert offered("@L", History(visited=["THERE"]))["Go to THERE"] is None


def test_blocks_become_tiles_inside_a_border():
    blocks = bytearray(7 * 7)
    blocks[3 * 7 + 3], blocks[3 * 7 + 4] = 1, 2
    terrain = Terrain.from_blocks(bytes(blocks), 1, 1, bytes(range(12)), permissions=b"")
    row_by_row = [terrain.at(Tile(x, y)) for y in (0, 1) for x in (-1, 0, 1, 2)]
    assert row_by_row == [Collision.VOID, 4, 5, 8, Collision.VOID, 6, 7, 10]
    assert (terrain.holds(Tile(1, 1)), terrain.holds(Tile(2, 0))) == (True, False)


def test_a_tile_is_offered_for_searching_only_when_it_is_asked_for_and_within_reach():
    field = field_of("@..#.")
    asked = ["Search at (2, 0)", "Search at (9, 9)", "Talk to Pat"]
    assert find_sites(field, NAMES) == []
    [site] = find_sites(field, NAMES, asked)
    assert (site.label, len(site.route), site.tile) == (asked[0], 1, Tile(2, 0))


@pytest.mark.parametrize("drawing", ["@.L", "@TL", "@sL", "@sOsL", "L s F s @", "@rL", "@b.", "@t"])
def test_only_the_moves_with_a_use_on_a_map_change_its_sites(drawing):
    field = field_of(drawing, moves=FieldMove)
    useful = moves_with_a_use(field.terrain, field.objects)
    assert find_sites(replace(field, moves=useful), NAMES) == find_sites(field, NAMES)
    for move in useful:
        assert find_sites(replace(field, moves=useful - {move}), NAMES) != find_sites(field, NAMES)
