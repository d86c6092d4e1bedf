"""The harness's own question, for a step that the game's facts cannot tell to be done."""

from tallgrass_harness.game import Decision, Option
from tallgrass_harness.games.gold.actions.action import Action
from tallgrass_harness.games.gold.actions.menus import Answer
from tallgrass_harness.games.gold.situations import facts
from tallgrass_harness.games.gold.situations.scene import Scene

KIND, IS_DONE = "step", "It is done"


def decide(scene: Scene) -> Decision[Action]:
    options = [Option[Action](label, None, Answer()) for label in (IS_DONE, "Not yet")]
    state, question = facts.outside_battle(scene, {}), "Is the walkthrough's goal reached?"
    return Decision(KIND, state, question, options, situation=scene.situation(KIND))
