"""One turn of a battle."""

from dataclasses import dataclass

from tallgrass_harness.gold.actions.menus import pick, pick_in_bag
from tallgrass_harness.gold.driver import Driver
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.observation import Cursor, Pocket
from tallgrass_harness.gold.readers.screen import read_cursors

FIGHT, RUN = Cursor(0, 0), Cursor(1, 1)


@dataclass(frozen=True)
class UseMove:
    slot: int

    def run(self, driver: Driver) -> None:
        pick(driver, FIGHT, Wait.BATTLE)
        driver.in_own_menu = True
        pick(driver, self.slot, Wait.MOVES)


@dataclass(frozen=True)
class Switch:
    slot: int

    def run(self, driver: Driver) -> None:
        pick(driver, read_cursors(driver).team, Wait.BATTLE)
        pick(driver, self.slot, Wait.PARTY)
        pick(driver, 0, Wait.MENU)


@dataclass(frozen=True)
class UseItem:
    pocket: Pocket
    index: int

    def run(self, driver: Driver) -> None:
        pick(driver, read_cursors(driver).bag, Wait.BATTLE)
        driver.in_own_menu = True
        pick_in_bag(driver, self.pocket, self.index)
        pick(driver, 0, Wait.MENU)
