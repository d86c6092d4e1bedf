"""Battery saves: made-up ones that hold nothing of the game, and real ones from pressing SAVE."""

from tallgrass_harness.games.gold.actions.menus import pick
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.waits import Wait
from tallgrass_harness.games.gold.observation import MenuPage
from tallgrass_harness.games.gold.readers.screen import read_cursors
from tallgrass_harness.games.gold.saves.layout import COPIES, MARKS, SAVED_AT, SIZE


def changed(ram, *, time=None, options=None):
    """A save with another day, hour, minute and second at which it was made, or other options."""
    ram = bytearray(ram)
    for copy in COPIES:
        if time:
            at = copy.parts[0][0] + SAVED_AT
            ram[at : at + len(time)] = time
        if options is not None:
            ram[copy.options] = options
        copy.seal(ram)
    return bytes(ram)


def made_up(**changes):
    ram = bytearray(SIZE)
    for copy in COPIES:
        ram[copy.marks[0]], ram[copy.marks[1]] = MARKS
    return changed(ram, **changes)


def patched(data, changes):
    data = bytearray(data)
    for at, value in changes.items():
        data[at] = value
    return bytes(data)


def press_save(driver):
    """Save a real game that waits in the overworld, and give the cartridge's RAM."""
    driver.press(Button.START)
    pick(driver, read_cursors(driver).pages.index(MenuPage.SAVE), Wait.START_MENU)
    while driver.wait is not Wait.STEP:
        driver.press(Button.A)
    first, last = 0xA000, 0xBFFF
    memory = driver.emulator._pyboy.memory
    return b"".join(bytes([*memory[n, first:last], memory[n, last]]) for n in range(4))
