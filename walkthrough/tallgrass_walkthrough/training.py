"""Works out how much training a step advises. It stays modest however many battles are lost."""

from collections.abc import Sequence

from tallgrass_walkthrough.schema import Chapter, Step

_LEVELS_A_LOSS, _MOST_LEVELS_FOR_LOSSES = 2, 8
# No Pokémon is asked to gain more at a time.
_MOST_GAIN = 8
_HIGHEST_LEVEL = 100
# One loss can be bad luck. After these, a step with no level gets one, and the team grows.
_LOSSES_FOR_A_LEVEL, _LOSSES_FOR_A_RESERVE = 2, 3
# Of a hard battle's level: for a reserve, and for a step on the way to that battle.
_SHARE = 0.75


def advised_levels(chapter: Chapter, step: Step, losses: int, levels: Sequence[int]) -> list[int]:
    """The level that is enough for each of the team, the strongest first.

    `losses` are those since the story last moved on. `levels` are the party's at the last of them,
    or else when it moved on.
    """
    team, level = step.team, step.level
    if not level and losses >= _LOSSES_FOR_A_LEVEL:
        nearest = [*chapter.steps[chapter.steps.index(step) :], *reversed(chapter.steps)]
        team, level = next(((one.team, one.level) for one in nearest if one.level), (0, 0))
        level = int(level * _SHARE)
    level += min(losses * _LEVELS_A_LOSS, _MOST_LEVELS_FOR_LOSSES) if level else 0
    wanted = [level] * team + [int(level * _SHARE)] * (losses >= _LOSSES_FOR_A_RESERVE)
    pairs = zip(wanted if level else (), levels, strict=False)
    return [min(want, had + _MOST_GAIN, _HIGHEST_LEVEL) for want, had in pairs]
