"""Makes a stored run's game again, for the commands that play it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import Any

from tallgrass import InputError
from tallgrass._content import quote
from tallgrass._stored import StoredRun
from tallgrass_harness.game import Game

# From a run.json to its game.
Maker = Callable[[Mapping[str, Any]], Game[Any]]


def game_of(run: StoredRun) -> str:
    if (game := run.details.get("game")) not in ("gold", "showdown"):
        raise InputError(f"{run.path} is a run of {quote(game)}, which this release cannot play")
    return str(game)


def makers_of(
    runs: Sequence[StoredRun],
    rom: Path | None,
    sym: Path | None,
    login_server: str,
    stop: Event,
    stack: ExitStack,
) -> dict[str, Maker]:
    makers: dict[str, Maker] = {}
    if gold_runs := [run for run in runs if game_of(run) == "gold"]:
        from tallgrass_harness.gold_maker import GoldMaker

        if rom is None:
            raise InputError(
                f"{gold_runs[0].path} is a game of Gold; name its cartridge with --rom"
            )
        maker = GoldMaker(rom, sym)
        maker.check_played(gold_runs)
        makers["gold"] = maker.again
    if len(gold_runs) < len(runs):
        from tallgrass_harness.showdown.arena import Arena

        arena = stack.enter_context(Arena(stop))
        makers["showdown"] = lambda details: arena.again(details, login_server)
    return makers
