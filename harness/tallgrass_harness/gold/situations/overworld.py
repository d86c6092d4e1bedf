"""The player stands on a map."""

from collections.abc import Mapping

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.gold.actions.action import Action
from tallgrass_harness.gold.actions.menus import Idle
from tallgrass_harness.gold.actions.walking import Visit
from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.machine.buttons import Button, spell
from tallgrass_harness.gold.observation import Field, Observation
from tallgrass_harness.gold.situations import facts
from tallgrass_harness.gold.world.maps import MapId
from tallgrass_harness.gold.world.sites import Site, Use, find_sites

KIND = "overworld"
_WAIT_FRAMES = 120


def decide(
    seen: Observation, field: Field, history: History, names: Mapping[MapId, str]
) -> Decision[Action]:
    options: list[Option[Action]] = [
        Option(site.label, _describe(site, field, history), Visit(site))
        for site in find_sites(field, names)
    ]
    options.append(Option("Wait a moment", None, Idle(_WAIT_FRAMES)))
    state = {
        **facts.belongings(seen),
        "place": names[seen.place],
        "recent": facts.recent(history),
        "tile": str(field.tile),
    }
    return Decision(KIND, state, "You are playing Pokémon Gold. What do you do here?", options)


def _describe(site: Site, field: Field, history: History) -> str:
    notes = [f"at {site.way.tile}"]
    key = (field.map.id, site.label)
    if site.destination and site.destination not in history.visited:
        notes.append("not visited yet")
    if count := history.taken[key]:
        notes.append("done once" if count == 1 else f"done {count} times")
    if failures := history.failures.get(key):
        tries = "last time" if len(failures) == 1 else f"last {len(failures)} tries"
        notes.append(f"{tries}: {failures[-1]}")
    return "; ".join([*notes, spell(_buttons(site, field))])


def _buttons(site: Site, field: Field) -> list[Button]:
    directions = [step.direction for step in site.way.route]
    facing = site.way.facing
    if facing and site.use is Use.PACE:
        directions += [facing, facing.opposite]
    elif facing and facing is not [field.facing, *directions][-1]:
        directions.append(facing)
    return [*map(Button.toward, directions), *([Button.A] if site.use is Use.PRESS_A else [])]
