"""How much of the walkthrough's step each request shows, in the made-up game."""

import pytest

from tallgrass import InputError
from tallgrass_harness.games.gold.settings import GoldSettings
from tests.support.made_up_gold.ram import Mon
from tests.support.made_up_gold.world import MOOR, TOWN

WALKTHROUGH = """
format_version = 2
title = "One"
refuse = "riddle"

[[step]]
goal = "Rest."
place = "FERNWICK home"
do = ["Talk to the nurse", "Wait a moment", "Teach SPARKLE"]
catch = "MOTH"
note = "She is by the door."
done.badge = "ZEPHYR"
"""
PROSE = {"guidance": "prose"}
# Words that only the step's labels, place, catch and the chapter's refusals hold.
DO, PLACE, CATCH, REFUSE = "Wait a moment", "FERNWICK home", "MOTH", "riddle"
REQUESTS = {
    "in its place": ({}, [], {DO, PLACE}),
    "elsewhere": ({"place": TOWN, "tile": (1, 1)}, [], {PLACE}),
    "at its question": ({}, ["Talk to the nurse"], {DO, PLACE, REFUSE}),
    "in another's menu": ({}, ["Talk to the clerk"], {PLACE}),
    "in a wild battle": ({"place": MOOR, "tile": (1, 2)}, ["Walk in the tall grass"], {CATCH}),
    "against a trainer": ({"place": TOWN, "tile": (6, 5)}, ["Talk to the sailor"], set()),
}


@pytest.mark.parametrize(("state", "labels", "shown"), REQUESTS.values(), ids=REQUESTS)
@pytest.mark.parametrize("is_prose", [False, True])
def test_advice_is_shown_only_where_it_bears_and_prose_has_nothing_to_match(
    start, state, labels, shown, is_prose
):
    player, _ = start(WALKTHROUGH, PROSE if is_prose else {}, party=[Mon()], **state)
    for label in labels:
        player.take(label)
    advice = player.facts["walkthrough"]
    found = {words for words in (DO, PLACE, CATCH, REFUSE) if words in str(advice)}
    assert (advice["goal"], found) == ("Rest.", set() if is_prose else shown)
    assert ("note" in advice) == ("battle" not in player.facts)


def test_only_labels_bring_the_steps_option_out_of_its_menu(start):
    pupil = {"party": [Mon()], "machines": {0: 1}}
    assert "Teach SPARKLE" in start(WALKTHROUGH, **pupil)[0].options
    assert "Teach SPARKLE" not in start(WALKTHROUGH, PROSE, **pupil)[0].options


def test_under_prose_the_way_is_marked_but_not_as_the_goals(start):
    player, _ = start(WALKTHROUGH, PROSE, place=TOWN, tile=(1, 1))
    assert player.options["Go to FERNWICK home"] == "the way to FERNWICK home (1 exit away)"


def test_another_kind_of_guidance_is_refused():
    with pytest.raises(InputError, match="--guidance takes labels or prose"):
        GoldSettings(guidance="verse")
