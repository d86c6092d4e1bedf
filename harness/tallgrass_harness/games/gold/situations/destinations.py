"""The places that the player might be making for, and the exit that starts the way to each."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache
from itertools import product, tee
from typing import NamedTuple

from tallgrass_harness.games.gold.advice.current import Advice
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.observation import Observation
from tallgrass_harness.games.gold.situations.menu_options import flights
from tallgrass_harness.games.gold.world.atlas import Atlas, Exit, Spot
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.journeys import Goal, Journey, journeys_from
from tallgrass_harness.games.gold.world.maps import MapId
from tallgrass_harness.games.gold.world.sites.ground import FISH, WALK_IN_CAVE, WALK_IN_GRASS
from tallgrass_harness.games.gold.world.sites.reach import Site

_NURSE = Goal(None, ["Talk to the nurse"])
_ANY_GRASS = Goal(None, [WALK_IN_GRASS])
# How the labels begin of what has to be within reach.
_ON_THE_MAP = ("Talk to ", "Examine ", "Read ", "Push ", "Walk ")


class Way(NamedTuple):
    """The shortest way to a place: its first exit, and how many exits it takes."""

    place: str
    # None when the player is there.
    first_exit: str | None
    exits: int
    # The first exit for a player who does not fly, where that is another.
    on_foot: str | None = None


class Ways(NamedTuple):
    """The ways to the step's place, to its training and to a nurse, where there is one."""

    goal: Way | None = None
    training: Way | None = None
    nurse: Way | None = None


def find_ways(
    advice: Advice | None, history: History, seen: Observation, sites: Sequence[Site], atlas: Atlas
) -> Ways:
    """The ways from where the player stands free. One that nothing calls for is left out."""
    field = seen.field
    assert field
    needs_nurse = any(p.is_worn for p in seen.party) or bool(advice and advice.in_storage(seen))
    start, here = Spot(field.map.id, field.tile), atlas.region_of(field, sites)
    shut = {(atlas.places[place], label) for place, label in history.shut_exits()}

    @cache
    def flights_from(place: MapId) -> list[Exit]:
        return list(flights(field, atlas, atlas.maps[place]).values())

    @cache
    def explored(flies: bool, avoids: bool) -> Iterator[Journey]:
        """A search that goes only as far as is needed. Its copies share what it has found."""
        journeys = journeys_from(
            start,
            here,
            lambda spot: atlas.region(spot, field),
            flights_from if flies else lambda _: (),
            shut if avoids else (),
        )
        return tee(journeys)[0]

    def search(*goals: Goal, flies: bool = True) -> Way | None:
        """The way to the first that has one. One round the exits found shut comes first."""
        for goal, avoids in product(goals, (True, False) if shut else (False,)):
            if journey := next(filter(goal.is_met, copy(explored(flies, avoids))), None):
                return Way(atlas.names[journey.place], journey.first_exit, journey.maps)
        return None

    def towards(place: MapId) -> Way | None:
        """The way that comes closest to a place out of reach. Getting there may open the rest."""
        apart = atlas.exits_apart(place)
        closest = min(copy(explored(True, False)), key=lambda one: apart.get(one.place, len(apart)))
        exits = closest.maps + apart.get(closest.place, 0)
        return Way(atlas.names[place], closest.first_exit, exits) if closest.first_exit else None

    goal = training = None
    if advice and advice.step.place:
        labels = [label for label in advice.step.labels if label.startswith(_ON_THE_MAP)]
        labels += [FISH] * any(label.startswith(FISH) for label in advice.step.labels)
        place = atlas.places[advice.step.place]
        goal = search(Goal(place, labels), Goal(place)) or towards(place)
        if goal and goal.first_exit and FieldMove.FLY in field.moves:
            walk = search(Goal(place, labels), flies=False)
            if walk and walk.first_exit != goal.first_exit:
                goal = goal._replace(on_foot=walk.first_exit)
    if advice and advice.trainees:
        named = advice.chapter.train
        grounds = [Goal(atlas.places[named], [WALK_IN_GRASS, WALK_IN_CAVE])] if named else []
        training = search(*grounds, _ANY_GRASS)
    return Ways(goal, training, search(_NURSE) if needs_nurse else None)
