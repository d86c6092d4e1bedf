"""Verifies a run by its buttons alone, which any version of the harness can do."""

from contextlib import closing

from tallgrass.runs.reader import StoredRun
from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.machine.controls import TIMEOUT_FRAMES
from tallgrass_harness.games.gold.readers.field import read_badges
from tallgrass_harness.games.gold.records import GoldLine, read_buttons
from tallgrass_harness.games.gold.saves.battery import BatterySave
from tallgrass_harness.games.gold.saves.store import press_record
from tallgrass_harness.runs.verify import Mismatch, check_summary, compare, numbered_lines

# No action lasts as long, so a wrong number cannot keep the check running for ever.
_MOST_FRAMES = 10 * TIMEOUT_FRAMES


def verify_buttons(run: StoredRun, cartridge: Cartridge) -> int:
    """Replay from power-on, trusting none of the run's saves. Returns the number of decisions."""
    driver, number = Driver(cartridge, BatterySave.of_run(run.details)), 0
    records = (record.changes for record in read_buttons(run.path))
    with closing(emulator := driver.emulator):
        for number, line in enumerate(numbered_lines(run), 1):
            changes, end = next(records, []), line.read_as(GoldLine).frame
            if max([end, *(at for at, _ in changes)]) > emulator.frame + _MOST_FRAMES:
                raise Mismatch(run, number, "no action takes so many frames")
            press_record(driver, changes, end)
            found = {"frame": emulator.frame, "ram_hash": emulator.ram_hash()}
            compare(run, number, line.json, found)
        check_summary(run, {"decisions": number, "badges": read_badges(driver).bit_count()})
    return number
