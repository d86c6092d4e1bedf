"""Actions that go through the start menu. A rule closes it after them."""

from dataclasses import dataclass
from enum import Enum, auto

from tallgrass_harness.gold.actions.action import Failed
from tallgrass_harness.gold.actions.menus import agree, pick, pick_in_bag, turn_until
from tallgrass_harness.gold.driver import Driver
from tallgrass_harness.gold.machine.buttons import Button
from tallgrass_harness.gold.machine.waits import Wait
from tallgrass_harness.gold.observation import Pocket, Pokemon
from tallgrass_harness.gold.world.field_moves import FieldMove

_HAS_POKEDEX, _HAS_POKEGEAR = 0x01, 0x80
_RADIO_CARD = 3


class _Page(Enum):
    POKEDEX = auto()
    PARTY = auto()
    BAG = auto()
    POKEGEAR = auto()
    CARD = auto()
    SAVE = auto()
    OPTIONS = auto()


def _open(driver: Driver, page: _Page) -> None:
    shown = {
        _Page.POKEDEX: driver.byte("wStatusFlags") & _HAS_POKEDEX,
        _Page.PARTY: driver.byte("wPartyCount"),
        _Page.POKEGEAR: driver.byte("wPokegearFlags") & _HAS_POKEGEAR,
    }
    driver.press(Button.START)
    driver.in_own_menu = True
    pick(driver, [one for one in _Page if shown.get(one, True)].index(page), Wait.START_MENU)


def _field_moves(pokemon: Pokemon) -> list[int]:
    """They stand first in its menu."""
    return [move.data.number for move in pokemon.moves if move.data.number in set(FieldMove)]


def _leave(driver: Driver) -> None:
    for _ in range(len(_Page)):
        if driver.wait is not Wait.STEP:
            driver.press(Button.B)


def speed_up(driver: Driver) -> None:
    """Fast text, and no pictures of moves."""
    _open(driver, _Page.OPTIONS)
    for button in (Button.LEFT, Button.DOWN, Button.LEFT):
        driver.press(button)
    _leave(driver)


@dataclass(frozen=True)
class FromBag:
    pocket: Pocket
    index: int
    # In the item's own menu.
    row: int = 0

    def run(self, driver: Driver) -> None:
        _open(driver, _Page.BAG)
        pick_in_bag(driver, self.pocket, self.index)
        pick(driver, self.row, Wait.MENU)
        if self.pocket is Pocket.MACHINES:
            agree(driver)


@dataclass(frozen=True)
class PutFirst:
    slot: int
    pokemon: Pokemon

    def run(self, driver: Driver) -> None:
        _open(driver, _Page.PARTY)
        pick(driver, self.slot, Wait.PARTY)
        pick(driver, len(_field_moves(self.pokemon)) + 1, Wait.MENU)
        pick(driver, 0, Wait.PARTY)
        _leave(driver)


@dataclass(frozen=True)
class UseFieldMove:
    slot: int
    pokemon: Pokemon
    move: FieldMove
    fly_point: int | None = None

    def run(self, driver: Driver) -> None:
        _open(driver, _Page.PARTY)
        pick(driver, self.slot, Wait.PARTY)
        pick(driver, _field_moves(self.pokemon).index(self.move), Wait.MENU)
        if self.fly_point is not None:
            if driver.wait is not Wait.OTHER:
                raise Failed("the game did not allow it")
            turn_until(driver, "wTownMapPlayerIconLandmark", self.fly_point, Button.UP)
            driver.press(Button.A)


@dataclass(frozen=True)
class Listen:
    """The station goes on playing after the Pokégear is put away."""

    knob: int

    def run(self, driver: Driver) -> None:
        _open(driver, _Page.POKEGEAR)
        turn_until(driver, "wPokegearCard", _RADIO_CARD, Button.RIGHT)
        upward = driver.byte("wRadioTuningKnob") < self.knob
        turn_until(driver, "wRadioTuningKnob", self.knob, Button.UP if upward else Button.DOWN)
        _leave(driver)
