"""Actions that go through the start menu. A rule closes it after them."""

from dataclasses import dataclass

from tallgrass_harness.games.gold.actions.action import Failed
from tallgrass_harness.games.gold.actions.menus import agree, pick, pick_in_bag, turn_until
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import MenuPage, Pocket
from tallgrass_harness.games.gold.readers.screen import read_cursors

_RADIO_CARD = 3
# In the menu for mail.
_TAKE = 1


def _open(driver: Driver, page: MenuPage) -> None:
    driver.press(Button.START)
    driver.in_own_menu = True
    pick(driver, read_cursors(driver).pages.index(page), Wait.START_MENU)


def _pick_for_member(driver: Driver, slot: int, row: int) -> None:
    _open(driver, MenuPage.PARTY)
    pick(driver, slot, Wait.PARTY)
    pick(driver, row, Wait.MENU)


def _leave(driver: Driver) -> None:
    for _ in range(len(MenuPage)):
        if driver.wait is not Wait.STEP:
            driver.press(Button.B)


def press_on_page(driver: Driver, page: MenuPage, buttons: list[Button]) -> None:
    """Open a page of the start menu, press these buttons there, and leave."""
    _open(driver, page)
    for button in buttons:
        driver.press(button)
    _leave(driver)


@dataclass(frozen=True)
class FromBag:
    """Choose an item in the bag, and a row of that item's menu."""

    pocket: Pocket
    index: int
    # In the item's own menu.
    row: int = 0

    def run(self, driver: Driver) -> None:
        _open(driver, MenuPage.BAG)
        pick_in_bag(driver, self.pocket, self.index)
        pick(driver, self.row, Wait.MENU)
        if self.pocket is Pocket.MACHINES:
            agree(driver)


@dataclass(frozen=True)
class PutFirst:
    """Move a party member to the front. `row` is that of Switch in its menu."""

    slot: int
    row: int

    def run(self, driver: Driver) -> None:
        _pick_for_member(driver, self.slot, self.row)
        pick(driver, 0, Wait.PARTY)
        _leave(driver)


@dataclass(frozen=True)
class TakeMail:
    """Send a party member's mail to the PC's mailbox. `row` is that of Mail in its menu."""

    slot: int
    row: int

    def run(self, driver: Driver) -> None:
        _pick_for_member(driver, self.slot, self.row)
        pick(driver, _TAKE, Wait.MENU)
        agree(driver)
        _leave(driver)
        if driver.observe().party[self.slot].holds_mail:
            raise Failed("the PC's mailbox is full")


@dataclass(frozen=True)
class UseFieldMove:
    """Use a party member's move outside battle. `row` is the move's in its menu."""

    slot: int
    row: int
    fly_point: int | None = None

    def run(self, driver: Driver) -> None:
        _pick_for_member(driver, self.slot, self.row)
        if self.fly_point is not None:
            if driver.wait is not Wait.OTHER:
                raise Failed("the game did not allow it")
            turn_until(driver, "wTownMapPlayerIconLandmark", self.fly_point, Button.UP)
            driver.press(Button.A)


@dataclass(frozen=True)
class Listen:
    """Tune the radio. The station goes on playing after the Pokégear is put away."""

    knob: int

    def run(self, driver: Driver) -> None:
        _open(driver, MenuPage.POKEGEAR)
        turn_until(driver, "wPokegearCard", _RADIO_CARD, Button.RIGHT)
        upward = driver.byte("wRadioTuningKnob") < self.knob
        turn_until(driver, "wRadioTuningKnob", self.knob, Button.UP if upward else Button.DOWN)
        _leave(driver)
