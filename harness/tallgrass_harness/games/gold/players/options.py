"""What the players of Gold read alike: the options, and which are marked as the way somewhere."""

import re
from collections.abc import Mapping

from tallgrass import Choice, InputError, Request

ACTION = "action"
GOAL, TRAINING, NURSE = "the goal", "training", "a nurse"

Options = Mapping[str, str]

# For a way whose length is not given.
_FAR = 99


def is_gold(request: Request) -> bool:
    """Whether a request is Gold's. One that the players would misread is an error."""
    state = request.state
    if not (isinstance(state, dict) and "Pokémon Gold" in state.values()):
        return False
    if "Pokégear cards" in state or {"battle", "bag"} <= state.keys():
        raise InputError(
            "this request of Gold is in an earlier release's words, which the local players "
            "cannot read; play the game again with this release, or ask a model"
        )
    return True


def options_of(request: Request) -> Options:
    question = request.questions.get(ACTION)
    described = question.options if isinstance(question, Choice) else {}
    return {label: str(description or "") for label, description in described.items()}


def ways_for(options: Options, purpose: str) -> dict[str, int]:
    """The options that start a way for this purpose, each with its exits, the shortest first."""
    # Under prose guidance, the way to the goal is the one with no purpose.
    named = f"(?:for {purpose}[^,]*, ){'?' if purpose == GOAL else ''}"
    marks = {o: re.search(rf"\({named}(?:(\d+) exit|longer)", text) for o, text in options.items()}
    lengths = {label: int(found[1] or _FAR) for label, found in marks.items() if found}
    return dict(sorted(lengths.items(), key=lambda pair: pair[1]))
