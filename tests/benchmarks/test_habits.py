"""The player with one bad habit."""

from pathlib import Path

import pytest

from benchmarks.habits import Habit, main
from tallgrass import Choice, InputError, Request
from tallgrass_harness.players.rules import ReferencePlayer

REQUEST = Request("", {"action": Choice(["Go in", "Talk to Pat", "Go out", "Talk to Sam", "Wait"])})


def ranked(player):
    shares = player.score(REQUEST).choices["action"].probabilities
    return sorted(shares, key=shares.get, reverse=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_habit_moves_its_options_to_one_end_and_keeps_the_players_order(seed):
    own = ranked(ReferencePlayer(seed))
    talks = [label for label in own if label.startswith("Talk")]
    others = [label for label in own if label not in talks]
    assert ranked(Habit(ReferencePlayer(seed), "Talk", is_always=True)) == talks + others
    assert ranked(Habit(ReferencePlayer(seed), "Talk", is_always=False)) == others + talks


@pytest.mark.parametrize("habits", [{}, {"always": "Talk", "never": "Go"}])
def test_the_command_takes_exactly_one_habit(habits):
    with pytest.raises(InputError, match="either --always or --never"):
        main(Path("unread.gbc"), **habits)
