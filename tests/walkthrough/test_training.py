"""The levels that a step advises training to."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tallgrass_walkthrough.schema import Chapter, Done, Source, Step
from tallgrass_walkthrough.training import advised_levels

SOURCE = Source(Path("made up"), 1, ())


def advised(losses, levels, *, level=20, team=1, is_errand=False):
    """For a chapter's hard battle, or for the errand before it."""
    errand = Step("errand", SOURCE, "Shop.", Done())
    battle = Step("battle", SOURCE, "Win.", Done(), level=level, team=team)
    chapter = Chapter(SOURCE, "One", (errand, battle))
    return advised_levels(chapter, errand if is_errand else battle, losses, levels)


def test_each_loss_adds_a_little_and_the_third_brings_in_a_reserve():
    by_losses = [advised(losses, [25, 20, 20]) for losses in (0, 1, 2, 3, 40)]
    assert by_losses == [[20], [22], [24], [26, 19], [28, 21]]


def test_a_step_with_no_level_borrows_its_chapters_only_after_repeated_losses():
    assert [advised(n, [18, 18], is_errand=True) for n in (1, 2, 40)] == [[], [19], [23, 17]]
    assert advised(40, [18, 18], level=0) == []


@given(
    losses=st.integers(0, 500),
    levels=st.lists(st.integers(1, 100), max_size=6),
    level=st.integers(0, 100),
    team=st.integers(1, 6),
    is_errand=st.booleans(),
)
def test_however_many_battles_are_lost_the_advice_stays_modest(
    losses, levels, level, team, is_errand
):
    wanted = advised(losses, levels, level=level, team=team, is_errand=is_errand)
    assert len(wanted) <= min(team + 1, len(levels))
    for want, had in zip(wanted, levels, strict=False):
        assert want <= min(level + 8, had + 8, 100)
