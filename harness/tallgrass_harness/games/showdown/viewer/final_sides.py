"""Works out how a battle's last turn left each side. No later state says so, only its events."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tallgrass_harness.plugins.panel import Member, Side

_SENDERS = {"your": "You", "their": "The opponent"}


def side_after(side: Side, owner: str, events: Sequence[str]) -> Side:
    """A side after these events, which call its members `owner`: "your" or "their"."""
    # A name can hold a colon, as Type: Null does.
    name = r"((?:Type: )?[^:,]+?)"
    changes = re.compile(
        rf"^{_SENDERS[owner]} sent out {name}(?=: |$)|^{owner.title()} {name} was dragged out"
        rf"|[:,] {owner} {name} (?:\d+% to (\d+)%|fainted)"
    )
    for found in (found for event in events for found in changes.finditer(event)):
        sent, dragged, changed, percent = found.groups()
        if not changed:
            side = _sent_out(side, sent or dragged)
        elif side.active:
            side = replace(side, active=replace(side.active, health=int(percent or 0) / 100))
    # Conditions and effects may have ended.
    active = side.active and replace(side.active, note="")
    return replace(side, active=active, bench=[replace(m, note="") for m in side.bench], note="")


def _sent_out(side: Side, name: str) -> Side:
    # Events leave out a form, such as the end of Rotom-Wash.
    team = [one for one in (*side.bench, side.active) if one]
    known = next((one for one in team if f"{one.name}-".startswith(f"{name}-")), None)
    bench = [one for one in team if one is not known]
    unseen = max(0, side.unseen - (known is None))
    return replace(side, active=known or Member(name, 1), bench=bench, unseen=unseen)
