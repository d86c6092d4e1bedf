"""Makes the scene from an observation: the step that is due, the sites, and the ways on."""

from dataclasses import replace

from tallgrass_harness.games.gold.advice.current import find_advice
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.observation import Observation
from tallgrass_harness.games.gold.situations.destinations import Ways, find_ways
from tallgrass_harness.games.gold.situations.scene import Scene
from tallgrass_harness.games.gold.world.atlas import Atlas
from tallgrass_harness.games.gold.world.sites.find import find_sites
from tallgrass_walkthrough.schema import Walkthrough


def look(
    seen: Observation, history: History, walkthrough: Walkthrough, atlas: Atlas, *, is_prose: bool
) -> Scene:
    """The scene, whose place and step go into the history. Looking again changes nothing."""
    place = atlas.names.get(seen.place, "the title screen")
    if place not in history.visited:
        history.visited.append(place)
    advice = find_advice(walkthrough, seen, place, history)
    history.begin_step(advice.step.id if advice else "")
    sites, ways = [], Ways()
    if seen.field:
        asked_for = advice.step.labels if advice and advice.step.place == place else ()
        sites = find_sites(seen.field, atlas.names, asked_for)
        ways = find_ways(advice, history, seen, sites, atlas)
        history.training.ground = ways.training.place if ways.training else ""
    if advice:
        # Training is advised only while there is a place for it.
        trainees = advice.trainees if history.training.ground else ()
        advice = replace(advice, trainees=trainees, is_prose=is_prose)
    return Scene(seen, place, advice, history, sites, ways)
