"""Every rule by which the harness acts without asking the scorer. Each use is logged."""

from enum import StrEnum

from tallgrass_harness.gold.driver import Driver
from tallgrass_harness.gold.machine.buttons import Button
from tallgrass_harness.gold.machine.controls import Stuck
from tallgrass_harness.gold.machine.waits import Wait


class Rule(StrEnum):
    # From power-on to the first step: a new game, with the clock as the game suggests it.
    INTRO = "intro"
    # On the naming screen, type nothing, which gives the game's own name.
    DEFAULT_NAME = "default-name"


# The intro and the longest speech each take a few hundred presses.
_MOST_PRESSES = 2_000
# The game's random numbers follow its frames, so the seed sets how long the first menu is left.
_SEED_FRAMES = 509


def play_intro(driver: Driver, seed: int) -> list[Rule]:
    applied = [Rule.INTRO]
    driver.settle()
    paused = False
    for _ in range(_MOST_PRESSES):
        if driver.wait is Wait.STEP:
            driver.transcript.take()
            return applied
        if driver.wait is Wait.MENU and not paused:
            driver.idle(seed % _SEED_FRAMES)
            paused = True
        driver.press(Button.A)
        applied += read_on(driver)
    raise Stuck("the intro did not end")


def read_on(driver: Driver) -> list[Rule]:
    """Turn the pages of text, where there is nothing to choose, until there is a decision."""
    applied = []
    for _ in range(_MOST_PRESSES):
        if driver.wait is Wait.TEXT:
            driver.transcript.keep()
        elif driver.wait is Wait.NAME:
            applied.append(Rule.DEFAULT_NAME)
            driver.press(Button.START)
        else:
            return applied
        driver.press(Button.A)
    raise Stuck("the text did not end")
