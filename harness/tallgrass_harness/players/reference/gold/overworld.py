"""Where to go, and what to do on a map: heal, then train, then follow the walkthrough."""

from tallgrass_harness.players.gold_text import STEP_PLACE, Options, having, way_to
from tallgrass_harness.players.reference.gold.knowledge import CURES, POTIONS, REVIVES
from tallgrass_harness.players.reference.gold.reading import FIT_TO_TRAIN, Member, Reading

_NURSE = "Talk to the nurse"
_TRAINING = ("Walk in the tall grass", "Walk about")


def move_on(reading: Reading, places: Options) -> tuple[str | None, str | None]:
    """The place to make for, and the option to take."""
    options = reading.options
    center = having(places, "the nearest Pokémon Center")
    ground, goal = having(places, "where the walkthrough trains"), having(places, STEP_PLACE)
    is_there = reading.advice.get("place", reading.state["place"]) == reading.state["place"]
    advised = reading.advised() if is_there else None
    if center and "the PC" in reading.state and (errand := _fetch(reading, center)):
        return center, errand
    if _NURSE in options and any(_is_worn(member, 1, 1) for member in reading.party):
        return center, _NURSE
    # A step that names a level has a hard battle in it.
    limits = (0.8, 0.5) if advised and "train" in reading.advice else (0.45, 0.25)
    if reading.trainees and reading.offered(*_TRAINING) and reading.state["place"] == ground:
        limits = (FIT_TO_TRAIN, 0.25)
    if reading.state.get("heading for") == center:
        limits = (1, 1)
    if center and any(_is_worn(member, *limits) for member in reading.fighters):
        return center, way_to(options, center)
    if (not center and _first_aid(reading)) or "the bag is full" in reading.state:
        return goal, "Open the bag"
    if _leader(reading, trains=bool(ground)):
        return goal, "Open the party menu"
    if reading.trainees and ground:
        return ground, way_to(options, ground) or reading.offered(*_TRAINING)
    return goal, advised or way_to(options, goal)


def in_menu(reading: Reading) -> str:
    """What it has opened the menu for."""
    errand = _junk(reading) or reading.offered(*_first_aid(reading))
    lead = new_lead(reading, trains=True) or new_lead(reading, trains=False)
    return errand or lead or "Close it"


def new_lead(reading: Reading, *, trains: bool) -> str | None:
    leader = _leader(reading, trains=trains)
    return reading.label_for(leader, "Put {} first") if leader else None


def _leader(reading: Reading, *, trains: bool) -> Member | None:
    """Who should go first, and does not."""
    fit = [m for m in reading.trainees if m.hp and trains] or [m for m in reading.fighters if m.hp]
    first = next((member for member in reading.party if member.hp), None)
    return fit[0] if fit and first not in fit else None


def patient(reading: Reading, item: str) -> Member | None:
    """Who needs this item most."""
    if item in REVIVES:
        return next((member for member in reading.fighters if not member.hp), None)
    standing = [member for member in reading.fighters if member.hp]
    if item in POTIONS and (hurt := [member for member in standing if member.health < 0.75]):
        return min(hurt, key=lambda member: member.health)
    return next((member for member in standing if member.status and item in CURES), None)


def _fetch(reading: Reading, center: str) -> str | None:
    """Take out of the PC who belongs in the party, making room first if need be."""
    for verb, ending in (("Withdraw", "in the party"), ("Deposit", "left in it")):
        for line in reading.state["the PC"]:
            name, level, verdict = line.split(", ")
            if verdict.endswith(ending) and (label := reading.label(f"{verb} {name}", level)):
                return label
    return way_to(reading.options, center)


def _is_worn(member: Member, health: float, stamina: float) -> bool:
    is_ill = member.status in ("poisoned", "frozen") or (member.status is not None and health > 0.5)
    return member.health < health or member.stamina < stamina or is_ill


def _junk(reading: Reading) -> str | None:
    """It is offered only when the bag is full, and a full bag can take no gift."""
    keeps = {f"Toss {name}" for name in (*POTIONS, *REVIVES, *CURES)}
    return next((o for o in reading.options if o.startswith("Toss ") and o not in keeps), None)


def _first_aid(reading: Reading) -> list[str]:
    items = [*REVIVES, *(name for name, hp in POTIONS.items() if hp >= 50), *CURES]
    owned = {entry.rpartition(" x")[0] or entry for entry in reading.state["bag"]}
    return [f"Use the item {item}" for item in items if item in owned and patient(reading, item)]
