"""The Game contract: a game gives the next decision or an outcome, and carries out an option."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, Generic, Protocol, TypeVar

from tallgrass import Choice, InputError, InvalidRequest, Request
from tallgrass.protocol.content import check_content, check_distinct, quote
from tallgrass.protocol.progress import OUTCOMES
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import ballot_ids
from tallgrass.scorers.orders import rotations

Action = TypeVar("Action")
_T = TypeVar("_T")


@dataclass(frozen=True)
class Option(Generic[Action]):
    """One thing that the player can do.

    The scorer reads the label and the description. The action is any value that tells the game
    what to do, and nothing else reads it.

    >>> Option("Go north", "Towards the river", action=(0, 1)).action
    (0, 1)
    """

    label: str
    description: str | None
    action: Action
    # What it presses, for the log alone: that helps no choice, and would double an option's cost.
    buttons: str = ""


@dataclass(frozen=True)
class SideQuestion:
    """A further question in a decision's request. `keep` gets its answer before the game acts."""

    question: Choice
    keep: Callable[[str], None]


@dataclass(frozen=True)
class Decision(Generic[Action]):
    """A choice that the game waits for: what the player knows, a question, and the options.

    >>> options = [Option("Roll", None, True), Option("Stop", "Keep 12 points", False)]
    >>> request = Decision("turn", {"points": 12}, "Roll again?", options).request()
    >>> request.state, request.questions["action"].options
    ({'points': 12}, {'Roll': None, 'Stop': 'Keep 12 points'})
    """

    # A word by which reports count decisions. Those of the kind "battle" go to --battle-model.
    kind: str
    # As JSON. What changes least comes first, so that the scorer's cache holds most of it.
    facts: dict[str, Any]
    question: str
    options: Sequence[Option[Action]]
    # How often to ask the question, each time with the options in another order.
    votes: int = 1
    side_questions: Mapping[str, SideQuestion] = field(default_factory=dict)
    # For a game that does not wait: whether the scorer's answer would now come too late.
    overdue: Callable[[], bool] | None = None
    # Options that a rule keeps from being taken, each with its rule. One must be left.
    set_aside: Mapping[str, str] = field(default_factory=dict)
    # Equal whenever the same situation recurs. If empty, the kind, facts and labels stand for it.
    situation: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.kind, str) and self.kind and isinstance(self.question, str)):
            raise InputError(
                "a Decision is (kind, facts, question, options), whose kind is a word and whose "
                f"question is text; not {quote(self.kind)} and {quote(self.question)}"
            )
        is_list = isinstance(self.options, Sequence)
        if not (is_list and all(isinstance(option, Option) for option in self.options)):
            raise InputError(
                f"a Decision's options are a list of Option, not {quote(self.options)}"
            )

    def request(self, model: str = "", run_id: str = "") -> Request:
        """What the scorer is sent."""
        described = {option.label: option.description for option in self.options}
        if len(described) != len(self.options):
            check_distinct((option.label for option in self.options), "option label")
        ballots = zip(ballot_ids(), rotations(list(described.items()), self.votes), strict=False)
        questions = {name: Choice(dict(order), self.question) for name, order in ballots}
        questions |= {name: side.question for name, side in self.side_questions.items()}
        try:
            return Request(self.facts, questions, model=model, run_id=run_id)
        except InvalidRequest:
            _name_wrong_fact(self.facts)
            raise

    def buttons(self) -> dict[str, str]:
        return {option.label: option.buttons for option in self.options if option.buttons}

    def option(self, label: str) -> Option[Action] | None:
        return next((option for option in self.options if option.label == label), None)


def _name_wrong_fact(facts: object) -> None:
    """Raise an error that names the first fact that is not JSON, if one is not."""
    for name, value in facts.items() if isinstance(facts, dict) else ():
        try:
            check_content({name: value}, f"the fact {quote(name)}")
        except InvalidRequest as error:
            raise InvalidRequest(
                f"{error}. Give facts as text, numbers, lists, and dicts whose keys are text"
            ) from None


@dataclass(frozen=True)
class Outcome:
    """How a game ended: finished, won, lost, tied or stuck, with a reason if there is more to say.

    The harness adds limit and interrupted, for a run that can be resumed.

    >>> Outcome("lost", "out of fuel").name
    'lost'
    """

    name: str
    reason: str | None = None

    def __post_init__(self) -> None:
        if self.name not in OUTCOMES:
            raise InputError(
                f"an Outcome is finished, won, lost, tied or stuck; not {quote(self.name)}. "
                f"Give your own words as its reason: Outcome('lost', {quote(self.name)})"
            )


STOPPED = Outcome("interrupted", "stopped by the user")


@dataclass(frozen=True)
class Effect:
    """What carrying out an option did, for the decision's line in the log.

    >>> Effect({"text": "The door opens."}).result
    {'text': 'The door opens.'}
    """

    # As JSON. The viewer shows it.
    result: dict[str, Any]
    # More fields for the line, such as a hash, by which a replay is checked in place of its states.
    checks: dict[str, Any] = field(default_factory=dict)
    # Records to add to the logs that the game's plug-in declares, by file name.
    logs: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    # Files to write, such as a save, by path in the run folder.
    files: Mapping[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.result, dict):
            raise InputError(
                f"an Effect takes a dict, such as Effect({{'text': ...}}); not {quote(self.result)}"
            )


