"""Tests that a cartridge's symbols fit it: its code, its tables, and a play of its intro."""

from contextlib import closing
from dataclasses import dataclass

from tallgrass import InputError
from tallgrass_harness.games.gold.cartridge.profile import english
from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.cartridge.text import decode
from tallgrass_harness.games.gold.driver import Driver
from tallgrass_harness.games.gold.intro import play_intro
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.transcript import Transcript
from tallgrass_harness.games.gold.machine.waits import CALLS, Wait
from tallgrass_harness.games.gold.world.atlas import atlas_of

# Routines that name a variable near their start: one each from the start, middle and end of RAM.
_USES = (
    ("CommonBattleMenu", "wBattleMenuCursorPosition"),
    ("BuySellToss_InterpretJoypad", "wItemQuantityChange"),
    ("PartyMenuSelect", "wPartyCount"),
)
_NEAR_BYTES = 64


@dataclass(frozen=True)
class SelfTestResult:
    """What playing the intro showed."""

    # Where the intro ends, and all that is said in it.
    place: str
    text: str
    # On the pages that it waited on; and those of them whose pixels the font reads the same.
    letters: int
    confirmed: int


def checked(cartridge: Cartridge) -> Cartridge:
    """The cartridge, once it has passed the self-test. The English one needs none.

    Wrong symbols would otherwise show as a crash or a hang, at any point in a game.
    """
    if cartridge.profile is not english():
        self_test(cartridge)
    return cartridge


def self_test(cartridge: Cartridge) -> SelfTestResult:
    """Raise InputError, with the reason, if the cartridge's symbols do not fit it."""
    profile = cartridge.profile
    for routine, used in (*CALLS, *_USES):
        address = profile[used].address.to_bytes(2, "little")
        if address not in cartridge.read(profile[routine], _NEAR_BYTES):
            where = f"{routine} ({profile[routine]}) does not use {used} ({profile[used]})"
            raise _misfit(cartridge, f"the code at {where}")
    # With a wrong address, the readers and PyBoy can raise anything.
    try:
        atlas_of(cartridge)
    except Exception as error:
        raise _misfit(cartridge, f"its tables do not read ({error})") from None
    try:
        return _play(cartridge)
    except Exception as error:
        raise _misfit(cartridge, f"its intro does not play ({error})") from None


class _KeptTranscript(Transcript):
    """A transcript that keeps the text which the intro would throw away."""

    text = ""

    def take(self) -> str:
        self.text += (said := super().take())
        return said


class _FontCheckingDriver(Driver):
    letters = confirmed = 0

    def press(self, button: Button) -> Wait:
        if self.wait is Wait.TEXT:
            for by_number, by_pixels in self.display.letters_both_ways():
                self.letters += 1
                if by_number and by_pixels:
                    self.confirmed += decode(by_number) == decode(by_pixels)
        return super().press(button)


def _play(cartridge: Cartridge) -> SelfTestResult:
    driver, transcript = _FontCheckingDriver(cartridge), _KeptTranscript()
    driver.transcript = transcript
    with closing(driver.emulator):
        play_intro(driver, seed=0)
        seen = driver.observe()
    if seen.field is None or seen.field.terrain.at(seen.field.tile) not in seen.field.terrain.land:
        raise ValueError("it ends with the player on no floor")
    if not transcript.text:
        raise ValueError("none of its text can be read")
    return SelfTestResult(
        driver.names[seen.place], transcript.text, driver.letters, driver.confirmed
    )


def _misfit(cartridge: Cartridge, reason: str) -> InputError:
    profile = cartridge.profile
    if profile.source:
        fix = "Use the file that was built with this very cartridge"
    else:
        fix = "Please report this; --sym FILE takes a corrected table"
    source = profile.source or "the built-in symbol table"
    return InputError(f"{source} does not fit {profile.name}: {reason}. {fix}")
