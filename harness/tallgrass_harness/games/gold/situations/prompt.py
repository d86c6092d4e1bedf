"""The facts and options of a question or menu of the game's. Nothing is dismissed unread."""

import re
from collections.abc import Iterator

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.games.gold.actions.action import Action
from tallgrass_harness.games.gold.actions.menus import (
    Pick,
    PickInList,
    Press,
    SetAmount,
    WatchEvolution,
    presses_between,
)
from tallgrass_harness.games.gold.machine.buttons import Button, spell
from tallgrass_harness.games.gold.machine.prompts import PromptKind
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import (
    Entry,
    Menu,
    Observation,
    Pocket,
    Pokemon,
    Purpose,
)
from tallgrass_harness.games.gold.situations import effects, facts, guidance, party
from tallgrass_harness.games.gold.situations.battle import battle_facts, opponent_of
from tallgrass_harness.games.gold.situations.labels import distinct
from tallgrass_harness.games.gold.situations.scene import Scene
from tallgrass_harness.games.gold.world.field_moves import BADGE_FOR
from tallgrass_harness.games.gold.world.sites.interactions import USE_PC

KIND = "prompt"
_AMOUNTS = (1, 2, 3, 5, 10, 15, 20, 30, 50, 99)
_QUESTIONS = {
    PromptKind.FIGHT_ON: "whether to fight on with another Pokémon, or else to try to run",
    PromptKind.NEXT_OPPONENT: "whether to change Pokémon for free before the next opponent comes",
    PromptKind.SHOP: "what to buy",
}
_WAITS = {
    Wait.MOVES: "which move gets the item",
    Wait.AMOUNT: "how many",
    Wait.EVOLUTION: "whether to let a Pokémon evolve",
}
# A short name such as MR. ends no sentence.
_SENTENCE_END = re.compile(r"(?<=[^A-Z][.!?]) |(?<=[!?]) ")
_PURPOSES = {
    Purpose.CHOOSE: "which Pokémon",
    Purpose.SEND_OUT: "who fights next",
    Purpose.USE_ITEM: "who gets the item",
    Purpose.TEACH: "who learns the move",
}


def decide(scene: Scene) -> Decision[Action]:
    seen, options = scene.seen, distinct(_options(scene))
    if seen.battle:
        state = battle_facts(scene, seen.battle, facts.QUESTION)
    else:
        labels = [option.label for option in options]
        advice = guidance.step(scene, labels, is_yes_or_no=seen.wait is Wait.YES_NO)
        state = facts.outside_battle(scene, advice, facts.QUESTION)
    # A screen's text comes out jumbled, so it is given only where nothing else says what is asked.
    question = asked(scene)
    state |= {"the game asks": question} if question else {"screen": list(seen.screen)}
    if seen.move:
        state["new move"] = f"{seen.move.name} ({party.move(seen.move)})"
    pocket = seen.menu.pocket if seen.menu else None
    if pocket is not None:
        state["pocket"] = pocket.name.lower().replace("_", " ")
    foe = seen.battle and opponent_of(seen.battle)
    situation = scene.situation(seen.wait.name, question or seen.screen, foe, pocket)
    return Decision(KIND, state, "How do you answer the game?", options, situation=situation)


def asked(scene: Scene) -> str | None:
    """What a prompt is about: in our words if its kind is known, or else in the game's last."""
    seen, last = scene.seen, scene.history.recent[-1:]
    if seen.pupil:
        return f"which move {seen.pupil.name} forgets"
    if seen.wait in _WAITS:
        return _WAITS[seen.wait]
    if seen.menu is None:
        return None
    if seen.menu.purpose is not None:
        return _PURPOSES[seen.menu.purpose]
    if seen.prompt_kind in _QUESTIONS:
        return _QUESTIONS[seen.prompt_kind]
    said = _SENTENCE_END.split(last[0]["text"])[-1] if last and seen.menu.pocket is None else ""
    return f"“{said}”" if said else None


