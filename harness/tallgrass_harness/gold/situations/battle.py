"""One turn of a battle."""

from collections.abc import Iterator
from typing import Any

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.gold.actions.action import Action
from tallgrass_harness.gold.actions.battle import FIGHT, RUN, Switch, UseItem, UseMove
from tallgrass_harness.gold.actions.menus import Pick
from tallgrass_harness.gold.machine.buttons import spell
from tallgrass_harness.gold.observation import Battle, Cursor, Observation, Pocket
from tallgrass_harness.gold.situations import buttons, facts
from tallgrass_harness.gold.situations.labels import distinct
from tallgrass_harness.gold.situations.scene import PLAYING, Scene

KIND = "battle"


def decide(scene: Scene, battle: Battle) -> Decision[Action]:
    options = [*_moves(scene, battle), *_switches(scene.seen, battle), *_items(scene.seen, battle)]
    if battle.can_run:
        options.append(_in_menu(scene.seen, "Run away", RUN))
    question = f"{PLAYING} What do you do this turn?"
    return Decision(KIND, battle_facts(scene, battle), question, distinct(options))


def battle_facts(scene: Scene, battle: Battle) -> dict[str, Any]:
    opponent = battle.opponent
    health = f"HP bar at {opponent.bar_percent}%" if opponent.bar_percent else "fainted"
    shown = (
        [f"level {opponent.level}", health, opponent.status] if opponent.level else ["comes next"]
    )
    return {
        **facts.walkthrough(scene.page),
        "battle": "against a wild Pokémon" if battle.wild else "against a trainer",
        **facts.team(scene.seen, scene.page, scene.history),
        "yours": f"{battle.ours.name}, {facts.condition(battle.ours)}",
        "opponent": ", ".join(filter(None, [opponent.name, *shown])),
        **({"levels": _compare(battle.ours.level - opponent.level)} if opponent.level else {}),
        "recent": facts.recent(scene.history),
    }


def _compare(lead: int) -> str:
    if not lead:
        return "the same"
    return f"yours is {facts.levels(abs(lead))} {'above' if lead > 0 else 'below'} the opponent"


def _moves(scene: Scene, battle: Battle) -> list[Option[Action]]:
    useless, usable = scene.history.no_effect.get(battle.opponent.name, []), []
    for slot, move in enumerate(battle.ours.moves):
        if move.pp and slot != battle.disabled_slot:
            notes = [facts.move(move.data, move.pp), spell(buttons.move(scene.seen, slot))]
            notes[1:1] = ["did not affect one before"] if move.data.name in useless else []
            usable.append(Option[Action](f"Use {move.data.name}", "; ".join(notes), UseMove(slot)))
    return usable or [_in_menu(scene.seen, "Struggle", FIGHT)]


def _switches(seen: Observation, battle: Battle) -> Iterator[Option[Action]]:
    for slot, pokemon in enumerate(seen.party):
        if pokemon.hp and slot != battle.party_slot and not battle.trapped:
            about = f"{facts.condition(pokemon)}; {spell(buttons.switch(seen, slot))}"
            yield Option(f"Switch to {pokemon.name}", about, Switch(slot))


def _items(seen: Observation, battle: Battle) -> Iterator[Option[Action]]:
    if battle.contest:
        yield _in_menu(seen, "Throw a contest ball", seen.cursors.bag)
        return
    for pocket, items in seen.bag.items():
        verb = "Throw" if pocket is Pocket.BALLS else "Use the item"
        for index, item in enumerate(items):
            if item.data.in_battle:
                about = f"{item.count} left; {spell(buttons.item(seen, pocket, index))}"
                yield Option(f"{verb} {item.data.name}", about, UseItem(pocket, index))


def _in_menu(seen: Observation, label: str, entry: Cursor) -> Option[Action]:
    return Option(label, spell(buttons.in_battle(seen, entry)), Pick(entry))
