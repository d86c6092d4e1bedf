"""Facts that several situations state, in words."""

from collections.abc import Sequence
from typing import Any

from tallgrass_harness.gold.cartridge.tables import MoveData
from tallgrass_harness.gold.guide import Page
from tallgrass_harness.gold.history import Event, History
from tallgrass_harness.gold.observation import Observation, Pokemon
from tallgrass_harness.gold.world.field_moves import BADGE_FOR

# The end of a speech holds its point. The latest one also holds the question that is being asked.
_LATEST_CHARACTERS, _EARLIER_CHARACTERS = 400, 100
_LOSSES = 2


def condition(pokemon: Pokemon) -> str:
    if pokemon.is_egg:
        return "not hatched"
    health = f"HP {pokemon.hp}/{pokemon.max_hp}" if pokemon.hp else "fainted"
    status = pokemon.status if pokemon.hp else None
    words = [f"level {pokemon.level}", "/".join(pokemon.types), health, status]
    return ", ".join(filter(None, words))


def move(data: MoveData, pp: int | None = None) -> str:
    # The table gives a power of 1 to moves whose damage is worked out in some other way.
    power = {0: "no direct damage", 1: "power varies"}.get(data.power, f"power {data.power}")
    accuracy = f"hits {data.accuracy}%" if data.accuracy < 100 else None
    points = f"{data.pp if pp is None else pp}/{data.pp} PP"
    return ", ".join(filter(None, [data.type, power, accuracy, points]))


def member(pokemon: Pokemon) -> str:
    parts = [f"{pokemon.name}, {condition(pokemon)}"]
    if not pokemon.is_egg:
        held = f", holds {pokemon.held}" if pokemon.held else ""
        parts.append(f"attack {pokemon.attack}, special attack {pokemon.special_attack}{held}")
        parts += [f"{known.data.name} ({move(known.data, known.pp)})" for known in pokemon.moves]
    return "; ".join(parts)


def levels(count: int) -> str:
    return "1 level" if count == 1 else f"{count} levels"


def walkthrough(page: Page | None) -> dict[str, Any]:
    if page is None:
        return {}
    step = page.step
    advice = {
        "chapter": page.chapter.title,
        "say no to": [*page.chapter.refuse, *step.refuse],
        "goal": step.goal,
        "place": step.place,
        "do": list(step.do),
        "catch": list(step.catch),
        "note": step.note,
        "train": page.level and _training(page),
    }
    return {"walkthrough": {name: words for name, words in advice.items() if words}}


def _training(page: Page) -> str:
    team, (more, level) = page.step.team, page.reserves
    strongest = "strongest Pokémon" if team == 1 else f"{team} strongest Pokémon"
    if page.trainee:
        strongest = page.trainee if team == 1 else f"{page.trainee} and {team - 1} more"
    rest = f", and the next {more} at level {level}" if more else ""
    return f"your {strongest} should be at level {page.level}{rest}"


def belongings(seen: Observation) -> dict[str, Any]:
    items = [item for pocket in seen.bag.values() for item in pocket]
    return {
        "badges": seen.badges,
        "Pokégear cards": list(seen.cards),
        "machines": [f"{machine.name} {machine.move.name}" for machine in seen.machines],
        "bag": [f"{i.data.name} x{i.count}" if i.count > 1 else i.data.name for i in items],
        "money": seen.money,
    }


def team(seen: Observation, page: Page | None, history: History) -> dict[str, Any]:
    losses = history.losses_in(page.chapter.title) if page else []
    found = {
        "lost battles": [
            f"to {loss['to']} in {loss['place']}, with levels {', '.join(map(str, loss['levels']))}"
            for loss in losses[-_LOSSES:]
        ],
        # In words, since the model is weak at arithmetic.
        "training": _behind(seen.party, page) if page else [],
        "the PC": _misplaced(seen, page) if page else [],
    }
    return {k: v for k, v in found.items() if v} | {"party": list(map(member, seen.party))}


def _behind(party: Sequence[Pokemon], page: Page) -> list[str]:
    strongest = sorted((p for p in party if not p.is_egg), key=lambda p: -p.level)
    strongest.sort(key=lambda pokemon: pokemon.name != page.trainee)
    wanted = [page.level] * page.step.team + [page.reserves[1]] * page.reserves[0]
    return [
        f"{pokemon.name} is {levels(level - pokemon.level)} behind what this step calls for"
        for pokemon, level in zip(strongest, wanted, strict=False)
        if pokemon.level < level
    ]


def _misplaced(seen: Observation, page: Page) -> list[str]:
    """Those in the PC that the walkthrough keeps in the party, and who could make room."""

    def worth(pokemon: Pokemon) -> tuple[int, int]:
        return sum(move.data.number in BADGE_FOR for move in pokemon.moves), pokemon.level

    owned = (*seen.party, *seen.box)
    kinds = ([pokemon for pokemon in owned if pokemon.name in names] for names in page.keep)
    kept = {id(max(kind, key=worth)) for kind in kinds if kind}
    away = [pokemon for pokemon in seen.box if id(pokemon) in kept]
    spare = sorted((pokemon for pokemon in seen.party if id(pokemon) not in kept), key=worth)
    return [
        *(f"{p.name}, level {p.level}, is in it and belongs in the party" for p in away),
        *(f"{p.name}, level {p.level}, can be left in it" for p in spare[: len(away)]),
    ]


def recent(history: History) -> list[dict[str, str]]:
    """The last few options taken, oldest first, with what the game said and what failed."""
    latest = len(history.recent) - 1
    return [
        _event(event, _LATEST_CHARACTERS if index == latest else _EARLIER_CHARACTERS)
        for index, event in enumerate(history.recent)
    ]


def _event(event: Event, characters: int) -> dict[str, str]:
    said = event["text"]
    if len(said) > characters:
        said = "… " + said[-characters:].partition(" ")[2]
    fields = {"did": event["did"], "failed": event["failed"], "text": said}
    return {name: text for name, text in fields.items() if text}
