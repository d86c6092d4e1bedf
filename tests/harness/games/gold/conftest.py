"""Games to test on: a made-up one, and the saves of a whole real one by the reference player."""

import os
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import pytest
from filelock import FileLock

from tallgrass.runs.reader import StoredRun
from tallgrass_harness.games.gold.game import Gold
from tallgrass_harness.games.gold.machine import emulator
from tallgrass_harness.games.gold.settings import GoldSettings
from tallgrass_harness.plugins.registry import Plugins
from tallgrass_harness.runs.branch import branch
from tests.support.gold import ROM, Player, cartridge
from tests.support.made_up_gold import cartridge as made_up
from tests.support.made_up_gold.console import Console
from tests.support.made_up_gold.game import MadeUpGame, State
from tests.support.made_up_gold.world import WALKTHROUGH
from tests.support.processes import tallgrass
from tests.support.runs import read_lines


@pytest.fixture
def new_game(monkeypatch, tmp_path_factory):
    """Makes Gold on the made-up game. Its `console` is the stand-in for PyBoy that runs it."""

    def new_game(state=None, seed=0, walkthrough=WALKTHROUGH, **settings):
        def console(*_, **__):
            consoles.append(Console(partial(MadeUpGame, state or State())))
            return consoles[-1]

        consoles, folder = [], tmp_path_factory.mktemp("walkthrough")
        (folder / "1.toml").write_text(walkthrough)
        monkeypatch.setattr("pyboy.PyBoy", console)
        monkeypatch.setattr(emulator, "with_work_ram", lambda make: (one := make(), one.work_ram))
        game = Gold(made_up.cartridge(), seed, GoldSettings(walkthrough=str(folder), **settings))
        game.console = consoles[0]
        return game

    return new_game


@pytest.fixture
def start(new_game):
    """A player of the made-up game, and that game's own state, which the keywords set up."""

    def start(walkthrough=WALKTHROUGH, settings=(), **state):
        game = new_game(State(**state), walkthrough=walkthrough, **dict(settings))
        return Player(game), game.console.game.state

    return start


@pytest.fixture(scope="session")
def whole_game(tmp_path_factory):
    """It takes minutes, so all workers share one, and $TALLGRASS_WHOLE_GAME can name its folder."""
    if played := os.environ.get("TALLGRASS_WHOLE_GAME"):
        return Path(played)
    base = tmp_path_factory.getbasetemp()
    out = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "whole-game"
    with FileLock(out.with_suffix(".lock")):
        if not out.exists():
            flags = ["--rom", ROM, "--scorer=reference", "--seed=1", "--until=ho-oh", "--out", out]
            tallgrass("play", "gold", *flags, check=True)
    return next(out.glob("gold-*"))


@pytest.fixture(scope="session")
def whole_log(whole_game):
    return read_lines(whole_game / "decisions.jsonl")


@pytest.fixture
def from_save(tmp_path):
    def game_at(save):
        run, plugin = StoredRun.read(save.parents[1]), Plugins().installed["gold"]
        stored = StoredRun.read(branch(run, int(save.stem), plugin, tmp_path))
        game = Gold(cartridge(), stored.details.seed, GoldSettings("ho-oh"))
        stack.enter_context(closing(game)).skip_ahead(stored)
        return game

    with ExitStack() as stack:
        yield game_at


@pytest.fixture
def at(whole_game, whole_log, from_save):
    """A player at the first save of the step whose goal has these words."""

    def player(words):
        for save in sorted(whole_game.glob("saves/0*.state"))[:-1]:
            if words in whole_log[int(save.stem)]["request"]["state"]["walkthrough"]["goal"]:
                (found := Player(from_save(save))).finish()
                return found
        raise AssertionError(f"no step has {words!r}")

    return player
