"""Which examples a student meets."""

import pytest
import torch

from tallgrass_server.distil.examples import Example
from tallgrass_server.distil.sampling import Sampler


def test_rare_actions_and_wrong_answers_are_met_more_often_than_they_occur():
    common, rare = (Example("", "", (), "kind", verb) for verb in ("Go", "Teach"))
    sampler = Sampler([common] * 100 + [rare])
    assert sampler.draw(5_000, seed=0).count(100) / 5_000 == pytest.approx(1 / 11, abs=0.01)
    for _ in range(100):
        sampler.mark(list(range(101)), torch.tensor([1.0] + [0.0] * 100))
    # The wrong one counts for 0.525, the rest of its case for 0.025, and the rare one for 0.21.
    assert sampler.draw(5_000, seed=0).count(0) / 5_000 == pytest.approx(0.525 / 3.21, abs=0.02)
    catch = Example("", "", (), "kind", "Go", "catch")
    drawn = Sampler([common] * 100 + [catch]).draw(5_000, seed=0)
    assert drawn.count(100) / 5_000 == pytest.approx(1 / 11, abs=0.01)


def test_a_question_that_was_never_met_is_drawn_by_how_its_case_went():
    easy, hard = (Example("", "", (), "gold battle", verb) for verb in ("Run", "Throw"))
    sampler = Sampler([easy, hard] * 500)
    sampler.mark(list(range(200)), torch.tensor([0.0, 1.0] * 100))
    unmet = [place for place in sampler.draw(5_000, seed=0) if place >= 200]
    assert sum(place % 2 for place in unmet) / len(unmet) == pytest.approx(0.98, abs=0.01)


def test_a_mistake_in_play_is_drawn_often_and_a_side_question_seldom():
    right, wrong = (Example("", "", (), "gold action", "Go", "", error) for error in (0.0, 1.0))
    drawn = Sampler([right, wrong]).draw(5_000, seed=0)
    assert sum(drawn) / 5_000 == pytest.approx(0.67 / 0.84, abs=0.02)
    action, plan = (Example("", "", (), f"showdown battle {one}") for one in ("action", "plan"))
    assert sum(Sampler([action, plan]).draw(5_000, seed=0)) / 5_000 == pytest.approx(0.09, abs=0.02)


def test_a_game_keeps_its_share_however_hard_another_is():
    easy, hard = (Example("", "", (), kind, "Use") for kind in ("gold battle", "showdown battle"))
    sampler = Sampler([easy] * 400 + [hard] * 100)
    sampler.mark(list(range(500)), torch.tensor([0.0] * 400 + [1.0] * 100))
    drawn = sampler.draw(5_000, seed=0)
    assert sum(place < 400 for place in drawn) / 5_000 == pytest.approx(2 / 3, abs=0.02)
