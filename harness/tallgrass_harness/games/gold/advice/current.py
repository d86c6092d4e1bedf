"""Finds the walkthrough's advice for this moment of a game."""

from dataclasses import dataclass
from typing import NamedTuple

from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.observation import Observation, Pokemon, is_set
from tallgrass_harness.games.gold.world.field_moves import BADGE_FOR
from tallgrass_walkthrough.progress import Facts, find_step
from tallgrass_walkthrough.schema import Chapter, Step, Walkthrough, Words
from tallgrass_walkthrough.training import advised_levels

# In decisions. Training is advised for no longer, until the story moves on or a battle is lost.
MOST_TRAINING = 200
# A leader under this share of the highest level would lose the battles that it starts.
_FIT_TO_LEAD = 0.7


class Trainee(NamedTuple):
    """A party member who is advised to train, and the level that is enough."""

    slot: int
    level: int


@dataclass(frozen=True)
class Advice:
    """The walkthrough's step that is due, with what follows from it for this party."""

    chapter: Chapter
    step: Step
    trainees: tuple[Trainee, ...] = ()
    # From each of these lists, one belongs in the party.
    keep: tuple[Words, ...] = ()
    # Whether the scorer is given the step's goal and note alone.
    is_prose: bool = False

    def labels_at(self, place: str) -> list[str]:
        """The step's options. Elsewhere than in its place, the same labels mean other things."""
        return self.step.labels if self.step.place in ("", place) else []

    def kept(self, seen: Observation) -> list[Pokemon]:
        """Of all in the party and the PC, those that belong in the party."""
        owned = (*seen.party, *seen.box)
        kinds = ([pokemon for pokemon in owned if pokemon.name in names] for names in self.keep)
        return [max(kind, key=worth) for kind in kinds if kind]

    def in_storage(self, seen: Observation) -> list[Pokemon]:
        return [one for one in self.kept(seen) if any(one is other for other in seen.box)]

    def new_leader(self, party: tuple[Pokemon, ...]) -> int | None:
        """The slot of who should go first, unless a fit one already does."""
        standing = [slot for slot, pokemon in enumerate(party) if pokemon.hp]
        top = max((party[slot].level for slot in standing), default=0)
        fit = [trainee.slot for trainee in self.trainees if trainee.slot in standing]
        fit = fit or [slot for slot in standing if party[slot].level >= _FIT_TO_LEAD * top]
        return max(fit, key=lambda s: party[s].level) if fit and standing[0] not in fit else None


def worth(pokemon: Pokemon) -> tuple[int, int]:
    """What a Pokémon is worth to the party: its field moves from HMs, and then its level."""
    return sum(move.data.number in BADGE_FOR for move in pokemon.moves), pokemon.level


def find_advice(
    walkthrough: Walkthrough, seen: Observation, place: str, history: History
) -> Advice | None:
    """The advice now, or None past the last step. Steps found done are added to the history."""
    passed = len(history.passed)
    if (found := find_step(walkthrough, facts_of(seen, place, history), history.passed)) is None:
        return None
    if len(history.passed) > passed:
        history.renew_training(losses=0)
    keep = tuple(one.keep for each in walkthrough.chapters for one in each.steps if one.keep)
    return Advice(*found, _trainees(*found, seen.party, history), keep)


def facts_of(seen: Observation, place: str, history: History) -> Facts:
    """What a step's conditions are checked against."""
    items: dict[str, int] = dict.fromkeys((machine.name for machine in seen.machines), 1)
    for item in (item for pocket in seen.bag.values() for item in pocket):
        items[item.data.name] = items.get(item.data.name, 0) + item.count
    return Facts(
        place,
        history.visited,
        seen.badge_bits,
        seen.money,
        items,
        [(p.name, [move.data.name for move in p.moves]) for p in seen.party],
        lambda n: is_set(seen.flags, n),
        [pokemon.name for pokemon in seen.box],
        history.last_option,
        seen.cards,
    )


def _trainees(
    chapter: Chapter, step: Step, party: tuple[Pokemon, ...], history: History
) -> tuple[Trainee, ...]:
    ranked = sorted(
        (slot for slot, pokemon in enumerate(party) if not pokemon.is_egg),
        key=lambda slot: (party[slot].name not in step.trainee, -party[slot].level),
    )
    training = history.training
    training.levels += [party[slot].level for slot in ranked[len(training.levels) :]]
    if training.decisions >= MOST_TRAINING:
        return ()
    levels = advised_levels(chapter, step, training.losses, training.levels)
    pairs = zip(ranked, levels, strict=False)
    return tuple(Trainee(slot, level) for slot, level in pairs if party[slot].level < level)
