"""Requests with a name replaced, to ask a teacher about.

Where a state names the option to take, a few games show only a few names, and a student learns
those by heart. With other names in their place, it has to learn to match them.
"""

import json
import random
import re
from collections.abc import Iterable

from msgspec import Struct

from tallgrass import Request
from tallgrass.protocol.content import compact
from tallgrass_server.distil.examples import fields_in

_NAME = re.compile(r"\b[A-Z]{3,}\b")


class Matching(Struct, frozen=True):
    """The field of run.json that lists the fields whose names are there to be matched."""

    matched: frozenset[str] = frozenset()


def names_in(texts: Iterable[str]) -> list[str]:
    """The distinct words in capitals.

    >>> names_in(["Leave OWL, 9 HP", "ANT or OWL"])
    ['ANT', 'OWL']
    """
    return sorted({name for text in texts for name in _NAME.findall(text)})


def renamed(
    request: Request, fields: frozenset[str], names: list[str], chance: random.Random
) -> Request:
    """The request with one name of these fields replaced throughout, if they hold any."""
    own = names_in(compact(v) for path, v in fields_in(request.state).items() if path[-1] in fields)
    if not (own and names):
        return request
    old, new = chance.choice(own), chance.choice(names)
    # They trade places, so that two options never get one label.
    swap = {old: new, new: old}
    document = request.to_json()
    for part in ("state", "questions"):
        text = _NAME.sub(lambda found: swap.get(found[0], found[0]), compact(document[part]))
        document[part] = json.loads(text)
    return Request.from_json(document, run_id=request.run_id)
