"""What to do on a map: heal, then train, then follow the walkthrough."""

from tallgrass_harness.games.gold.players.options import GOAL, NURSE, TRAINING, ways_for
from tallgrass_harness.games.gold.players.reference.knowledge import CURES, POTIONS, REVIVES
from tallgrass_harness.games.gold.players.reference.medicine import first_aid
from tallgrass_harness.games.gold.players.reference.parsing import (
    FIT_TO_TRAIN,
    Member,
    ParsedRequest,
    Wishes,
)

_NURSE = "Talk to the nurse"
_TRAINING = ("Walk in the tall grass", "Walk about")
# In exits, the ways to a nurse and to a hard battle together.
_SMALL_DETOUR = 4


def move_on(parsed: ParsedRequest) -> Wishes:
    state, options = parsed.state, parsed.options
    to_nurse, to_goal = ways_for(options, NURSE), ways_for(options, GOAL)
    if "the PC" in state:
        yield from _fetch(parsed)
        yield from to_nurse
    if any(_is_worn(member, 1, 1) for member in parsed.party):
        yield _NURSE
    limits = (0.45, 0.25)
    if parsed.trainees:
        limits = (FIT_TO_TRAIN, 0.25)
    elif "training" in state:
        detour = min(to_nurse.values(), default=0) + min(to_goal.values(), default=0)
        limits = (0.8, 0.5) if detour <= _SMALL_DETOUR else limits
    if any(_is_worn(member, *limits) for member in parsed.fighters):
        yield from to_nurse
    has_nurse = to_nurse or _NURSE in options
    owned = {f"Use the item {entry.rpartition(' x')[0] or entry}" for entry in state["bag"]}
    if (not has_nurse and owned.intersection(first_aid(parsed))) or "the bag is full" in state:
        yield "Open the bag"
    yield from (label for label in options if label.startswith("Put ") and "lead" in state)
    if parsed.trainees:
        yield from ways_for(options, TRAINING) or _TRAINING
    yield from parsed.advised()
    yield from to_goal


def in_menu(parsed: ParsedRequest) -> Wishes:
    """The option that the menu was opened for, or else closing it."""
    keeps = {f"Toss {name}" for name in (*POTIONS, *REVIVES, *CURES)}
    yield from (o for o in parsed.options if o.startswith("Toss ") and o not in keeps)
    yield from first_aid(parsed)
    if "the PC" in parsed.state:
        yield from (o for o in parsed.options if o.startswith("Take the mail"))
    yield "Close it"


def _fetch(parsed: ParsedRequest) -> Wishes:
    """Take out of the PC who belongs in the party, making room first if need be."""
    for line in parsed.state["the PC"]:
        name, level, verdict = line.split(", ")
        if "mail" in verdict:
            yield "Open the party menu"
        yield parsed.label(f"{'Withdraw' if 'belongs' in verdict else 'Deposit'} {name}", level)


def _is_worn(member: Member, health: float, stamina: float) -> bool:
    is_ill = member.status in ("poisoned", "frozen") or (member.status is not None and health > 0.7)
    return member.health < health or member.stamina < stamina or is_ill
