"""Every rule by which the harness overrides the scorer or acts without it. Each use is logged."""

from enum import StrEnum

from tallgrass_harness.games.gold.actions.menus import (
    MOST_PRESSES,
    NO,
    YES,
    agree,
    pick,
    turn_pages,
    turn_until,
)
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.controls import Stuck
from tallgrass_harness.games.gold.machine.prompts import PromptKind
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.readers.screen import read_menu
from tallgrass_harness.games.gold.settings import MONDAY


class Rule(StrEnum):
    """A rule, by the name that logs give it."""

    # This sets the scorer's first choice aside.
    LOOP = "loop"
    # These act without asking.
    INTRO = "intro"
    WEEKDAY = "weekday"
    CREDITS = "credits"
    DEFAULT_NAME = "default-name"
    NO_NICKNAME = "no-nickname"
    CONFIRM = "confirm"
    CLOSE_MENU = "close-menu"
    SKIP_STEP = "skip-step"


_FRAMES_OF_CREDITS = 120
# The question that follows each of these only leads on to the choice, or repeats it.
_CONFIRMED = (PromptKind.PRICE, PromptKind.MAKE_ROOM, PromptKind.STOP_LEARNING)


def read_on(driver: Driver) -> list[Rule]:
    """Go on through all that leaves nothing to choose, until there is a decision."""
    applied = []
    for _ in range(MOST_PRESSES):
        turn_pages(driver)
        wait, prompt_kind = driver.wait, driver.prompts.asked
        if wait is Wait.NAME:
            applied.append(Rule.DEFAULT_NAME)
            driver.press(Button.START)
            driver.press(Button.A)
        elif wait is Wait.OTHER and prompt_kind is PromptKind.WEEKDAY:
            applied.append(Rule.WEEKDAY)
            turn_until(driver, "wTempDayOfWeek", MONDAY, Button.UP)
            driver.press(Button.A)
            agree(driver)
        elif wait is Wait.CREDITS:
            applied.append(Rule.CREDITS)
            _play_on(driver)
        elif wait is Wait.YES_NO and prompt_kind is PromptKind.NICKNAME:
            applied.append(Rule.NO_NICKNAME)
            pick(driver, NO, wait)
        elif wait is Wait.YES_NO and prompt_kind in _CONFIRMED:
            applied.append(Rule.CONFIRM)
            pick(driver, YES, wait)
        elif driver.in_own_menu and _is_back_in_own_menu(driver):
            applied += [] if Rule.CLOSE_MENU in applied else [Rule.CLOSE_MENU]
            driver.press(Button.B)
        else:
            if wait in (Wait.STEP, Wait.BATTLE):
                driver.in_own_menu, driver.prompts.asked = False, None
            return applied
    raise Stuck("the game's questions did not end")


def _play_on(driver: Driver) -> None:
    """Press on through the credits and, if they end at the title screen, into the saved game."""
    for _ in range(MOST_PRESSES):
        if driver.wait is Wait.CREDITS:
            driver.idle(_FRAMES_OF_CREDITS)
        if driver.wait is Wait.STEP:
            return
        driver.press(Button.A)
    raise Stuck("the credits did not end")


def _is_back_in_own_menu(driver: Driver) -> bool:
    if driver.wait is Wait.LIST:
        return read_menu(driver).pocket is not None
    return driver.wait is Wait.START_MENU
