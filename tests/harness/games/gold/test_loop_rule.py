"""The loop rule's judgement, on bare lists of choices."""

from hypothesis import given
from hypothesis import strategies as st

from tallgrass_harness.games.gold.loops.rule import REMEMBERED, Taken, review

PAT, SAM, KIM, LOU = (Taken(name, "talking", 1) for name in ("Pat", "Sam", "Kim", "Lou"))
LEAVE = Taken("Leave", "walking", 1)
CHOICES = st.builds(
    Taken, st.sampled_from("abc"), st.sampled_from("xy"), st.sampled_from([0, 0.25, 0.5, 1])
)


def test_a_habit_of_one_kind_sets_aside_even_those_of_the_kind_that_were_never_taken():
    past, offered = [PAT, SAM, KIM] * 2, [PAT, SAM, KIM, LOU, LEAVE]
    assert review(past[:-1], offered).set_aside == []
    assert review(past, offered).set_aside == ["Pat", "Sam", "Kim", "Lou"]


def test_a_choice_that_is_likely_right_is_spared_by_its_kind_and_misses_only_one_turn():
    right = LOU._replace(weight=0.25)
    assert "Lou" not in review([PAT, SAM, KIM] * 2, [PAT, right, LEAVE]).set_aside
    assert review([right] * 11, [right, LEAVE]).set_aside == []
    assert review([right] * 12, [right, LEAVE]).set_aside == ["Lou"]
    assert review([*[right] * 12, LEAVE], [right, LEAVE]).set_aside == []


def test_trying_ones_luck_again_is_no_repeat():
    luck = PAT._replace(weight=0)
    assert review([luck] * 50, [luck, LEAVE]) == ({}, [])


def test_a_choice_of_long_ago_comes_back():
    luck = Taken("Search", "searching", 0)
    past = [*[LEAVE] * 3, *[luck] * (REMEMBERED - 3)]
    assert review(past, [LEAVE, luck]).set_aside == ["Leave"]
    assert review([*past, luck], [LEAVE, luck]).set_aside == []


def test_when_all_are_repeated_the_least_repeated_is_left():
    assert review([*[PAT] * 4, *[LEAVE] * 3], [PAT, LEAVE]).set_aside == ["Pat"]


@given(
    st.lists(CHOICES, min_size=20, max_size=80),
    st.lists(CHOICES, min_size=1, unique_by=lambda one: one.label),
)
def test_some_option_is_always_left(past, offered):
    assert set(review(past, offered).set_aside) < {one.label for one in offered}
