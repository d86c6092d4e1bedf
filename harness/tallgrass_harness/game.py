"""The Game contract. tests/contracts/test_game.py runs against every implementation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from tallgrass import Choice, Request

Action = TypeVar("Action")

# The id of the question whose answer is carried out.
ACTION = "action"


@dataclass(frozen=True)
class Option(Generic[Action]):
    """The scorer reads the label and the description. Only the game reads the action."""

    label: str
    description: str | None
    action: Action


@dataclass(frozen=True)
class Decision(Generic[Action]):
    kind: str
    # What changes least comes first, so that the scorer's cache holds most of it.
    facts: dict[str, Any]
    question: str
    options: Sequence[Option[Action]]

    def request(self, model: str = "", run_id: str = "") -> Request:
        described = {option.label: option.description for option in self.options}
        if len(described) != len(self.options):
            raise ValueError(f"two options share a label: {[o.label for o in self.options]}")
        questions = {ACTION: Choice(described, self.question)}
        return Request(self.facts, questions, model=model, run_id=run_id)


@dataclass(frozen=True)
class Outcome:
    """How a run ended, such as finished, stuck, limit or interrupted."""

    name: str
    reason: str | None = None


@dataclass(frozen=True)
class Effect:
    """What carrying out an option did."""

    result: dict[str, Any]
    # More fields for the decision's line, by which a replay can be checked.
    checks: dict[str, Any] = field(default_factory=dict)
    # Records to add to the game's own logs, by file name.
    logs: Mapping[str, dict[str, Any]] = field(default_factory=dict)


class Game(Protocol[Action]):
    """A game states facts, lists options and carries out the one taken. It never chooses."""

    def identity(self) -> dict[str, Any]:
        """Fields for run.json: what, besides the seed, decides how this game goes."""

    def next(self) -> Decision[Action] | Outcome:
        """The decision that the game waits for. Asking again changes nothing."""

    def act(self, option: Option[Action]) -> Effect:
        """Carry out one of that decision's options. The same options give the same game."""

    def status(self) -> str:
        """A few words for a progress line."""

    def progress(self) -> dict[str, Any]:
        """Fields for summary.json."""

    def saves(self) -> Mapping[str, bytes]:
        """Files, by name, that hold the game as it stands."""

    def close(self) -> None: ...
