"""The plug-in of a game that registers only its class, whose parameters become its flags."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import Struct

from tallgrass import InputError
from tallgrass.cli.doctor import Finding
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import BadRun, Details, convert
from tallgrass_harness.game import Decision, Playable, WithDefaults, check_playable
from tallgrass_harness.plugins.experiments import Experiments, Key, Start, on_or_off
from tallgrass_harness.plugins.plugin import Plugin, Reopener

_KEYS = {
    bool: Key("on or off", on_or_off),
    int: Key("a whole number", int),
    float: Key("a number", float),
    str: Key("text", str),
}
# The flags of every game's `play`, and the keys of every experiment.
RESERVED = {
    *("as_json", "batch", "batch_id", "battle_model", "budget", "games", "help", "jobs", "json"),
    *("max_decisions", "model", "noise", "out", "scorer", "send_progress", "timeout", "verbose"),
    *("batch_budget", "fixed_noise", "no_send_progress", "wait", "watch"),
}
_FROM_AN_OBJECT = (
    "was played from Python with a game that was made already, so its {} not on record. "
    "Give play() the class, with seed= and parameters="
)


@dataclass(frozen=True)
class Parameter:
    """One of a game's parameters that a flag can set."""

    kind: type
    default: Any
    help: str


class StoredParameters(Struct):
    """Their values, in run.json."""

    # None if play() was given a game that was made already.
    parameters: dict[str, bool | int | float | str] | None = None


class GameClass:
    """A class, or a function, that makes a game. If it has a parameter `seed`, it gets the seed."""

    def __init__(self, make: Callable[..., Playable], version: str = "") -> None:
        self.make, self.version = make, version
        if isinstance(make, type):
            check_playable(make)
        try:
            signature = inspect.signature(make, eval_str=True)
        except NameError:
            # An annotation that only a type checker can read. The defaults then give the types.
            signature = inspect.signature(make)
        self._takes_seed = "seed" in signature.parameters
        self.parameters: dict[str, Parameter] = {}
        for one in signature.parameters.values():
            if one.name != "seed" and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
                self._add(one)

    def _add(self, given: inspect.Parameter) -> None:
        if given.default is given.empty:
            raise InputError(f"its parameter {given.name} needs a default; only seed has none")
        is_noted = get_origin(given.annotation) is Annotated
        kind, *notes = get_args(given.annotation) if is_noted else [given.annotation]
        if kind is given.empty or isinstance(kind, str):
            kind = type(given.default)
        if kind not in _KEYS or given.default is None:
            return
        if given.name in RESERVED:
            raise InputError(f"its parameter {given.name} is a flag of every game; rename it")
        words = next((note for note in notes if isinstance(note, str)), "")
        self.parameters[given.name] = Parameter(kind, given.default, words)

    def __call__(self, values: Mapping[str, Any], seed: int) -> Playable:
        return self.make(**values, **({"seed": seed} if self._takes_seed else {}))


@dataclass(frozen=True)
class GameClassPlugin(Plugin):
    """A game that has the defaults for all that its class does not say."""

    game_class: GameClass = field(metadata={"commands": ()})

    def new_game(self, values: Mapping[str, Any], seed: int) -> Playable:
        """A game whose details hold all that it takes to make it again."""
        versions = {self.name: self.game_class.version} if self.game_class.version else {}
        known = {"parameters": dict(values), "versions": versions}
        return WithDefaults(self.game_class(values, seed), known)

    def require(self, purpose: str) -> None:
        """It is installed, with all that it depends on."""

    def checks(self) -> Iterator[Finding]:
        yield Finding("ok", self.name, f"{self.game_class.version}; tallgrass play {self.name}")

    @contextmanager
    def reopen(self, runs: Sequence[StoredRun], stop: Event) -> Iterator[Reopener]:
        for run in runs:
            values = self.values_of(run.details)
            if run.details.read_as(StoredParameters).parameters is None:
                self._check_start(run, values)
        yield lambda details: self.new_game(self.values_of(details), details.seed)

    def _check_start(self, run: StoredRun, values: Mapping[str, Any]) -> None:
        """Refuse a run whose first facts are not those of its seed and the default parameters."""
        with closing(WithDefaults(self.game_class(values, run.details.seed))) as game:
            first, logged = game.next(), next(run.decisions(), None)
            facts = msgspec.json.encode(first.facts) if isinstance(first, Decision) else b"null"
        if logged and msgspec.json.decode(facts) != logged.request.state:
            raise BadRun(f"{run.path} {_FROM_AN_OBJECT.format('seed and parameters are')}")

    def values_of(self, details: Details) -> dict[str, Any]:
        """A run's value for each parameter. One that the game has gained since has its default."""
        stored = details.read_as(StoredParameters).parameters or {}
        known = self.game_class.parameters
        if gone := stored.keys() - known.keys():
            raise BadRun(f"{details.source} sets {min(gone)}, which {self.title} does not take")
        return {
            name: convert(stored[name], one.kind, details.source) if name in stored else one.default
            for name, one in known.items()
        }

    def experiments(self) -> Experiments:
        return _ParameterExperiments(self)


class _ParameterExperiments(Experiments):
    """A variant can change any of the game's parameters."""

    def __init__(self, plugin: GameClassPlugin) -> None:
        self._plugin = plugin
        self.keys = {name: _KEYS[one.kind] for name, one in plugin.game_class.parameters.items()}

    def changed_details(
        self, start: Start, changes: Mapping[str, Any], until: str | None
    ) -> dict[str, Any]:
        super().changed_details(start, changes, until)
        if self.keys and start.run.details.read_as(StoredParameters).parameters is None:
            raise BadRun(f"{start.run.path} {_FROM_AN_OBJECT.format('parameters are')}")
        if changes and start.after:
            raise InputError(f"{min(changes)} changes the game from its start; leave --from out")
        return {"parameters": self._plugin.values_of(start.run.details) | dict(changes)}

    def setting(self, run: StoredRun) -> dict[str, Any]:
        return dict(run.details.read_as(StoredParameters).parameters or {})
