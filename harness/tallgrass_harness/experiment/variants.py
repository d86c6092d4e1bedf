"""Reads what a variant changes of the run that it starts from."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from tallgrass import InputError
from tallgrass.protocol.content import quote
from tallgrass.runs.records import Details, Settings
from tallgrass.scorers.lookup import one_name
from tallgrass_harness.plugins.experiments import Key
from tallgrass_harness.runner.jobs import last_player

Changes = Mapping[str, Any]


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError
    return float(text)


_SETTINGS = {
    "model": Key("a name", str),
    "battle_model": Key("a name", str),
    "noise": Key("a share from 0 to 1", _share),
    "fixed_noise": Key("a share from 0 to 1", _share),
}


def read_changes(given: Sequence[str], flag: str, own_keys: Mapping[str, Key]) -> Changes:
    """The values of a flag such as --b, by key. `own_keys` are the game's.

    >>> read_changes(["noise=0.1", "battle-model=flash"], "--b", {})
    {'noise': 0.1, 'battle_model': 'flash'}
    """
    keys, changes = (
        {
            "scorer": Key("a scorer, or addresses with commas between", one_name),
            **_SETTINGS,
            **own_keys,
        },
        {},
    )
    for entry in given:
        key, equals, text = entry.partition("=")
        if not equals or (name := key.replace("-", "_")) not in keys:
            known = ", ".join(keys).replace("_", "-")
            raise InputError(f"{flag} takes KEY=VALUE, with one of {known}; not {quote(entry)}")
        if name in changes:
            raise InputError(f"{flag} is given {key} twice")
        try:
            changes[name] = keys[name].read(text)
        except ValueError:
            raise InputError(f"{flag} {key} takes {keys[name].takes}; not {quote(text)}") from None
    return changes


def player_of(details: Details, changes: Changes) -> tuple[str, Settings]:
    """A variant's scorer and settings. Another scorer does not inherit the run's models."""
    last_scorer, settings = last_player(details)
    if (scorer := changes.get("scorer", last_scorer)) != last_scorer:
        settings = replace(settings, model="", battle_model="")
    return scorer, replace(settings, **{k: v for k, v in changes.items() if k in _SETTINGS})
