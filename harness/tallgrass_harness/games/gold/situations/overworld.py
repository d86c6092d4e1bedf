"""The facts and options of a player who stands free on a map."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.games.gold.actions.action import Action
from tallgrass_harness.games.gold.actions.menus import Idle, OpenMenu
from tallgrass_harness.games.gold.actions.start_menu import PutFirst
from tallgrass_harness.games.gold.actions.walking import Visit
from tallgrass_harness.games.gold.machine.buttons import spell
from tallgrass_harness.games.gold.observation import Field, ObjectKind
from tallgrass_harness.games.gold.situations import buttons, facts, guidance, menu_options
from tallgrass_harness.games.gold.situations.labels import distinct
from tallgrass_harness.games.gold.situations.scene import Scene
from tallgrass_harness.games.gold.world.atlas import Atlas
from tallgrass_harness.games.gold.world.maps import MapId
from tallgrass_harness.games.gold.world.sites.reach import Site, Use

KIND = "overworld"
_WAIT_FRAMES = 120


def decide(scene: Scene, field: Field, atlas: Atlas) -> Decision[Action]:
    """The decision on a map. A menu's options stand behind one, since each option is paid for."""
    seen, menu = scene.seen, scene.history.open_menu
    menus = {
        "the bag": distinct([*menu_options.from_the_bag(seen, field, scene.sites)]),
        "the party menu": distinct([*menu_options.from_the_party(seen, field, atlas)]),
        "the radio": [*menu_options.radio(seen)],
    }
    storage, marks = guidance.storage(seen, scene.advice), dict[str, list[str]]()
    for label, mark in _marks(scene, needs_pc=bool(storage)):
        marks.setdefault(label, []).append(mark)
    if menu in menus:
        options = [*menus[menu], Option[Action]("Close it", None, OpenMenu(""))]
    else:
        options = [
            *site_options(scene, field, atlas.names),
            *menu_options.at_the_pc(seen, field, scene.sites),
            # What the request points to needs no search through a menu.
            *(o for inside in menus.values() for o in inside if _is_named(o, scene, marks)),
            *(Option[Action](f"Open {m}", None, OpenMenu(m)) for m in menus if menus[m]),
            Option("Wait a moment", None, Idle(_WAIT_FRAMES)),
        ]
    options = [_marked(option, marks.get(option.label, [])) for option in distinct(options)]
    advice = guidance.step(scene, [option.label for option in options])
    advice |= storage | guidance.training(scene) | guidance.lead(scene) | _out_of_reach(scene)
    state = facts.outside_battle(scene, advice) | ({"open": menu} if menu in menus else {})
    question = "What do you do in it?" if menu in menus else "What do you do here?"
    boulders = [str(one.tiles[0]) for one in field.objects if one.kind is ObjectKind.BOULDER]
    return Decision(KIND, state, question, options, situation=scene.situation(menu, *boulders))


def site_options(scene: Scene, field: Field, names: Mapping[MapId, str]) -> list[Option[Action]]:
    return [
        Option(site.label, _describe(site, scene, names), Visit(site), _pressed(site, field))
        for site in scene.sites
        if site.use is not Use.FACE
    ]


def _is_named(option: Option[Action], scene: Scene, marks: Mapping[str, list[str]]) -> bool:
    if option.label in marks or not (advice := scene.advice):
        return option.label in marks
    action = option.action
    if isinstance(action, PutFirst) and action.slot == advice.new_leader(scene.seen.party):
        return True
    return not advice.is_prose and option.label in advice.labels_at(scene.place)


def _marks(scene: Scene, *, needs_pc: bool) -> Iterator[tuple[str, str]]:
    """The label of each option that starts a way, with the words that say so."""
    goal, training, nurse = scene.ways
    for_goal = "" if scene.advice and scene.advice.is_prose else "for the goal, "
    for_nurse = "for a nurse and a PC, " if needs_pc else "for a nurse, "
    ways = [(goal, for_goal), (training, "for training, "), (nurse, for_nurse)]
    for way, purpose in ways:
        if way and way.first_exit:
            place = f"another part of {way.place}" if way.place == scene.place else way.place
            far = "1 exit" if way.exits == 1 else f"{way.exits} exits"
            yield way.first_exit, f"the way to {place} ({purpose}{far} away)"
            if way.on_foot:
                yield way.on_foot, f"the way to {place} ({purpose}longer, without flying)"


def _marked(option: Option[Action], marks: list[str]) -> Option[Action]:
    notes = filter(None, [*marks, option.description])
    return replace(option, description="; ".join(notes)) if marks else option


def _out_of_reach(scene: Scene) -> dict[str, list[str]]:
    """Says why an exit that the reader would look for is not marked."""
    has_place = scene.advice and scene.advice.step.place
    missing = ["the goal's place"] if has_place and not scene.ways.goal else []
    if not scene.ways.nurse and any(pokemon.is_worn for pokemon in scene.seen.party):
        missing.append("a nurse (only medicine from the bag can heal)")
    return {"no way leads from here to": missing} if missing else {}


def _describe(site: Site, scene: Scene, names: Mapping[MapId, str]) -> str | None:
    notes, attempts = [], scene.history.attempts_at(scene.place, site.label)
    is_new = site.destination and names.get(site.destination) not in scene.history.visited
    # It helps only a player who has to explore.
    if is_new and not scene.ways.goal:
        notes.append("not visited yet")
    if site.use is Use.PRESS_A and (count := attempts["times"]):
        notes.append("done once" if count == 1 else f"done {count} times")
    if site.use is Use.PACE and scene.advice and (scene.advice.trainees or scene.advice.step.catch):
        notes.append("to meet wild Pokémon")
    if failures := attempts["failures"]:
        tries = "last time" if len(failures) == 1 else f"last {len(failures)} tries"
        notes.append(f"{tries}: {failures[-1]}")
    return "; ".join(notes) or None


def _pressed(site: Site, field: Field) -> str:
    moves = " and ".join(dict.fromkeys(str(step.use) for step in site.route if step.use))
    return spell(buttons.to_site(site, field)) + (f", with {moves}" if moves else "")
