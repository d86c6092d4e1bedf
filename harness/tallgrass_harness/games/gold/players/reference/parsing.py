"""Parses the text of a Gold request into the values that the rules work with."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from tallgrass_harness.games.gold.players.options import Options
from tallgrass_harness.games.gold.players.reference.knowledge import SPECIAL, WORTH, types_of

# In training it fights whatever it meets above this share of HP, and heals below it.
FIT_TO_TRAIN = 0.6
DO = "do the first of these that is offered"
# For a move whose PP are not given.
_USUAL_PP = 20

# Labels, the most wanted first. Those that are not offered are passed over.
Wishes = Iterator[str | None]

_MOVE = re.compile(
    r"(.+) \((?:([^,]+), power (?:(\d+)|varies))?[^()]*?(?:hits (\d+)%, )?(?:(\d+) PP)?\)"
)
_MEMBER = re.compile(
    r"([^,]+), level (\d+), ([^,]+), (\d+) HP(?:, attack (\d+), special attack (\d+))?"
)
_HEALTH = re.compile(r", (?:HP (\d+)/(\d+)(?:, (\w+))?|(fainted))")
_OPPONENT = re.compile(r"([^,]+)(?:, level (\d+), (?:HP bar at (\d+)%)?)?")


@dataclass(frozen=True)
class Move:
    """A move, as a request describes it."""

    name: str
    type: str
    # With its accuracy and its drawbacks taken into account.
    power: float
    pp: int
    most_pp: int


@dataclass(frozen=True)
class Member:
    """A member of the party, as a request describes it."""

    name: str
    level: int
    types: tuple[str, ...]
    hp: int
    max_hp: int
    status: str | None
    attack: int = 1
    special_attack: int = 1
    moves: tuple[Move, ...] = ()

    @property
    def health(self) -> float:
        return self.hp / self.max_hp if self.hp else 0

    @property
    def stamina(self) -> float:
        """The share that is left of its attacks' PP, the strong ones counting most."""
        most = sum(self.force(move) ** 2 * move.most_pp for move in self.moves)
        if most and not max(self.moves, key=self.force).pp:
            return 0
        return sum(self.force(move) ** 2 * move.pp for move in self.moves) / most if most else 1

    def force(self, move: Move) -> float:
        stat = self.special_attack if move.type in SPECIAL else self.attack
        return move.power * stat * (1.5 if move.type in self.types else 1)


@dataclass(frozen=True)
class Foe:
    """The opposing Pokémon. Its health is a share of its whole HP."""

    name: str
    level: int
    health: float

    @property
    def types(self) -> tuple[str, ...]:
        return types_of(self.name)


def read_move(text: str) -> Move | None:
    if not (found := _MOVE.fullmatch(text)):
        return None
    name, kind, power, accuracy, pp = found.groups("")
    worth = int(power or 0) * int(accuracy or 100) / 100 * WORTH.get(name, 1)
    return Move(name, kind.upper(), worth, int(pp or _USUAL_PP), int(pp or _USUAL_PP))


@lru_cache(maxsize=32)
def _member(text: str) -> Member | None:
    """A member as if it were unhurt, or None for an egg."""
    if not (found := _MEMBER.match(text)):
        return None
    name, types = found[1].partition(" #")[0], tuple(found[3].upper().split("/"))
    level, hp, attack, special_attack = (int(number or 1) for number in found.group(2, 4, 5, 6))
    moves = tuple(filter(None, map(read_move, text.split("; ")[1:])))
    return Member(name, level, types, hp, hp, None, attack, special_attack, moves)


def _worn(member: Member, text: str) -> Member:
    spent = (entry.rpartition(" ") for entry in text.partition("PP left: ")[2].split(", "))
    left = {name: [int(number) for number in pp.split("/")] for name, _, pp in spent if name}
    moves = tuple(
        replace(move, pp=left[move.name][0], most_pp=left[move.name][1])
        if move.name in left
        else move
        for move in member.moves
    )
    if found := _HEALTH.search(text):
        hp, max_hp = int(found[1] or 0), int(found[2] or member.max_hp)
        return replace(member, hp=hp, max_hp=max_hp, status=found[3], moves=moves)
    return replace(member, moves=moves)


def _name_in(text: str) -> str:
    """The name that starts a line, with its number if it has namesakes."""
    return text.partition(",")[0]


@dataclass(frozen=True)
class ParsedRequest:
    """A request's state and options, with the party and the opponent parsed from them."""

    state: dict[str, Any]
    options: Options
    seed: int

    @property
    def advice(self) -> dict[str, Any]:
        return dict(self.state.get("walkthrough", {}))

    @cached_property
    def party(self) -> list[Member]:
        return list(self._by_name.values())

    @cached_property
    def _by_name(self) -> dict[str, Member]:
        lines = [*self.state.get("hurt or tired", []), self.state.get("yours", "")]
        wear = {_name_in(line): line for line in lines}
        fresh = ((_name_in(line), _member(line)) for line in self.state.get("party", []))
        return {name: _worn(member, wear.get(name, "")) for name, member in fresh if member}

    @cached_property
    def fighters(self) -> list[Member]:
        """The strongest member, and those near it or in training. The rest only carry moves."""
        ranked = sorted(self.party, key=lambda member: -member.level)
        return [m for m in ranked if m.level >= 0.65 * ranked[0].level or m in self.trainees]

    @cached_property
    def trainees(self) -> list[Member]:
        training = self.state.get("training")
        lines = training["until"] if isinstance(training, dict) else []
        return [self._by_name[line.partition(" is ")[0]] for line in lines]

    @cached_property
    def ours(self) -> Member | None:
        """The member that is out in battle."""
        return self._by_name.get(_name_in(self.state.get("yours", "")))

    @cached_property
    def foe(self) -> Foe | None:
        if not (found := _OPPONENT.match(self.state.get("opponent", ""))):
            return None
        level = found[2] or max(member.level for member in self.party) * 0.9
        return Foe(found[1], int(level), int(found[3] or 100) / 100)

    @property
    def last_done(self) -> str:
        return str(self.state["recent"][-1].get("did")) if self.state.get("recent") else ""

    def offered(self, *labels: str) -> str | None:
        return next((label for label in labels if label in self.options), None)

    def label_for(self, member: Member, form: str = "{}") -> str | None:
        """The option that names a member, whatever number it has among namesakes."""
        return self.label(form.format(member.name), f"level {member.level}")

    def label(self, start: str, level: str) -> str | None:
        named = [option for option in self.options if option.partition(" #")[0] == start]
        return min(named, key=lambda o: level not in self.options[o].split(", "), default=None)

    def advised(self) -> Wishes:
        """The walkthrough's options that are offered, in its order. The seed settles an "or"."""
        for entry in self.advice.get(DO, []):
            if choices := [label for label in entry.split(" or ") if label in self.options]:
                yield choices[self.seed % len(choices)]
