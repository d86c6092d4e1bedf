"""For tests that need the user's cartridge."""

import os
import re
from functools import cache
from pathlib import Path

import pytest

from tallgrass_harness.games.gold.cartridge.load import load_cartridge
from tallgrass_harness.players.rules import ReferencePlayer
from tallgrass_harness.policy import choose

ROM = os.environ.get("TALLGRASS_ROM")
needs_cartridge = pytest.mark.skipif(not ROM, reason="set TALLGRASS_ROM to a Gold cartridge")


@cache
def cartridge():
    return load_cartridge(Path(ROM))


class Player:
    """Plays by the options' labels alone."""

    def __init__(self, game):
        self.game, self.places, self.heard, self.last = game, set(), "", ""
        self._reference = ReferencePlayer(0)

    def take(self, *starts):
        """It looks through the menus for one that the map does not offer."""
        for opener in [label for label in self.options if label.startswith("Open the ")]:
            if any(label.startswith(starts) for label in self.options):
                break
            if "open" in self.facts:
                self.take("Close it")
            self.take(opener)
        options = self.game.next().options
        exact = [o for start in starts for o in options if o.label == start]
        found = exact or [o for start in starts for o in options if o.label.startswith(start)]
        assert found, f"no {starts} among {[o.label for o in options]}"
        result = self.game.act(found[0]).result
        self.places.add(result["place"])
        self.heard, self.last = self.heard + result["text"], found[0].label
        return result

    def do(self, *labels, answer="YES"):
        """Take each overworld option until it works, dealing with what comes up on the way."""
        for label in labels:
            for _ in range(30):
                self.finish(answer)
                result = self.take(label)
                self.finish(answer)
                if not result["failure"]:
                    break
            assert not result["failure"]
        return result

    def finish(self, answer="YES"):
        """Until the player stands free."""
        while (decision := self.game.next()).kind != "overworld":
            if decision.kind == "prompt" and "opponent" not in decision.facts:
                self.take(answer, "Press A", "Let it evolve")
            else:
                self.follow()

    def follow(self):
        """One decision, as the reference player makes it."""
        decision = self.game.next()
        reply = self._reference.score(decision.request())
        return self.take(choose(decision, [reply.choices["action"].probabilities], {}).label)

    def play_out(self):
        """Follow until the walkthrough is past this step. Gives the labels taken."""
        step, taken = self.game._history.step, []
        while step not in self.game._history.passed:
            assert len(taken) < 3000
            self.follow()
            taken.append(self.last)
        self.finish()
        return taken

    def follow_until(self, label):
        for _ in range(3000):
            if any(offered.startswith(label) for offered in self.options):
                return
            self.follow()
        raise AssertionError(f"{label} was never offered")

    @property
    def facts(self):
        return self.game.next().facts

    @property
    def goal(self):
        return self.facts["walkthrough"]["goal"]

    @property
    def options(self):
        return {option.label: option.description for option in self.game.next().options}

    def ways_for(self, purpose):
        """The labels of the options that are marked as a way for this purpose."""
        return [label for label, about in self.options.items() if f"(for {purpose}" in str(about)]

    @property
    def trainees(self):
        """By name, the level that each is advised to train to."""
        advice = self.facts.get("training")
        lines = advice["until"] if isinstance(advice, dict) else []
        found = (re.match(r"(.+) is level (\d+)", line) for line in lines)
        return {match[1]: int(match[2]) for match in found}

    @property
    def time(self):
        return self.facts["time"]

    @property
    def party(self):
        return [member.partition(",")[0].partition(" #")[0] for member in self.facts["party"]]
