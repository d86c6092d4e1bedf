"""Going to a site and using it."""

from dataclasses import dataclass

from tallgrass_harness.gold.actions.action import Failed
from tallgrass_harness.gold.driver import Driver
from tallgrass_harness.gold.machine.buttons import Button
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.readers.field import read_facing, read_place, read_tile
from tallgrass_harness.gold.world.geometry import Direction, Tile
from tallgrass_harness.gold.world.paths import Route, Step
from tallgrass_harness.gold.world.sites import Site, Use, Way, find_sites

_TRIES = 12
_FRAMES_BETWEEN_TRIES = 32
# The rest of a jump and a turn take less. Any longer on one tile, and the way is blocked.
_FRAMES_FOR_A_STEP = 48
_FRAMES_FOR_A_PRESS = 6
_PACES = 40
# The game runs a tiny script whenever the player turns on the spot.
_TURNING_SCRIPT = 9


@dataclass(frozen=True)
class Visit:
    site: Site

    def run(self, driver: Driver) -> None:
        """People move and get in the way, so a walk that falls short is planned again."""
        place = read_place(driver)
        site: Site | None = self.site
        for _ in range(_TRIES):
            if site and _USES[site.use](driver, site.way):
                return
            if driver.wait is Wait.STEP:
                driver.idle(_FRAMES_BETWEEN_TRIES)
            if driver.wait is not Wait.STEP or read_place(driver) != place:
                raise Failed("interrupted on the way")
            sites = find_sites(driver.field(), driver.names)
            site = next((found for found in sites if found.label == self.site.label), None)
        unanswered = site is not None and site.use is Use.PRESS_A
        raise Failed("nothing happened" if unanswered else "the way was blocked")


def _leave(driver: Driver, way: Way) -> bool:
    place, start = read_place(driver), read_tile(driver)
    _follow(driver, way.route)
    if read_place(driver) != place:
        return True
    # A warp can lead to another part of the same map.
    walked = {start, *(step.to for step in way.route)}
    return driver.wait is Wait.STEP and read_tile(driver) in _warp_tiles(driver) - walked


def _warp_tiles(driver: Driver) -> set[Tile]:
    tiles = {warp.tile for warp in driver.field().map.warps}
    return tiles | {tile.step(Direction.DOWN) for tile in tiles}


def _press_a(driver: Driver, way: Way) -> bool:
    assert way.facing
    if not _follow(driver, way.route):
        return False
    if (
        read_facing(driver) is not way.facing
        and driver.press(Button.toward(way.facing)) is not Wait.STEP
    ):
        return False
    driver.emulator.hold(Button.A)
    answered = any(_script_started(driver) for _ in range(_FRAMES_FOR_A_PRESS))
    driver.settle()
    return answered


def _pace(driver: Driver, way: Way) -> bool:
    assert way.facing
    if _follow(driver, way.route):
        there = Step(way.facing, way.tile.step(way.facing))
        back = Step(way.facing.opposite, way.tile)
        if _follow(driver, (there, back) * (_PACES // 2)):
            return True
    return bool(driver.byte("wBattleMode"))


def _follow(driver: Driver, route: Route) -> bool:
    """Walk without a pause, as a player would. True if the player then stands free at its end."""
    arrived = all(_step(driver, step) for step in route)
    return driver.settle() is Wait.STEP and arrived


def _step(driver: Driver, step: Step) -> bool:
    """Hold a direction until the game sets off for the step's last tile."""
    driver.emulator.hold(Button.toward(step.direction))
    tile, frames = read_tile(driver), 0
    while frames < _FRAMES_FOR_A_STEP and not _script_started(driver):
        now = read_tile(driver)
        if now == step.to:
            return True
        if now.distance(step.to) > tile.distance(step.to):
            break
        tile, frames = now, frames + 1 if now == tile else 0
    return False


def _script_started(driver: Driver) -> bool:
    """Run one frame, and see whether the game has taken over."""
    driver.frame()
    return driver.byte("wScriptRunning") not in (0, _TURNING_SCRIPT)


_USES = {Use.LEAVE: _leave, Use.PRESS_A: _press_a, Use.PACE: _pace}
