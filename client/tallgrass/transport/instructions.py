"""Questions with no instructions, for the System One servers that require some."""

import logging
from collections.abc import Sequence
from typing import Any

import httpx

from tallgrass.protocol.request import Request

# It asks nothing that the options do not, and suits all three types.
NEUTRAL = "Which answer fits best?"
_STAND_INS = (None, "", NEUTRAL)
_REFUSED = (httpx.codes.BAD_REQUEST, httpx.codes.UNPROCESSABLE_ENTITY)
# In a Tallgrass server's refusal, which can only be about something else.
_OURS = '"code": "INVALID_ARGUMENT"'

_log = logging.getLogger("tallgrass")


class MissingInstructions:
    """Finds the least that a server takes in their place: nothing, no words, or neutral ones."""

    def __init__(self, address: str) -> None:
        self._address = address
        # For each model that needs a stand-in, the index of the one that it took.
        self._taken: dict[str, int] = {}

    def stand_ins(self, request: Request) -> Sequence[str | None]:
        """What to try, in order."""
        lacks = any(question.instructions is None for question in request.questions.values())
        return _STAND_INS[self._taken.get(request.model, 0) :] if lacks else [None]

    def settles(self, request: Request, stand_in: str | None, response: httpx.Response) -> bool:
        """Whether a try's response stands. A stand-in that works is remembered."""
        index = _STAND_INS.index(stand_in)
        if response.is_success and index > self._taken.get(request.model, 0):
            self._taken[request.model] = index
            if stand_in:
                message = "The scorer at %s requires instructions, so questions with none get %r"
                _log.warning(message, self._address, stand_in)
        refusal = response.text if response.status_code in _REFUSED else ""
        return "instruction" not in refusal.lower() or _OURS in refusal


def with_stand_in(request: Request, stand_in: str | None) -> dict[str, Any]:
    """The request as JSON, with the stand-in for any instructions that it lacks."""
    document = request.to_json()
    for question in document["questions"].values() if stand_in is not None else ():
        question.setdefault("instructions", stand_in)
    return document
