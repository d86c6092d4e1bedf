"""What has happened in a game, as a player would remember it."""

import zlib
from typing import NotRequired, TypedDict

from msgspec import Struct, field

from tallgrass_harness.games.gold.loops.rule import Taken

_MOST_FAILURES = 2


class Event(TypedDict):
    """An option that was taken, why it failed if it did, and what the game said."""

    did: str
    failed: str | None
    text: str
    # The game's question, if the option was an answer.
    asked: NotRequired[str]


class Attempts(TypedDict):
    """How taking one option in one place has gone so far."""

    times: int
    # Since it last worked.
    failures: list[str]
    # The checksum of the last scene that cut it short.
    said: int


class Loss(TypedDict):
    """A lost battle."""

    to: str
    place: str


class Training(Struct):
    """What the advice on training goes by."""

    # Since the story last moved on.
    losses: int = 0
    # Since that, or the last loss: the party's levels then, and the decisions under the advice.
    levels: list[int] = field(default_factory=list)
    decisions: int = 0
    # Where to train, as last found on a map. Nothing, if no such place could be reached.
    ground: str = ""


class History(Struct):
    """What a player would remember of a game. Saves hold it as JSON, under the `name`s given."""

    decisions: int = 0
    # The decision after which the last save was made.
    saved: int = 0
    # The frame of the last save or keyframe.
    kept: int = 0
    visited: list[str] = field(default_factory=list)
    # The last one, if there is any.
    recent: list[Event] = field(default_factory=list)
    # By place and label.
    attempts: dict[str, dict[str, Attempts]] = field(default_factory=dict, name="deeds")
    # By opponent, our moves that did not affect it.
    no_effect: dict[str, list[str]] = field(default_factory=dict)
    losses: list[Loss] = field(default_factory=list)
    # Against trainers.
    wins: int = 0
    training: Training = field(default_factory=Training)
    # The menu whose options the next decision lists.
    open_menu: str = ""
    # The number of the item that was last chosen for use.
    item: int = 0
    # The last option in the overworld, if it worked.
    last_option: str = field(default="", name="last_deed")
    # The walkthrough's steps that are done, the one that is not, and all that have been due.
    passed: list[str] = field(default_factory=list)
    step: str = ""
    steps_begun: list[str] = field(default_factory=list)
    asks_if_done: bool = False
    # The best that each measure of progress has been, and in hex every flag that has been set.
    best: dict[str, int] = field(default_factory=dict)
    flags: str = "0"
    # The decision of the last progress, and by situation what has been taken since.
    progressed: int = 0
    taken: dict[str, list[Taken]] = field(default_factory=dict)

    @property
    def without_progress(self) -> int:
        return self.decisions - self.progressed

    def attempts_at(self, place: str, label: str) -> Attempts:
        return self.attempts.get(place, {}).get(label) or Attempts(times=0, failures=[], said=0)

    def shut_exits(self) -> set[tuple[str, str]]:
        """The place and label of each option that keeps failing."""
        return {
            (place, label)
            for place, by_label in self.attempts.items()
            for label, attempts in by_label.items()
            if len(attempts["failures"]) >= _MOST_FAILURES
        }

    def add_attempt(self, place: str, label: str, failure: str | None, *, is_done: bool) -> None:
        """Note an overworld option that was not interrupted."""
        attempts = self.attempts.setdefault(place, {})[label] = self.attempts_at(place, label)
        if failure:
            attempts["failures"].append(failure)
        else:
            attempts["times"], attempts["failures"] = attempts["times"] + is_done, []

    def add_interruption(self, place: str, label: str, scene: str) -> None:
        """Note an option that a scene cut short. A scene that comes again is a guard's."""
        attempts = self.attempts.setdefault(place, {})[label] = self.attempts_at(place, label)
        said = zlib.crc32(scene.encode())
        if said == attempts["said"]:
            attempts["failures"].append("turned back")
        attempts["said"] = said

    def forget_failures(self) -> None:
        for by_label in self.attempts.values():
            for attempts in by_label.values():
                attempts["failures"] = []

    def note_progress(self) -> None:
        """Forget the repeats so far: after progress they are no part of a loop."""
        self.progressed, self.taken = self.decisions, {}

    def renew_training(self, losses: int) -> None:
        self.training = Training(losses, ground=self.training.ground)

    def pass_step(self, step: str) -> None:
        """Count a step as done, though the game's facts do not say so."""
        self.passed.append(step)
        self.renew_training(losses=0)

    def begin_step(self, step: str) -> None:
        """Make this the current step. Another step can open what was shut."""
        if step == self.step:
            return
        self.step, self.asks_if_done = step, False
        if step not in self.steps_begun:
            self.steps_begun.append(step)
        self.forget_failures()