class Playable(Protocol):
    """Any object with the two methods that a game must have. It need not inherit from Game."""

    def next(self) -> Decision[Any] | Outcome: ...

    def act(self, option: Option[Any], /) -> Effect | None: ...


class Game(ABC, Generic[Action]):
    """A game states facts, lists options and carries out the one taken. It never chooses.

    Only `next` and `act` must be written. The same seed and options must give the same game.

    >>> class Door(Game[bool]):
    ...     is_open = False
    ...
    ...     def next(self):
    ...         if self.is_open:
    ...             return Outcome("finished")
    ...         options = [Option("Open it", None, True), Option("Wait", None, False)]
    ...         return Decision("door", {"door": "shut"}, "What do you do?", options)
    ...
    ...     def act(self, option):
    ...         self.is_open = option.action
    >>> door = Door()
    >>> door.act(door.next().options[0])
    >>> door.next().name
    'finished'
    """

    @abstractmethod
    def next(self) -> Decision[Action] | Outcome:
        """The decision that the game waits for, or how it ended. Asking again changes nothing."""

    @abstractmethod
    def act(self, option: Option[Action]) -> Effect | None:
        """Carry out one of that decision's options."""

    def details(self) -> dict[str, Any]:
        """Fields for run.json: what, besides the seed, decides how this game goes."""
        return {}

    def status(self) -> str:
        """A few words on where the game stands, for the progress display and the summary."""
        return ""

    def summary(self) -> dict[str, Any]:
        """Fields for summary.json, such as a score. Reports give the mean of each number."""
        return {}

    def badges(self) -> int | None:
        """How many of the game's main goals are reached, or None if it counts none."""
        return None

    def first_files(self) -> Mapping[str, bytes]:
        """Files to write as a run begins, such as an input without which it cannot be resumed."""
        return {}

    def files(self) -> Mapping[str, bytes]:
        """Files to write at the end of a run, by path in the run folder."""
        return {}

    def skip_ahead(self, stored: StoredRun) -> int:
        """To resume a run sooner: go to one of its decisions, from a save, and give its number."""
        return 0

    def close(self) -> None:
        """Let go of whatever the game holds."""
        return


def check_playable(game: object) -> None:
    """Refuse an object, or a class, that lacks one of the two methods."""
    if not all(callable(getattr(game, name, None)) for name in ("next", "act")):
        raise InputError(f"a game has the methods next and act, and {quote(game)} does not")


class WithDefaults(Game[Any]):
    """Any playable object as a Game: with a default for each method that it lacks, and checked."""

    def __init__(self, game: Playable, more_details: Mapping[str, Any] | None = None) -> None:
        """`more_details` stand where the game's own details do not."""
        check_playable(game)
        self._game, self._more_details = game, dict(more_details or {})

    def next(self) -> Decision[Any] | Outcome:
        if not isinstance(found := self._game.next(), Decision | Outcome):
            raise InputError(f"next() must return a Decision or an Outcome, not {quote(found)}")
        return found

    def act(self, option: Option[Any]) -> Effect:
        if not isinstance(effect := self._game.act(option), Effect | None):
            raise InputError(f"act() must return an Effect or nothing, not {quote(effect)}")
        return effect or Effect({})

    def details(self) -> dict[str, Any]:
        return self._more_details | self._optional(super().details, dict)

    def status(self) -> str:
        return self._optional(super().status, str)

    def summary(self) -> dict[str, Any]:
        return self._optional(super().summary, dict)

    def badges(self) -> int | None:
        return self._optional(super().badges, int, NoneType)

    def first_files(self) -> Mapping[str, bytes]:
        return self._files(super().first_files)

    def files(self) -> Mapping[str, bytes]:
        return self._files(super().files)

    def skip_ahead(self, stored: StoredRun) -> int:
        own = getattr(self._game, "skip_ahead", None)
        return int(own(stored)) if callable(own) else super().skip_ahead(stored)

    def close(self) -> None:
        self._optional(super().close, object)

    def _files(self, default: Callable[[], Mapping[str, bytes]]) -> Mapping[str, bytes]:
        files = self._optional(default, Mapping)
        if not all(isinstance(content, bytes) for content in files.values()):
            raise InputError(f"{default.__name__}() must give bytes for each path")
        return files

    def _optional(self, default: Callable[[], _T], *kinds: type) -> _T:
        """What the game's method of the default's name gives, if it has one."""
        # It may use the name for a plain attribute, such as self.status.
        own = getattr(self._game, default.__name__, None)
        value: _T = own() if callable(own) else default()
        if not isinstance(value, kinds):
            wanted = kinds[0].__name__
            raise InputError(f"{default.__name__}() must return a {wanted}, not {quote(value)}")
        return value
