"""What sprout was made for, as a run.json and as a request show it."""

import pytest

from tallgrass import Choice, InputError, Request
from tallgrass.scorers.domain import sprout_domain
from tallgrass.scorers.embedded import check_suits_sprout

BATTLE = {"game": "showdown", "format": "gen8randombattle", "switches": {"facts": True}}


@pytest.mark.parametrize(
    ("details", "phrase"),
    [
        ({"game": "mine"}, "the game 'mine'"),
        ({"game": "gold"}, "the game 'gold'"),
        (BATTLE | {"switches": 3}, "the game 'showdown'"),
        (BATTLE | {"format": "gen8randombattleblitz"}, "the format 'gen8randombattleblitz'"),
        (BATTLE | {"switches": {"facts": False}}, "battles with facts off"),
        ({"game": "gold", "cartridge_sha1": "0" * 40}, "another cartridge"),
    ],
)
def test_another_game_is_refused_with_what_differs_and_what_to_do(details, phrase):
    with pytest.raises(InputError, match=f"not made for {phrase}.*--model.*--scorer random"):
        check_suits_sprout(details)


@pytest.mark.parametrize(("generation", "suits"), [(7, False), (8, True), (9, True)])
def test_a_run_and_its_requests_are_judged_alike(generation, suits):
    state = {"battle": f"Pokémon Showdown, [Gen {generation}] Random Battle"}
    details = BATTLE | {"format": f"gen{generation}randombattle@@@Dynamax Clause"}
    assert sprout_domain().covers(Request(state, {"action 2": Choice(["a"])})) == suits
    assert (sprout_domain().mismatch(details) is None) == suits
