"""The facts and options of one turn of a battle."""

from collections.abc import Iterator
from typing import Any

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.games.gold.actions.action import Action
from tallgrass_harness.games.gold.actions.battle import FIGHT, RUN, Switch, UseItem, UseMove
from tallgrass_harness.games.gold.actions.menus import Pick
from tallgrass_harness.games.gold.machine.buttons import spell
from tallgrass_harness.games.gold.observation import Battle, Cursor, Observation, Pocket
from tallgrass_harness.games.gold.situations import buttons, effects, facts, guidance, party
from tallgrass_harness.games.gold.situations.labels import distinct
from tallgrass_harness.games.gold.situations.scene import Scene

KIND = "battle"


def decide(scene: Scene, battle: Battle) -> Decision[Action]:
    options = [*_moves(scene, battle), *_switches(scene.seen, battle), *_items(scene.seen, battle)]
    if battle.can_run:
        options.append(_in_menu(scene.seen, "Run away", RUN))
    state, question = battle_facts(scene, battle), "What do you do this turn?"
    situation = scene.situation(KIND, opponent_of(battle))
    return Decision(KIND, state, question, distinct(options), situation=situation)


def opponent_of(battle: Battle) -> str:
    """What is the same each time that an opponent is met. Wild ones come at many levels."""
    name = battle.opponent.name
    return f"wild {name}" if battle.wild else f"{name} {battle.opponent.level}"


def battle_facts(scene: Scene, battle: Battle, said: int = facts.SPEECH) -> dict[str, Any]:
    seen, opponent = scene.seen, battle.opponent
    name = party.names(seen.party)[battle.party_slot]
    health = f"HP bar at {opponent.bar_percent}%" if opponent.bar_percent else "fainted"
    shown = (
        [f"level {opponent.level}", health, opponent.status] if opponent.level else ["comes next"]
    )
    in_full = [pokemon for pokemon in seen.party if party.is_strong(pokemon, seen.party)]
    in_full += filter(None, [seen.party[battle.party_slot], seen.pupil])
    return {
        **facts.GAME,
        "party": party.roster(seen.party, in_full),
        **guidance.step_in_battle(scene, is_wild=battle.wild),
        **(guidance.training(scene) if battle.wild else {}),
        "place": scene.place,
        "battle": _kind(battle),
        **party.wear(seen.party, but=battle.party_slot),
        "yours": f"{name}, {party.health(battle.ours)}",
        **({"yours is confused": True} if battle.is_confused and battle.ours.hp else {}),
        "opponent": ", ".join(filter(None, [opponent.name, *shown])),
        **({"levels": _compare(battle.ours.level - opponent.level)} if opponent.level else {}),
        **facts.recent(scene, said),
    }


def _kind(battle: Battle) -> str:
    if not battle.wild:
        return "against a trainer, so you cannot run and a ball is useless"
    return "against a wild Pokémon" + ("" if battle.can_run else ", from which you cannot run now")


def _compare(lead: int) -> str:
    if not lead:
        return "the same"
    return f"yours is {party.levels(abs(lead))} {'above' if lead > 0 else 'below'} the opponent"


def _moves(scene: Scene, battle: Battle) -> list[Option[Action]]:
    useless, usable = scene.history.no_effect.get(battle.opponent.name, []), []
    own = [move.data for move in scene.seen.party[battle.party_slot].moves]
    for slot, move in enumerate(battle.ours.moves):
        if move.pp and slot != battle.disabled_slot:
            # The state describes its own moves, but not one that it has copied.
            notes = [] if move.data in own else [party.move(move.data)]
            notes += ["did not affect one before"] if move.data.name in useless else []
            label, pressed = f"Use {move.data.name}", spell(buttons.move(scene.seen, slot))
            usable.append(Option[Action](label, "; ".join(notes) or None, UseMove(slot), pressed))
    return usable or [_in_menu(scene.seen, "Struggle", FIGHT)]


def _switches(seen: Observation, battle: Battle) -> Iterator[Option[Action]]:
    for slot, pokemon in enumerate(seen.party):
        if pokemon.hp and slot != battle.party_slot and not battle.trapped:
            about, pressed = party.telling_apart(pokemon, seen.party), buttons.switch(seen, slot)
            yield Option(f"Switch to {pokemon.name}", about, Switch(slot), spell(pressed))


def _items(seen: Observation, battle: Battle) -> Iterator[Option[Action]]:
    if battle.contest:
        yield _in_menu(seen, "Throw a contest ball", seen.cursors.bag)
        return
    for pocket, items in seen.bag.items():
        verb = "Throw" if pocket is Pocket.BALLS else "Use the item"
        for index, item in enumerate(items):
            if effects.can_use(item.data, pocket, seen):
                label, pressed = f"{verb} {item.data.name}", buttons.item(seen, pocket, index)
                yield Option(label, f"{item.count} left", UseItem(pocket, index), spell(pressed))


def _in_menu(seen: Observation, label: str, entry: Cursor) -> Option[Action]:
    return Option(label, None, Pick(entry), spell(buttons.in_battle(seen, entry)))
