"""Actions that take one turn of a battle."""

from dataclasses import dataclass

from tallgrass_harness.games.gold.actions.action import Failed
from tallgrass_harness.games.gold.actions.menus import pick, pick_in_bag, turn_pages
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import Cursor, Pocket
from tallgrass_harness.games.gold.readers.screen import read_cursors

FIGHT, RUN = Cursor(0, 0), Cursor(1, 1)


@dataclass(frozen=True)
class UseMove:
    """Attack with the move in this slot."""

    slot: int

    def run(self, driver: Driver) -> None:
        pick(driver, FIGHT, Wait.BATTLE)
        pick(driver, self.slot, Wait.MOVES)
        turn_pages(driver)
        if driver.wait is Wait.MOVES:
            driver.press(Button.B)
            raise Failed("the game did not allow it")


@dataclass(frozen=True)
class Switch:
    """Send out the party member in this slot."""

    slot: int

    def run(self, driver: Driver) -> None:
        pick(driver, read_cursors(driver).team, Wait.BATTLE)
        pick(driver, self.slot, Wait.PARTY)
        pick(driver, 0, Wait.MENU)


@dataclass(frozen=True)
class UseItem:
    """Use an item from the bag in battle."""

    pocket: Pocket
    index: int

    def run(self, driver: Driver) -> None:
        pick(driver, read_cursors(driver).bag, Wait.BATTLE)
        driver.in_own_menu = True
        pick_in_bag(driver, self.pocket, self.index)
        pick(driver, 0, Wait.MENU)
