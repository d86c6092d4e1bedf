"""The rule `intro`: from power-on to the first step, of a new game or of a saved one."""

from tallgrass_harness.games.gold.actions.menus import MOST_PRESSES
from tallgrass_harness.games.gold.actions.start_menu import press_on_page
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.controls import Stuck
from tallgrass_harness.games.gold.machine.prompts import PromptKind
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import MenuPage
from tallgrass_harness.games.gold.rules import Rule, read_on

# The game's random numbers follow its frames, so the seed sets how long the first menu is left.
_SEED_FRAMES = 509
_HOURS, _HOURS_A_SEED = 24, 7
# The game's byte of options.
_TEXT_DELAY, _STYLE_IS_SET, _SCENES_ARE_OFF = 0x07, 0x40, 0x80
_FAST, _MEDIUM, _SLOW = 1, 3, 5


def play_intro(driver: Driver, seed: int) -> list[Rule]:
    """Take the first entry of each menu, which continues a saved game if there is one."""
    applied, save = [Rule.INTRO], driver.battery
    driver.settle()
    paused = False
    for _ in range(MOST_PRESSES):
        if driver.wait is Wait.STEP:
            speed_up(driver, save.options if save else _MEDIUM)
            applied += read_on(driver)
            driver.transcript.take()
            return applied
        if driver.wait is Wait.MENU and not paused:
            driver.idle(seed % _SEED_FRAMES)
            paused = True
        if driver.wait is Wait.OTHER and driver.prompts.asked is PromptKind.HOUR:
            if save:
                raise Stuck("the game finds nothing to continue in the save")
            for _ in range(seed * _HOURS_A_SEED % _HOURS):
                driver.press(Button.UP)
        driver.press(Button.A)
        applied += read_on(driver)
    raise Stuck("the intro did not end")


def speed_up(driver: Driver, options: int) -> None:
    """Change the game's options from these to fast text, no battle scenes and the style SHIFT."""
    buttons = [Button.LEFT] * {_FAST: 0, _SLOW: 2}.get(options & _TEXT_DELAY, 1)
    buttons += [Button.DOWN] if options & _SCENES_ARE_OFF else [Button.DOWN, Button.LEFT]
    buttons += [Button.DOWN, Button.LEFT] if options & _STYLE_IS_SET else []
    press_on_page(driver, MenuPage.OPTIONS, buttons)
