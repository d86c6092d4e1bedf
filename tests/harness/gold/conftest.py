"""One whole game by the reference player, from whose saves situations start."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from filelock import FileLock

from tallgrass._stored import StoredRun
from tallgrass_harness.branch import branch
from tallgrass_harness.gold.game import Gold
from tallgrass_harness.gold.settings import GoldSettings
from tests.support.gold import ROM, Player, cartridge
from tests.support.processes import tallgrass
from tests.support.runs import read_lines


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
        stored = StoredRun.read(branch(save, tmp_path))
        game = Gold(cartridge(), stored.details["seed"], GoldSettings("ho-oh"))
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
