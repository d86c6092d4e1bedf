"""Actions in menus, in battle, and on screens that have only their buttons."""

from dataclasses import dataclass

from tallgrass_harness.gold.actions.action import Failed
from tallgrass_harness.gold.driver import Driver
from tallgrass_harness.gold.machine.buttons import Button
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.observation import Cursor, Pocket
from tallgrass_harness.gold.readers.screen import read_cursor

FIGHT, TEAM, BAG, RUN = Cursor(0, 0), Cursor(0, 1), Cursor(1, 0), Cursor(1, 1)
_FIRST = Cursor(0, 0)


def presses_between(start: Cursor, end: Cursor) -> list[Button]:
    rows, columns = end.row - start.row, end.column - start.column
    vertical = [Button.DOWN if rows > 0 else Button.UP] * abs(rows)
    return vertical + [Button.RIGHT if columns > 0 else Button.LEFT] * abs(columns)


def _pick(driver: Driver, entry: Cursor, menu: Wait) -> None:
    """Never press A in a menu, or on an entry, other than the one that was meant."""
    if driver.wait is not menu:
        raise Failed("the game did not allow it")
    for button in presses_between(read_cursor(driver), entry):
        driver.press(button)
    if driver.wait is not menu or read_cursor(driver) != entry:
        raise Failed("the cursor would not go there")
    driver.press(Button.A)


@dataclass(frozen=True)
class Press:
    buttons: tuple[Button, ...]

    def run(self, driver: Driver) -> None:
        for button in self.buttons:
            driver.press(button)


@dataclass(frozen=True)
class Pick:
    entry: Cursor

    def run(self, driver: Driver) -> None:
        _pick(driver, self.entry, driver.wait)


@dataclass(frozen=True)
class Idle:
    frames: int

    def run(self, driver: Driver) -> None:
        driver.idle(self.frames)


@dataclass(frozen=True)
class WatchEvolution:
    def run(self, driver: Driver) -> None:
        while driver.settle() is Wait.EVOLUTION:
            pass


@dataclass(frozen=True)
class UseMove:
    slot: int

    def run(self, driver: Driver) -> None:
        _pick(driver, FIGHT, Wait.BATTLE)
        _pick(driver, Cursor(self.slot, 0), Wait.MENU)


@dataclass(frozen=True)
class Switch:
    slot: int

    def run(self, driver: Driver) -> None:
        _pick(driver, TEAM, Wait.BATTLE)
        _pick(driver, Cursor(self.slot, 0), Wait.PARTY)
        _pick(driver, _FIRST, Wait.MENU)


@dataclass(frozen=True)
class UseItem:
    pocket: Pocket
    index: int

    def run(self, driver: Driver) -> None:
        _pick(driver, BAG, Wait.BATTLE)
        # The bag opens where it was left, so go by its own counters and not by what is drawn.
        for _ in range((self.pocket - driver.byte("wCurPocket")) % len(Pocket)):
            driver.press(Button.RIGHT)
        for button in presses_between(self._position(driver), Cursor(self.index, 0)):
            driver.press(button)
        if (driver.byte("wCurPocket"), self._position(driver).row) != (self.pocket, self.index):
            raise Failed("the cursor would not go there")
        _pick(driver, read_cursor(driver), Wait.LIST)
        _pick(driver, _FIRST, Wait.MENU)

    @staticmethod
    def _position(driver: Driver) -> Cursor:
        return Cursor(driver.byte("wMenuScrollPosition") + read_cursor(driver).row, 0)