def _options(scene: Scene) -> list[Option[Action]]:
    seen = scene.seen
    if seen.wait is Wait.EVOLUTION:
        return [Option("Let it evolve", None, WatchEvolution()), _press("Stop it", Button.B)]
    if seen.wait is Wait.AMOUNT:
        amounts = [SetAmount(n) for n in sorted({*_AMOUNTS, seen.most}) if 0 < n <= seen.most]
        takes: list[Option[Action]] = [
            Option(f"Take {a.count}", None, a, spell(a.buttons)) for a in amounts
        ]
        return [*takes, _press("Go back", Button.B)]
    if (menu := seen.menu) is None:
        return [Option(f"Press {b.name}", None, Press((b,))) for b in Button]
    if seen.pupil and seen.move:
        return [*_forgettable(menu, seen.pupil), _press(f"Do not learn {seen.move.name}", Button.B)]
    if seen.goods and seen.wait is Wait.LIST:
        goods: list[Option[Action]] = [
            Option(f"Buy {item.name}", f"{item.price} each", PickInList(index))
            for index, item in enumerate(seen.goods)
            if item.price <= seen.money
        ]
        return [*goods, _press("Go back", Button.B)]
    return [*_entries(scene, menu), *_navigation(seen, menu)]


def _forgettable(menu: Menu, pupil: Pokemon) -> Iterator[Option[Action]]:
    for entry, move in zip(menu.entries, pupil.moves, strict=False):
        if move.data.number not in BADGE_FOR:
            yield _pick(menu, entry, f"Forget {move.data.name}", party.move(move.data))


def _entries(scene: Scene, menu: Menu) -> Iterator[Option[Action]]:
    seen = scene.seen
    # The bag shows as a prompt at a PC, and before a clerk, who buys no key item.
    if menu.pocket is Pocket.KEY_ITEMS and scene.history.last_option != USE_PC:
        return
    for entry in menu.entries[: len(seen.patient.moves) if seen.patient else None]:
        if seen.patient:
            move = seen.patient.moves[entry.at.row]
            if move.pp < move.max_pp or not effects.restores_pp(scene.history.item):
                yield _pick(menu, entry, move.data.name, f"PP {move.pp}/{move.max_pp}")
        elif seen.wait is not Wait.PARTY:
            yield _pick(menu, entry, entry.text or f"Entry {entry.at.row + 1}", entry.detail)
        elif entry.at.row < len(seen.party) and _is_fit(scene, menu, entry.at.row):
            pokemon = seen.party[entry.at.row]
            yield _pick(menu, entry, pokemon.name, party.condition(pokemon))


def _is_fit(scene: Scene, menu: Menu, slot: int) -> bool:
    seen, pokemon = scene.seen, scene.seen.party[slot]
    if menu.purpose is Purpose.USE_ITEM:
        return effects.helps(scene.history.item, slot, seen)
    if menu.purpose is Purpose.TEACH and seen.move:
        return effects.can_learn(seen, pokemon, seen.move)
    if menu.purpose is Purpose.SEND_OUT and seen.battle:
        return bool(pokemon.hp) and slot != seen.battle.party_slot
    return True


def _pick(menu: Menu, entry: Entry, label: str, detail: str) -> Option[Action]:
    buttons = spell([*presses_between(menu.cursor, entry.at), Button.A])
    return Option(label, detail or None, Pick(entry.at), buttons)


def _navigation(seen: Observation, menu: Menu) -> Iterator[Option[Action]]:
    rows, row = len(menu.entries), menu.cursor.row
    if menu.more_above:
        yield _press("Scroll up", *[Button.UP] * (row + rows))
    if menu.more_below:
        yield _press("Scroll down", *[Button.DOWN] * (2 * rows - 1 - row))
    if menu.pocket is not None:
        yield _press("Next pocket", Button.RIGHT)
        yield _press("Previous pocket", Button.LEFT)
    must_send_out = menu.purpose is Purpose.SEND_OUT and seen.battle and not seen.battle.ours.hp
    # In a yes-or-no question B only means no.
    if menu.can_go_back and seen.wait is not Wait.YES_NO and not must_send_out:
        yield _press("Go back", Button.B)


def _press(label: str, *buttons: Button) -> Option[Action]:
    return Option(label, None, Press(buttons), spell(buttons))
