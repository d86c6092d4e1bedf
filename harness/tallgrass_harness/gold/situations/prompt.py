"""The game asks something: in a menu, or on a screen of its own. Nothing is dismissed unread."""

from collections.abc import Iterator, Mapping

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.gold.actions.action import Action
from tallgrass_harness.gold.actions.menus import Pick, Press, WatchEvolution, presses_between
from tallgrass_harness.gold.history import History
from tallgrass_harness.gold.machine.buttons import Button, spell
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.observation import Entry, Menu, Observation
from tallgrass_harness.gold.situations import facts
from tallgrass_harness.gold.situations.battle import battle_facts
from tallgrass_harness.gold.situations.labels import distinct
from tallgrass_harness.gold.world.maps import MapId

KIND = "prompt"


def decide(seen: Observation, history: History, names: Mapping[MapId, str]) -> Decision[Action]:
    if seen.battle:
        state = battle_facts(seen, seen.battle, history)
    else:
        where = {"place": names[seen.place], "recent": facts.recent(history)}
        state = facts.belongings(seen) | where
    if seen.menu and seen.menu.pocket is not None:
        state["pocket"] = seen.menu.pocket.name.lower().replace("_", " ")
    state["screen"] = list(seen.screen)
    options: list[Option[Action]]
    if seen.menu:
        options = distinct([*_entries(seen, seen.menu), *_navigation(seen, seen.menu)])
    elif seen.wait is Wait.EVOLUTION:
        options = [Option("Let it evolve", None, WatchEvolution()), _press("Stop it", Button.B)]
    else:
        options = [Option(f"Press {b.name}", None, Press((b,))) for b in Button]
    question = "You are playing Pokémon Gold. How do you answer what is on the screen?"
    return Decision(KIND, state, question, options)


def _entries(seen: Observation, menu: Menu) -> Iterator[Option[Action]]:
    for entry in menu.entries:
        if seen.wait is not Wait.PARTY:
            yield _pick(menu, entry, entry.text or f"Entry {entry.at.row + 1}", entry.detail)
        elif entry.at.row < len(seen.party):
            pokemon = seen.party[entry.at.row]
            is_out = seen.battle is not None and seen.battle.party_slot == entry.at.row
            if not menu.sends_out or (pokemon.hp and not is_out):
                yield _pick(menu, entry, pokemon.name, facts.condition(pokemon))


def _pick(menu: Menu, entry: Entry, label: str, detail: str) -> Option[Action]:
    buttons = spell([*presses_between(menu.cursor, entry.at), Button.A])
    return Option(label, f"{detail}; {buttons}" if detail else buttons, Pick(entry.at))


def _navigation(seen: Observation, menu: Menu) -> Iterator[Option[Action]]:
    rows, row = len(menu.entries), menu.cursor.row
    if menu.more_above:
        yield _press("Scroll up", *[Button.UP] * (row + rows))
    if menu.more_below:
        yield _press("Scroll down", *[Button.DOWN] * (2 * rows - 1 - row))
    if menu.pocket is not None:
        yield _press("Next pocket", Button.RIGHT)
        yield _press("Previous pocket", Button.LEFT)
    must_send_out = menu.sends_out and seen.battle is not None and not seen.battle.ours.hp
    # In a yes-or-no question B only means no.
    if menu.can_go_back and seen.wait is not Wait.YES_NO and not must_send_out:
        yield _press("Go back", Button.B)


def _press(label: str, *buttons: Button) -> Option[Action]:
    return Option(label, spell(buttons), Press(buttons))
