"""A request's questions with their answers, as bars."""

import re
import statistics
from collections.abc import Mapping
from typing import Any, TypedDict

from tallgrass._stored import Line
from tallgrass_harness.voting import ACTION, ballots

# An older log has an option's buttons as the last part of its description.
_BUTTONS = re.compile(r"(?:^|; )((?:[↑↓←→]\d*|(?:A|B|START|SELECT)\b)[^;]*)$")


class Bar(TypedDict):
    label: str
    about: str
    buttons: str
    # None if no answer came.
    share: float | None


class Question(TypedDict):
    name: str
    instructions: str
    # The most probable first.
    bars: list[Bar]


def shares(answers: Mapping[str, Any], name: str = ACTION) -> dict[str, float]:
    """A question that was asked in several orders gets their mean."""
    given = ballots(answers) if name == ACTION else [answers[name]] if name in answers else []
    labels = given[0]["probabilities"] if given else ()
    if len(given) == 1:
        return dict(labels)
    return {o: statistics.fmean(one["probabilities"][o] for one in given) for o in labels}


def questions(line: Line) -> list[Question]:
    found, buttons = [], line.get("buttons", {})
    for name, asked in line["request"]["questions"].items():
        if not name.startswith(f"{ACTION} "):
            given = shares(line["answers"], name)
            bars = [_bar(o, about or "", given.get(o)) for o, about in asked["criteria"].items()]
            for bar in bars if name == ACTION else ():
                bar["buttons"] = buttons.get(bar["label"], bar["buttons"])
            bars.sort(key=lambda bar: -(bar["share"] or 0))
            # Whatever comes before its last sentence is the same in every request.
            words = asked.get("instructions", "").rpartition(". ")[2]
            found.append(Question(name=name, instructions=words, bars=bars))
    return found


def _bar(label: str, description: str, share: float | None) -> Bar:
    """
    >>> _bar("Talk", "at (1, 2); →5 A", 1)["buttons"], _bar("Use", "Always hits", 1)["buttons"]
    ('→5 A', '')
    """
    found = _BUTTONS.search(description)
    about = description[: found.start()] if found else description
    return Bar(label=label, about=about, buttons=found[1] if found else "", share=share)
