"""Plays Gold as `reference` does, but for one bad habit.

python -m benchmarks.habits --rom FILE --always "Open the bag"
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from benchmarks.command import run
from tallgrass import Info, InputError, Reply, Request
from tallgrass.runs.records import Settings
from tallgrass_harness.games.gold.factory import GoldFactory
from tallgrass_harness.games.gold.settings import GoldSettings
from tallgrass_harness.players.random import answer
from tallgrass_harness.players.rules import ReferencePlayer
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.runner.jobs import new_jobs

# It outweighs any preference of the reference's, and keeps their order.
_STRENGTH = 1e15


@dataclass(frozen=True)
class Habit:
    """A player that always, or never, prefers the options whose labels start so."""

    player: ReferencePlayer
    start: str
    is_always: bool

    @property
    def name(self) -> str:
        return f"{'always' if self.is_always else 'never'} {self.start}"

    def score(self, request: Request) -> Reply:
        choices = self.player.score(request).choices
        weights = {name: self._weigh(one.probabilities) for name, one in choices.items()}
        return answer(request, weights, self.name)

    def _weigh(self, shares: Mapping[str, float]) -> list[float]:
        return [
            share * (_STRENGTH if label.startswith(self.start) == self.is_always else 1)
            for label, share in shares.items()
        ]

    def info(self) -> Info:
        return self.player.info()

    def close(self) -> None:
        self.player.close()


def main(
    rom: Annotated[Path, typer.Option(help="Your cartridge.")],
    always: Annotated[str, typer.Option(help="How the labels start that it always takes.")] = "",
    never: Annotated[str, typer.Option(help="How the labels start that it never takes.")] = "",
    seed: int = 0,
    until: str = "badges=16",
    max_decisions: int | None = None,
    out: Path = Path("runs"),
) -> None:
    if bool(always) == bool(never):
        raise InputError("give either --always or --never")
    habit = Habit(ReferencePlayer(seed), always or never, bool(always))
    make = partial(GoldFactory(rom).new, GoldSettings(until))
    settings = Settings(max_decisions=max_decisions)
    [job] = new_jobs(Plugins().installed["gold"], [make], [seed], habit.name, settings, out)
    with job.open(habit, stop := Event()) as game:
        game.play(stop, lambda line, standing: None)
    summary = game.stored and game.stored.summary
    assert summary
    set_aside = sum(summary.decisions_by_rule.values())
    print(
        f"{habit.name}, seed {seed}: {summary.outcome} with {summary.badges} badges in "
        f"{summary.decisions:,} decisions, {set_aside / summary.decisions:.1%} of them set aside"
    )


if __name__ == "__main__":
    run(main, __doc__)
