"""Finds the choices that keep being repeated in one situation. It knows nothing of the game.

A choice counts as a whole repeat, as a part of one, or not at all. The scorer is told of a choice
that has two repeats, and at three it is set aside. So is every choice of a kind, such as talking
to anyone, at twice those numbers: a habit is seldom about one option.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_TOLD, _SET_ASIDE, _FOR_A_KIND = 2, 3, 2
# The weight, at most, of a choice that is likely to be right.
_LIKELY_RIGHT = 0.25
# Older choices in a situation are forgotten, so that nothing stays set aside for ever.
REMEMBERED = 60


class Taken(NamedTuple):
    """A choice, the kind of thing that it does, and how much of a repeat it counts as."""

    label: str
    kind: str
    weight: float


class Verdict(NamedTuple):
    """How often each repeated choice was taken, to tell the scorer; and those to set aside."""

    told: dict[str, int]
    set_aside: list[str]


def review(past: Sequence[Taken], offered: Sequence[Taken]) -> Verdict:
    """Judge a situation's options by what was taken in it since the last progress.

    >>> talk, leave = Taken("Talk", "talking", 1), Taken("Leave", "walking", 1)
    >>> for times in (1, 2, 3):
    ...     print(review([talk] * times, [talk, leave]))
    Verdict(told={}, set_aside=[])
    Verdict(told={'Talk': 2}, set_aside=[])
    Verdict(told={'Talk': 3}, set_aside=['Talk'])
    """
    past = past[-REMEMBERED:]
    by_label: dict[str, float] = dict.fromkeys((one.label for one in offered), 0)
    by_kind: dict[str, float] = dict.fromkeys((one.kind for one in offered), 0)
    for one in past:
        by_label[one.label] = by_label.get(one.label, 0) + one.weight
        by_kind[one.kind] = by_kind.get(one.kind, 0) + one.weight / _FOR_A_KIND
    repeats = {
        one.label: max(by_label[one.label], by_kind[one.kind] * (one.weight == 1))
        for one in offered
        if one.weight and len(offered) > 1
    }
    # One that is likely to be right misses only every other turn.
    barred = [
        one.label
        for one in offered
        if repeats.get(one.label, 0) >= _SET_ASIDE
        and (one.weight > _LIKELY_RIGHT or one.label == past[-1].label)
    ]
    if len(barred) == len(offered):
        barred.remove(min(barred, key=by_label.__getitem__))
    times = Counter(one.label for one in past)
    return Verdict({k: n for k, n in times.items() if repeats.get(k, 0) >= _TOLD}, barred)


def most_repeated(taken: Mapping[str, Sequence[Taken]], count: int) -> list[tuple[str, int]]:
    """The labels that were taken most often in any situation, each with how often."""
    return Counter(one.label for past in taken.values() for one in past).most_common(count)
