"""Actions in the menu that is open, and on screens that have only their buttons."""

from dataclasses import dataclass

from tallgrass_harness.gold.actions.action import Failed
from tallgrass_harness.gold.driver import Driver
from tallgrass_harness.gold.machine.buttons import Button
from tallgrass_harness.gold.machine.controls import Stuck
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.observation import Cursor, Pocket
from tallgrass_harness.gold.readers.screen import read_cursor

YES, NO = Cursor(0, 0), Cursor(1, 0)
# The longest speech takes a few hundred.
MOST_PRESSES = 2_000
_FEW_PRESSES = 120


def presses_between(start: Cursor, end: Cursor) -> list[Button]:
    rows, columns = end.row - start.row, end.column - start.column
    vertical = [Button.DOWN if rows > 0 else Button.UP] * abs(rows)
    return vertical + [Button.RIGHT if columns > 0 else Button.LEFT] * abs(columns)


def pick(driver: Driver, entry: Cursor | int, menu: Wait) -> None:
    """Never press A in a menu, or on an entry, other than the one that was meant."""
    entry = Cursor(entry, 0) if isinstance(entry, int) else entry
    if driver.wait is not menu:
        raise Failed("the game did not allow it")
    for button in presses_between(read_cursor(driver), entry):
        driver.press(button)
    if driver.wait is not menu or read_cursor(driver) != entry:
        raise Failed("the cursor would not go there")
    driver.press(Button.A)


def pick_in_list(driver: Driver, index: int, scroll: str = "wMenuScrollPosition") -> None:
    """A list opens where it was left, so go by its own counters and not by what is drawn."""
    for _ in range(_FEW_PRESSES):
        if driver.wait is not Wait.LIST:
            break
        if (at := driver.byte(scroll) + read_cursor(driver).row) == index:
            driver.press(Button.A)
            return
        driver.press(Button.DOWN if at < index else Button.UP)
    raise Failed("the cursor would not go there")


def pick_in_bag(driver: Driver, pocket: Pocket, index: int) -> None:
    for _ in range(2 * len(Pocket)):
        if driver.wait is Wait.LIST and driver.byte("wCurPocket") != pocket:
            driver.press(Button.RIGHT)
    if driver.byte("wCurPocket") != pocket:
        raise Failed("the bag would not turn to that pocket")
    machines = pocket is Pocket.MACHINES
    pick_in_list(driver, index, "wTMHMPocketScrollPosition" if machines else "wMenuScrollPosition")


def turn_until(driver: Driver, counter: str, value: int, button: Button) -> None:
    """For a dial, or a cursor that goes round."""
    for _ in range(_FEW_PRESSES):
        if driver.byte(counter) == value:
            return
        driver.press(button)
    raise Failed("the cursor would not go there")


def turn_pages(driver: Driver) -> None:
    for _ in range(MOST_PRESSES):
        if driver.wait is not Wait.TEXT:
            return
        driver.transcript.keep()
        driver.press(Button.A)
    raise Stuck("the text did not end")


def agree(driver: Driver) -> None:
    """To the game's question whether to do what was just chosen."""
    turn_pages(driver)
    pick(driver, YES, Wait.YES_NO)
    turn_pages(driver)


@dataclass(frozen=True)
class Press:
    buttons: tuple[Button, ...]

    def run(self, driver: Driver) -> None:
        for button in self.buttons:
            driver.press(button)


@dataclass(frozen=True)
class Pick:
    entry: Cursor | int

    def run(self, driver: Driver) -> None:
        pick(driver, self.entry, driver.wait)


@dataclass(frozen=True)
class PickInList:
    index: int

    def run(self, driver: Driver) -> None:
        pick_in_list(driver, self.index)


@dataclass(frozen=True)
class SetAmount:
    count: int

    @property
    def buttons(self) -> list[Button]:
        tens, ones = divmod(self.count - 1, 10)
        return [*[Button.RIGHT] * tens, *[Button.UP] * ones, Button.A]

    def run(self, driver: Driver) -> None:
        for button in self.buttons[:-1]:
            driver.press(button)
        turn_until(driver, "wItemQuantityChange", self.count, Button.UP)
        driver.press(Button.A)


@dataclass(frozen=True)
class Idle:
    frames: int

    def run(self, driver: Driver) -> None:
        driver.idle(self.frames)


@dataclass(frozen=True)
class Answer:
    """To a question of the harness's own, for which no button is pressed."""

    def run(self, driver: Driver) -> None:
        pass


@dataclass(frozen=True)
class Unfold(Answer):
    """Has the next decision list a menu's options. Each of them opens the game's menu itself."""

    # Nothing, to go back to the map's.
    menu: str


@dataclass(frozen=True)
class WatchEvolution:
    def run(self, driver: Driver) -> None:
        while driver.settle() is Wait.EVOLUTION:
            pass
