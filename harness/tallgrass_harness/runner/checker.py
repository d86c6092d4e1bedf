"""Checks a game against the Game contract, for its author."""

import random
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from tallgrass import InputError
from tallgrass_harness.game import Decision, Outcome, Playable, WithDefaults
from tallgrass_harness.plugins.game_class import GameClass
from tallgrass_harness.runs.documents import as_json, check_own

_SAME_GAME = (
    "the same seed and options gave something else. Take all chance from random.Random(seed), read "
    "no clock, and keep no state in the class or the module"
)


def check_game(make: Callable[..., Playable], *, seeds: int = 3, decisions: int = 200) -> None:
    """Play a game at random, and raise an InputError that says how it breaks the contract.

    `make` is the game's class, or a function, as it is registered under `tallgrass.games`. Each
    seed is played twice, for at most so many decisions.

    >>> from tallgrass_harness import Decision, Option
    >>> class Dice:
    ...     def next(self):
    ...         facts = {"shown": random.random()}
    ...         return Decision("roll", facts, "Again?", [Option("Yes", None, 1)])
    ...
    ...     def act(self, option): ...
    >>> check_game(Dice)
    Traceback (most recent call last):
    tallgrass.protocol.errors.InputError: seed 0, decision 1: next() gave something else when it \
was asked again. Only act() may change the game
    """
    if not callable(make):
        raise InputError("check_game takes the game's class, or a function that makes the game")
    game_class = GameClass(make)
    for seed in range(seeds):
        first, second = (_trace(game_class({}, seed), seed, decisions) for _ in range(2))
        for (where, one), other in zip(first.items(), second.values(), strict=False):
            if one != other:
                raise InputError(f"seed {seed}, {where}: {_SAME_GAME}")


def _trace(playable: Playable, seed: int, decisions: int) -> dict[str, object]:
    """All that the game gives, by where it does."""
    chance, trace = random.Random(seed), dict[str, object]()
    with closing(WithDefaults(playable)) as game:
        for number in range(1, decisions + 1):
            with _at(f"seed {seed}, decision {number}"):
                if (shown := _shown(game.next())) != _shown(decision := game.next()):
                    raise InputError(
                        "next() gave something else when it was asked again. "
                        "Only act() may change the game"
                    )
                trace[f"decision {number}"] = shown
                if isinstance(decision, Outcome):
                    break
                effect = game.act(chance.choice(decision.options))
                trace[f"the Effect of decision {number}"] = as_json([effect.result, effect.checks])
        with _at(f"seed {seed}"):
            details, summary = as_json(game.details()), as_json(game.summary())
            check_own(details, summary)
            if not isinstance(details.get("unread", []), list):
                raise InputError("unread, in details(), must be a list of the facts' names")
            game.first_files()
            game.files()
            trace |= {"details()": details, "status()": game.status(), "badges()": game.badges()}
            return trace | {f"{name!r} in summary()": value for name, value in summary.items()}


def _shown(found: Decision[Any] | Outcome) -> object:
    # As text, since the order of the options counts.
    return found if isinstance(found, Outcome) else repr([found.kind, found.request().to_json()])


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
