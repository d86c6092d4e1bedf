"""What has happened in this game, as a player would remember it. It is all plain JSON values."""

import zlib
from dataclasses import dataclass, field
from typing import TypedDict

_RECENT = 2
LATELY = 50
_MOST_FAILURES = 2


class Event(TypedDict):
    did: str
    failed: str | None
    text: str


class Deed(TypedDict):
    """An option of one place."""

    times: int
    # The number of the decision that last took it.
    last: int
    # Since it last worked.
    failures: list[str]
    # The checksum of what was last said, and how often in a row.
    said: int
    repeats: int


class Loss(TypedDict):
    chapter: str
    to: str
    place: str
    levels: list[int]


@dataclass
class History:
    decisions: int = 0
    # The decision after which the last save was made.
    saved: int = 0
    # The frame of the last save or keyframe.
    kept: int = 0
    visited: list[str] = field(default_factory=list)
    recent: list[Event] = field(default_factory=list)
    # By place and label.
    deeds: dict[str, dict[str, Deed]] = field(default_factory=dict)
    # By place, the labels that were taken there since the last progress.
    lately: dict[str, list[str]] = field(default_factory=dict)
    # Prompts in a row that have changed nothing.
    idle_prompts: int = 0
    # By opponent, our moves that did not affect it.
    no_effect: dict[str, list[str]] = field(default_factory=dict)
    losses: list[Loss] = field(default_factory=list)
    # Against trainers.
    wins: int = 0
    heading: str = ""
    # The menu whose options the next decision lists.
    open_menu: str = ""
    # The last option in the overworld, if it worked.
    last_deed: str = ""
    # The walkthrough's steps that are done, and the one that is not.
    passed: list[str] = field(default_factory=list)
    step: str = ""
    # All that have been due, and the decision after which the newest of them was.
    steps_begun: list[str] = field(default_factory=list)
    step_began: int = 0
    # The harness's own questions that are due.
    asks_if_done: bool = False
    asks_who_leads: bool = False

    def deed(self, place: str, label: str) -> Deed:
        return self.deeds.get(place, {}).get(label) or Deed(
            times=0, last=0, failures=[], said=0, repeats=0
        )

    def shut_exits(self) -> set[tuple[str, str]]:
        """The place and label of each option that keeps failing."""
        return {
            (place, label)
            for place, deeds in self.deeds.items()
            for label, deed in deeds.items()
            if len(deed["failures"]) >= _MOST_FAILURES
        }

    def losses_in(self, chapter: str) -> list[Loss]:
        return [loss for loss in self.losses if loss["chapter"] == chapter]

    def add(self, event: Event) -> None:
        self.decisions += 1
        self.recent = [*self.recent, event][-_RECENT:]

    def add_deed(self, place: str, event: Event, *, can_loop: bool) -> None:
        """For an option in the overworld that was not interrupted."""
        label, said = event["did"], zlib.crc32(event["text"].encode())
        deed = self.deeds.setdefault(place, {})[label] = self.deed(place, label)
        deed["last"] = self.decisions
        if event["failed"]:
            deed["failures"].append(event["failed"])
        else:
            deed["times"], deed["failures"] = deed["times"] + 1, []
            deed["repeats"], deed["said"] = (
                (deed["repeats"] if said == deed["said"] else 0) + 1,
                said,
            )
        # One that cannot loop still ages the rest, or they could stay set aside for ever.
        self.lately[place] = [*self.lately.get(place, []), label if can_loop else ""][-LATELY:]

    def add_scene(self, place: str, label: str, scene: str) -> None:
        """For an option that a scene cut short. A scene that comes again is a guard's."""
        deed = self.deeds.setdefault(place, {})[label] = self.deed(place, label)
        said = zlib.crc32(scene.encode())
        if said == deed["said"]:
            deed["failures"].append("turned back")
        deed["said"], deed["last"] = said, self.decisions

    def forget_failures(self) -> None:
        for deeds in self.deeds.values():
            for deed in deeds.values():
                deed["failures"] = []

    def note_progress(self) -> None:
        """What was done before is then no part of a loop, and may well go otherwise now."""
        self.lately.clear()
        for deeds in self.deeds.values():
            for deed in deeds.values():
                deed["repeats"] = 0

    def turn_to(self, step: str) -> None:
        """Another step can open what was shut. One that is due again gets no more time."""
        if step == self.step:
            return
        self.step, self.asks_if_done, self.asks_who_leads = step, False, True
        if step not in self.steps_begun:
            self.steps_begun.append(step)
            self.step_began = self.decisions
        self.note_progress()
        self.forget_failures()
