"""Going to a site and using it."""

from dataclasses import dataclass

from tallgrass_harness.games.gold.actions.action import Action, Failed, Interrupted
from tallgrass_harness.games.gold.actions.menus import agree
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.readers.field import read_facing, read_place, read_tile
from tallgrass_harness.games.gold.world.field_moves import FieldMove
from tallgrass_harness.games.gold.world.geometry import Direction, Tile
from tallgrass_harness.games.gold.world.paths import Route
from tallgrass_harness.games.gold.world.sites.find import find_sites
from tallgrass_harness.games.gold.world.sites.reach import Site, Use
from tallgrass_harness.games.gold.world.terrain import Step

_TRIES = 12
_FRAMES_BETWEEN_TRIES = 32
# The rest of a jump and a turn take less. Any longer on one tile, and the way is blocked.
_FRAMES_FOR_A_STEP = 48
_FRAMES_FOR_A_PRESS = 6
# Long enough to turn and start a boulder, and too short to follow it.
_FRAMES_TO_LEAN, _FRAMES_TO_ROLL = 8, 40
_PACES = 100
# The game runs a tiny script whenever the player turns on the spot.
_TURNING_SCRIPT = 9
_STRENGTH_IS_ON = 1


@dataclass(frozen=True)
class Visit:
    """Walk to a site and use it."""

    site: Site
    # What to do once the site has been used.
    then: Action | None = None

    def run(self, driver: Driver) -> None:
        """Walk there, planning again if the walk falls short: people move and get in the way."""
        place = read_place(driver)
        site: Site | None = self.site
        for _ in range(_TRIES):
            if site and _USES[site.use](driver, site):
                return self.then.run(driver) if self.then else None
            if driver.wait is Wait.STEP:
                driver.idle(_FRAMES_BETWEEN_TRIES)
            if driver.wait is not Wait.STEP or read_place(driver) != place:
                raise Interrupted
            sites = find_sites(driver.field(), driver.names, [self.site.label])
            site = next((found for found in sites if found.label == self.site.label), None)
        unanswered = site is not None and site.use is Use.PRESS_A
        raise Failed("nothing happened" if unanswered else "the way was blocked")


def _leave(driver: Driver, site: Site) -> bool:
    place, start = read_place(driver), read_tile(driver)
    _follow(driver, site.route)
    if read_place(driver) != place:
        return True
    # A warp can lead to another part of the same map.
    walked = {start, *(step.to for step in site.route)}
    return driver.wait is Wait.STEP and read_tile(driver) in _warp_tiles(driver) - walked


def _warp_tiles(driver: Driver) -> set[Tile]:
    tiles = {warp.tile for warp in driver.atlas.maps[read_place(driver)].warps}
    return tiles | {tile.step(Direction.DOWN) for tile in tiles}


def _face(driver: Driver, site: Site) -> bool:
    assert site.facing
    return _follow(driver, site.route) and _turn(driver, site.facing)


def _press_a(driver: Driver, site: Site) -> bool:
    return _face(driver, site) and _answers_to_a(driver)


def _pace(driver: Driver, site: Site) -> bool:
    assert site.facing
    if _follow(driver, site.route):
        there = Step(site.facing, site.tile.step(site.facing))
        back = Step(site.facing.opposite, site.tile)
        if _follow(driver, (there, back) * (_PACES // 2)):
            return True
    return bool(driver.byte("wBattleMode"))


def _only_follow(driver: Driver, site: Site) -> bool:
    return _follow(driver, site.route)


def _push(driver: Driver, site: Site) -> bool:
    """Follow a route that pushes a boulder. The text of its fall is no interruption."""
    if not _follow(driver, site.route[:-1]):
        return False
    _follow(driver, site.route[-1:])
    return not driver.byte("wBattleMode")


def _turn(driver: Driver, direction: Direction) -> bool:
    return read_facing(driver) is direction or driver.press(Button.toward(direction)) is Wait.STEP


def _answers_to_a(driver: Driver) -> bool:
    driver.emulator.hold(Button.A)
    answered = any(_script_started(driver) for _ in range(_FRAMES_FOR_A_PRESS))
    driver.settle()
    return answered


def _follow(driver: Driver, route: Route) -> bool:
    """Walk without a pause, as a player would. True if the player then stands free at its end."""
    for step in route:
        if step.use and not _use(driver, step):
            return False
        if not _step(driver, step):
            driver.settle()
            return False
    return driver.settle() is Wait.STEP


def _use(driver: Driver, step: Step) -> bool:
    """Use a step's field move, saying yes when the game asks: the option has named it."""
    if driver.settle() is not Wait.STEP or not _turn(driver, step.direction):
        return False
    pushes = step.use is FieldMove.STRENGTH
    # Strength wears off whenever a map is entered.
    if not (pushes and driver.byte("wBikeFlags") & _STRENGTH_IS_ON):
        if not _answers_to_a(driver):
            return False
        agree(driver)
    if pushes and driver.wait is Wait.STEP:
        driver.emulator.hold(Button.toward(step.direction))
        for _ in range(_FRAMES_TO_LEAN):
            driver.frame()
        driver.idle(_FRAMES_TO_ROLL)
    return driver.wait is Wait.STEP


def _step(driver: Driver, step: Step) -> bool:
    """Hold a direction until the game sets off for the step's last tile."""
    tile, frames = read_tile(driver), 0
    if tile == step.to:
        return True
    driver.emulator.hold(Button.toward(step.direction))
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


_USES = {
    Use.LEAVE: _leave,
    Use.PRESS_A: _press_a,
    Use.PACE: _pace,
    Use.FOLLOW: _only_follow,
    Use.PUSH: _push,
    Use.FACE: _face,
}
