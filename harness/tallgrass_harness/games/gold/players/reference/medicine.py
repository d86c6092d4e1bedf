"""Which medicine the strongest Pokémon need."""

from tallgrass_harness.games.gold.players.reference.knowledge import CURES, POTIONS, REVIVES
from tallgrass_harness.games.gold.players.reference.parsing import Member, ParsedRequest


def first_aid(parsed: ParsedRequest) -> list[str]:
    """The labels that would use an item which one of them needs, whether it is owned or not."""
    items = [*REVIVES, *(name for name, hp in POTIONS.items() if hp >= 50), *CURES]
    return [f"Use the item {item}" for item in items if most_in_need(parsed, item)]


def most_in_need(parsed: ParsedRequest, item: str) -> Member | None:
    """The member who needs this item most."""
    if item in REVIVES:
        return next((member for member in parsed.fighters if not member.hp), None)
    standing = [member for member in parsed.fighters if member.hp]
    if item in POTIONS and (hurt := [member for member in standing if member.health < 0.75]):
        return min(hurt, key=lambda member: member.health)
    return next((member for member in standing if member.status and item in CURES), None)
