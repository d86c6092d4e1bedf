from tallgrass_harness.games.gold.world.atlas import Exit, Region, Spot
from tallgrass_harness.games.gold.world.journeys import Goal, journeys_from

STREET, TUNNEL, CELLAR, FAR = "street", "tunnel", "cellar", "far"
# One map, the cellar, has two parts that do not meet: the stairs, and the room with the switch.
WORLD = {
    Spot(STREET, 0): Region(
        {}, [Exit("stairs", 1, Spot(CELLAR, 0)), Exit("road", 900, Spot(FAR, 0))]
    ),
    Spot(CELLAR, 0): Region({}, [Exit("up", 1, Spot(STREET, 0)), Exit("down", 1, Spot(TUNNEL, 0))]),
    Spot(TUNNEL, 0): Region({}, [Exit("door", 9, Spot(CELLAR, 1))]),
    Spot(CELLAR, 1): Region({"switch": 3}, []),
    Spot(FAR, 0): Region({"nurse": 1}, []),
}


def journey(start, goal, flights=(), shut=()):
    """Where it ends, its first exit, and how many exits it takes."""
    journeys = journeys_from(
        start, WORLD[start], WORLD.get, lambda place: flights * (place == STREET), shut
    )
    found = next(filter(goal.is_met, journeys), None)
    return found and (found.place, found.first_exit, found.maps)


def test_being_on_the_right_map_is_not_being_in_the_right_part_of_it():
    stairs = Spot(CELLAR, 0)
    assert journey(stairs, Goal(CELLAR)) == (CELLAR, None, 0)
    assert journey(stairs, Goal(CELLAR, ["switch"])) == (CELLAR, "down", 2)


def test_the_nearest_of_a_kind_is_found_by_air_where_that_is_shorter():
    start, nurse = Spot(STREET, 0), Goal(None, ["nurse"])
    assert journey(start, nurse) == (FAR, "road", 1)
    assert journey(start, nurse, (Exit("fly", 40, Spot(FAR, 0)),)) == (FAR, "fly", 1)


def test_a_place_with_no_way_to_it_gets_no_mark():
    assert journey(Spot(TUNNEL, 0), Goal(STREET)) is None


def test_the_way_goes_round_a_shut_exit():
    start, fly = Spot(STREET, 0), (Exit("fly", 40, Spot(FAR, 0)),)
    assert journey(start, Goal(FAR), fly, shut={(STREET, "fly")}) == (FAR, "road", 1)
