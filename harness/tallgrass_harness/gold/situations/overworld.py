"""The player stands on a map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from tallgrass import Choice
from tallgrass_harness.game import Aside, Decision, Option
from tallgrass_harness.gold.actions.action import Action
from tallgrass_harness.gold.actions.menus import Idle
from tallgrass_harness.gold.actions.walking import Visit
from tallgrass_harness.gold.machine.buttons import spell
from tallgrass_harness.gold.observation import Field
from tallgrass_harness.gold.situations import buttons, errands
from tallgrass_harness.gold.situations.destinations import Destination, find_destinations
from tallgrass_harness.gold.situations.labels import distinct
from tallgrass_harness.gold.situations.scene import PLAYING, Scene
from tallgrass_harness.gold.world.atlas import Atlas
from tallgrass_harness.gold.world.maps import MapId
from tallgrass_harness.gold.world.sites.reach import Site, Use
from tallgrass_harness.gold.world.sites.survey import find_sites

KIND, WHERE = "overworld", "where"
_WAIT_FRAMES = 120


def decide(scene: Scene, field: Field, atlas: Atlas) -> Decision[Action]:
    seen, step = scene.seen, scene.page and scene.page.step
    sites = find_sites(
        field, atlas.names, step.labels if step and step.place == scene.place else ()
    )
    destinations = find_destinations(scene, field, sites, atlas)
    options: list[Option[Action]] = [
        *site_options(scene, field, sites, atlas.names),
        *errands.field_moves(seen, field, atlas),
        *errands.at_the_pc(seen, field, sites),
        *errands.from_the_bag(seen, field, sites),
        *errands.reorderings(seen),
        *errands.radio(seen),
        Option("Wait a moment", None, Idle(_WAIT_FRAMES)),
    ]
    options = [_marked(option, destinations) for option in distinct(options)]
    heading = {"heading for": scene.history.heading} if scene.history.heading else {}
    state = scene.facts() | heading | {"tile": str(field.tile)}
    asides = {}
    if destinations:
        places = {place: _about(destination) for place, destination in destinations.items()}
        question = Choice(places, f"{PLAYING} Where do you make for?")
        asides[WHERE] = Aside(question, partial(setattr, scene.history, "heading"))
    return Decision(KIND, state, f"{PLAYING} What do you do here?", options, asides=asides)


def site_options(
    scene: Scene, field: Field, sites: Sequence[Site], names: Mapping[MapId, str]
) -> list[Option[Action]]:
    return [
        Option(site.label, _describe(site, scene, field, names), Visit(site))
        for site in sites
        if site.use is not Use.FACE
    ]


def _about(destination: Destination) -> str:
    far = {0: "you are there", 1: "1 exit away"}.get(
        destination.maps, f"{destination.maps} exits away"
    )
    return "; ".join([*destination.reasons, far])


def _marked(option: Option[Action], destinations: Mapping[str, Destination]) -> Option[Action]:
    marks = [
        f"the way to {p}" for p, found in destinations.items() if found.first_exit == option.label
    ]
    return (
        replace(option, description="; ".join([*marks, option.description or ""]))
        if marks
        else option
    )


def _describe(site: Site, scene: Scene, field: Field, names: Mapping[MapId, str]) -> str:
    notes, deed = [f"at {site.tile}"], scene.history.deed(scene.place, site.label)
    if site.destination and names.get(site.destination) not in scene.history.visited:
        notes.append("not visited yet")
    if count := deed["times"]:
        notes.append("done once" if count == 1 else f"done {count} times")
    if failures := deed["failures"]:
        tries = "last time" if len(failures) == 1 else f"last {len(failures)} tries"
        notes.append(f"{tries}: {failures[-1]}")
    if moves := dict.fromkeys(str(step.use) for step in site.route if step.use):
        notes.append(f"uses {' and '.join(moves)}")
    return "; ".join([*notes, spell(buttons.to_site(site, field))])
