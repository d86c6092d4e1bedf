"""Pokémon Gold as a Game: it observes the emulator, offers options and carries them out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec import convert, to_builtins

from tallgrass.runs.reader import StoredRun
from tallgrass_harness.game import Decision, Effect, Game, Option, Outcome
from tallgrass_harness.games.gold import rules
from tallgrass_harness.games.gold.actions.action import Action, Failed
from tallgrass_harness.games.gold.advice.from_save import catch_up, with_steps_owed
from tallgrass_harness.games.gold.advice.load import open_walkthrough
from tallgrass_harness.games.gold.advice.migrate import history_for
from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.cartridge.symbols import record
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.files import BATTERY, BUTTONS
from tallgrass_harness.games.gold.history import update
from tallgrass_harness.games.gold.history.history import History
from tallgrass_harness.games.gold.history.milestones import Milestones, has_missed_ho_oh
from tallgrass_harness.games.gold.intro import play_intro
from tallgrass_harness.games.gold.loops import repeats
from tallgrass_harness.games.gold.machine.controls import Stuck
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import Observation
from tallgrass_harness.games.gold.saves import store
from tallgrass_harness.games.gold.saves.battery import BatterySave
from tallgrass_harness.games.gold.settings import HO_OH, GoldSettings
from tallgrass_harness.games.gold.situations import battle, overworld, prompt, step_done
from tallgrass_harness.games.gold.situations.look import look
from tallgrass_harness.games.gold.situations.scene import Scene
from tallgrass_harness.games.gold.unread import UNREAD_DETAILS
from tallgrass_harness.games.gold.world.atlas import atlas_of

# It goes up whenever the same labels would no longer give the same game.
HARNESS_VERSION = "5"
_FINISHED = Outcome("finished")
# In decisions without progress: when a step that the game can do without is given up.
_GIVE_UP_AFTER = 100


def setup_details(
    cartridge: Cartridge, settings: GoldSettings, battery: BatterySave | None
) -> dict[str, Any]:
    """The fields of run.json from which, with its seed, a game is made again."""
    return {
        "cartridge_sha1": cartridge.sha1,
        "gold": asdict(settings),
        **({"sav_sha256": battery.sha256} if battery else {}),
        **record(cartridge.profile),
    }


class Gold(Game[Action]):
    """One game of Pokémon Gold, in an emulator of its own."""

    def __init__(
        self,
        cartridge: Cartridge,
        seed: int,
        settings: GoldSettings | None = None,
        battery: BatterySave | None = None,
    ) -> None:
        """Power on. The intro is played when the game is first looked at."""
        self._cartridge, self._seed, self._settings = cartridge, seed, settings or GoldSettings()
        folder = self._settings.walkthrough
        self._walkthrough = open_walkthrough(Path(folder) if folder else None, atlas_of(cartridge))
        self._route = with_steps_owed(self._walkthrough) if battery else self._walkthrough
        self._driver, self._battery = Driver(cartridge, battery), battery
        self._history, self._milestones = History(), Milestones()
        self._rules: list[rules.Rule] = []
        self._rule_counts: Counter[str] = Counter()
        self._outcome: Outcome | None = None
        self._now: Scene | None = None
        self._decision: Decision[Action] | None = None
        self._saved_step = ""

    def details(self) -> dict[str, Any]:
        return {
            "versions": {"pyboy": version("pyboy"), **self._stamp()},
            **setup_details(self._cartridge, self._settings, self._battery),
            **UNREAD_DETAILS,
        }

    def first_files(self) -> Mapping[str, bytes]:
        return {BATTERY: self._battery.data} if self._battery else {}

    def next(self) -> Decision[Action] | Outcome:
        scene = self._scene()
        if outcome := self._outcome or self._ending(scene):
            return outcome
        self._decision = self._decision or self._decide(scene)
        return self._decision

    def act(self, option: Option[Action]) -> Effect:
        driver, history, before = self._driver, self._history, self._scene()
        decision, frame = self._decision or self._decide(before), driver.emulator.frame
        files = {} if history.decisions else store.keyframe(driver, history)
        failure = self._carry_out(option.action)
        said, after = driver.transcript.take(), driver.observe()
        event = update.note_action(before, decision.kind, option, failure, said, after)
        events, firsts = driver.prompts.take_events(), len(self._milestones.reached)
        repeats.note(before, decision, option, failure, events, after)
        update.note_battle_events(before, option.label, events)
        step = before.advice and before.advice.step
        if step and step.optional and history.without_progress >= _GIVE_UP_AFTER:
            history.pass_step(step.id)
            self._rules.append(rules.Rule.SKIP_STEP)
        self._look(after)
        applied, self._rules = self._rules, []
        self._rule_counts.update(map(str, applied))
        result = {"text": event["text"], "failure": event["failed"], "place": self.status()}
        told = update.news_for_log(before, events, applied)
        told += [first["name"] for first in self._milestones.reached[firsts:]]
        return Effect(
            result | {"rules": applied, "step": history.step} | ({"news": told} if told else {}),
            checks={"frame": driver.emulator.frame, "ram_hash": driver.emulator.ram_hash()},
            logs={BUTTONS: {"asked": frame, "changes": driver.emulator.take_changes()}},
            files=files | (self._save_if_due(after) or store.keyframe_if_due(driver, history)),
        )

    def skip_ahead(self, stored: StoredRun) -> int:
        memory, decisions = store.restore(self._driver, stored, self._cartridge.sha1, self._stamp())
        if memory:
            history = history_for(self._walkthrough, memory["history"], stored, self._driver.atlas)
            self._history = convert(history, History)
            self._milestones = Milestones(memory["milestones"])
            self._rule_counts, self._saved_step = Counter(memory["rules"]), self._history.step
        if decisions:
            self._history.decisions = decisions
            self._look(self._driver.observe())
        return decisions

    def status(self) -> str:
        return self._scene().place

    def badges(self) -> int:
        return self._scene().seen.badges

    def summary(self) -> dict[str, Any]:
        scene = self._scene()
        return {
            "badges": scene.seen.badges,
            "frames": self._driver.emulator.frame,
            "milestones": self._milestones.reached,
            "maps_visited": len(self._history.visited),
            "step": scene.advice and scene.advice.step.goal,
            "party": [f"{pokemon.name} {pokemon.level}" for pokemon in scene.seen.party],
            "battles_won": self._history.wins,
            "battles_lost": len(self._history.losses),
            "screen": list(scene.seen.screen)
            or [event["text"] for event in self._history.recent[-1:]],
            "rules": dict(self._rule_counts),
            "ram_hash": self._driver.emulator.ram_hash(),
        }

    def files(self) -> Mapping[str, bytes]:
        self._scene()
        return {store.LAST: self._driver.emulator.save()}

    def close(self) -> None:
        self._driver.emulator.close()

    def _stamp(self) -> dict[str, str]:
        return {"gold": HARNESS_VERSION, "walkthrough": self._walkthrough.digest}

    def _scene(self) -> Scene:
        if self._now is None:
            try:
                self._rules = play_intro(self._driver, self._seed)
            except Stuck as error:
                self._outcome = Outcome("stuck", str(error))
            self._look(self._driver.observe())
        assert self._now
        return self._now

    def _ending(self, scene: Scene) -> Outcome | None:
        history, wanted = self._history, self._settings.milestone
        if wanted in self._milestones:
            return _FINISHED
        if wanted == HO_OH and has_missed_ho_oh(scene.seen):
            return Outcome("stuck", "Ho-Oh was not caught, and it does not come again")
        if (count := history.without_progress) >= self._settings.stuck_after:
            goal = f"on “{scene.advice.step.goal}”" if scene.advice else "past the last step"
            taken = f"it kept choosing {repeats.describe(history)}"
            return Outcome("stuck", f"{count:,} decisions without progress {goal}; {taken}")
        return None

    def _decide(self, scene: Scene) -> Decision[Action]:
        seen = scene.seen
        if seen.field is None:
            is_turn = seen.wait is Wait.BATTLE
            decision = (
                battle.decide(scene, seen.battle)
                if seen.battle and is_turn
                else prompt.decide(scene)
            )
        elif self._history.asks_if_done:
            decision = step_done.decide(scene)
        else:
            decision = overworld.decide(scene, seen.field, self._driver.atlas)
        return repeats.apply(decision, scene) if self._settings.rules else decision

    def _carry_out(self, action: Action) -> Exception | None:
        failure = None
        try:
            try:
                action.run(self._driver)
            except Failed as error:
                failure = error
            self._rules += rules.read_on(self._driver)
        except (Stuck, Failed) as error:
            self._outcome = Outcome("stuck", str(error))
            return error
        return failure

    def _look(self, seen: Observation) -> None:
        history, is_prose = self._history, self._settings.guidance == "prose"
        if self._battery and not history.passed:
            catch_up(self._walkthrough, seen, self._driver.atlas, history)
        self._now = look(seen, history, self._route, self._driver.atlas, is_prose=is_prose)
        self._decision = None
        update.note_progress(self._now)
        self._milestones.check(seen, history.decisions, self._driver.emulator.frame)

    def _save_if_due(self, seen: Observation) -> dict[str, bytes]:
        """A save's files, at each step's first pause in the overworld and now and then after."""
        history = self._history
        if seen.field is None or self._outcome:
            return {}
        if history.step == self._saved_step and history.decisions < history.saved + store.EVERY:
            return {}
        self._saved_step, history.saved = history.step, history.decisions
        history.kept = self._driver.emulator.frame
        memory = {
            "history": to_builtins(history),
            "milestones": self._milestones.reached,
            "rules": self._rule_counts,
        }
        return store.make(self._driver, history.decisions, self._cartridge.sha1, memory)
