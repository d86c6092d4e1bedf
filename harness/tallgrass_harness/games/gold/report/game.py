"""What a report needs of one game of Gold. A whole summary spares it the log, which is large."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tallgrass.runs.reader import StoredRun
from tallgrass_harness.games.gold.records import GoldLine, GoldSummary, Milestone
from tallgrass_harness.games.gold.saves.notes import read_saves
from tallgrass_harness.report.groups import RunTotals
from tallgrass_harness.runs.totals import Totals

# The Game Boy draws a frame in 70,224 of its 2**22 cycles a second.
FRAMES_AN_HOUR = 3600 * 2**22 / 70_224
OVERWORLD = "overworld"


@dataclass(frozen=True)
class GoldGame:
    """The figures of one run of Gold."""

    run: StoredRun
    totals: RunTotals
    frames: int
    battles_won: int
    battles_lost: int
    # Those that the user's save had are at decision 0.
    reached: Sequence[Milestone]
    # How often each rule acted without asking.
    unasked: Mapping[str, int]
    # How often a rule set the first choice aside in the overworld.
    overruled_in_overworld: int

    @classmethod
    def read(cls, run: StoredRun) -> "GoldGame":
        own = run.summary.read_as(GoldSummary) if run.summary else GoldSummary()
        frames, won, lost = own.frames, own.battles_won, own.battles_lost
        if own.milestones is None or frames is None or won is None or lost is None:
            return cls._from_log(run)
        assert run.summary
        totals, by_kind = RunTotals.read(run), run.summary.rule_decisions_by_kind
        # In older releases, rules set nothing aside but in the overworld.
        overruled = sum(totals.by_rule.values()) if by_kind is None else by_kind.get(OVERWORLD, 0)
        return cls(run, totals, frames, won, lost, own.milestones, own.rules, overruled)

    @classmethod
    def _from_log(cls, run: StoredRun) -> "GoldGame":
        """Read a run that was killed or crashed. Its battles and badges are its last save's."""
        log, unasked, frames = Totals(), Counter[str](), 0
        for line in run.decisions():
            log.add(line)
            own = line.read_as(GoldLine)
            unasked.update(own.result.rules)
            frames = own.frame
        totals, overruled = RunTotals.of_log(run, log), log.overruled[OVERWORLD]
        saves = (save for save in read_saves(run, newest_first=True) if save.n <= log.decisions)
        if not (save := next(saves, None)):
            return cls(run, totals, frames, 0, 0, [], unasked, overruled)
        won, lost = save.memory.history.wins, len(save.memory.history.losses)
        return cls(run, totals, frames, won, lost, save.memory.milestones, unasked, overruled)

    @property
    def milestones(self) -> dict[str, int]:
        """Those that were reached in the run, each with the decision after which it was."""
        return {one.name: one.n for one in self.reached if one.n}

    @property
    def had(self) -> list[str]:
        """The milestones that the user's save came with."""
        return [one.name for one in self.reached if not one.n]

    @property
    def first_badges(self) -> int:
        return sum(name.startswith("badge ") for name in self.had)

    @property
    def badge_decisions(self) -> list[int]:
        """The decision after which each badge was won."""
        return sorted(n for name, n in self.milestones.items() if name.startswith("badge "))

    @property
    def badges(self) -> int:
        counted = self.run.summary.badges if self.run.summary else None
        return self.first_badges + len(self.badge_decisions) if counted is None else counted

    @property
    def is_finished(self) -> bool:
        return self.run.outcome == "finished"
