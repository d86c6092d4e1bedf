"""Gold as a Game."""

from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from tallgrass_harness.game import Decision, Effect, Option, Outcome
from tallgrass_harness.gold import rules
from tallgrass_harness.gold.actions.action import Action, Failed
from tallgrass_harness.gold.cartridge.rom import Cartridge
from tallgrass_harness.gold.driver import Driver
from tallgrass_harness.gold.history import Event, History
from tallgrass_harness.gold.machine.controls import Stuck
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.milestones import Milestones
from tallgrass_harness.gold.situations import battle, overworld, prompt


class Gold:
    def __init__(self, cartridge: Cartridge, seed: int) -> None:
        """Switch the game on, and play its intro."""
        self._cartridge = cartridge
        self._driver = Driver(cartridge)
        self._history = History()
        self._milestones = Milestones()
        self._decisions = 0
        self._outcome: Outcome | None = None
        self._rules: list[rules.Rule] = []
        self._rule_counts: Counter[rules.Rule] = Counter()
        try:
            self._rules = rules.play_intro(self._driver, seed)
        except Stuck as error:
            self._outcome = Outcome("stuck", str(error))
        self._look()

    def identity(self) -> dict[str, Any]:
        return {"versions": {"pyboy": version("pyboy")}, "cartridge_sha1": self._cartridge.sha1}

    def next(self) -> Decision[Action] | Outcome:
        seen, names = self._seen, self._driver.names
        if self._outcome:
            return self._outcome
        if seen.field:
            return overworld.decide(seen, seen.field, self._history, names)
        if seen.battle and seen.wait is Wait.BATTLE:
            return battle.decide(seen, seen.battle, self._history)
        return prompt.decide(seen, self._history, names)

    def act(self, option: Option[Action]) -> Effect:
        driver, before = self._driver, self._seen
        failure = None
        try:
            try:
                option.action.run(driver)
            except Failed as error:
                failure = str(error)
            self._rules += rules.read_on(driver)
        except Stuck as error:
            failure, self._outcome = str(error), Outcome("stuck", str(error))
        event = Event(option.label, driver.transcript.take(), failure)
        self._history.add(event, before.place if before.field else None)
        self._decisions += 1
        self._look()
        applied, self._rules = self._rules, []
        self._rule_counts.update(applied)
        return Effect(
            {"text": event.said, "failure": failure, "place": self.status(), "rules": applied},
            checks={"frame": driver.emulator.frame, "ram_hash": driver.emulator.ram_hash()},
            logs={"buttons.jsonl": {"changes": driver.emulator.take_changes()}},
        )

    def status(self) -> str:
        return self._driver.names.get(self._seen.place, "the title screen")

    def badges(self) -> int:
        return self._seen.badges

    def progress(self) -> dict[str, Any]:
        return {
            "badges": self._seen.badges,
            "frames": self._driver.emulator.frame,
            "milestones": self._milestones.reached,
            "maps_visited": len(self._history.visited),
            "rules": dict(self._rule_counts),
            "ram_hash": self._driver.emulator.ram_hash(),
        }

    def files(self) -> Mapping[str, bytes]:
        return {"saves/last.state": self._driver.emulator.save()}

    def close(self) -> None:
        self._driver.emulator.close()

    def _look(self) -> None:
        self._seen = self._driver.observe()
        self._history.visited.add(self._seen.place)
        self._milestones.check(self._seen, self._decisions, self._driver.emulator.frame)
