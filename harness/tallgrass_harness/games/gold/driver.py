"""The running game, as actions see it: its controls, and what can be observed in it."""

from dataclasses import replace

from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.machine.controls import Controls
from tallgrass_harness.games.gold.machine.emulator import Emulator
from tallgrass_harness.games.gold.machine.prompts import PromptKind
from tallgrass_harness.games.gold.machine.waits import MENUS, Wait
from tallgrass_harness.games.gold.observation import Field, Observation, Purpose
from tallgrass_harness.games.gold.readers import inventory
from tallgrass_harness.games.gold.readers.field import (
    read_badges,
    read_field,
    read_flags,
    read_place,
)
from tallgrass_harness.games.gold.readers.screen import read_cursors, read_menu, read_screen
from tallgrass_harness.games.gold.readers.team import read_battle, read_box, read_party
from tallgrass_harness.games.gold.saves.battery import BatterySave
from tallgrass_harness.games.gold.world.atlas import atlas_of

_POKEDEX_BYTES = 32


class Driver(Controls):
    """The controls of a running game, with the readers that make an Observation of it."""

    def __init__(self, cartridge: Cartridge, battery: BatterySave | None = None) -> None:
        self._cartridge, self.battery = cartridge, battery
        super().__init__(self._power_on(), cartridge)
        self.atlas = atlas_of(cartridge)
        self.names, self._tables = self.atlas.names, self.atlas.tables
        # Whether an action has opened the bag or the start menu, which must be closed after it.
        self.in_own_menu = False

    def restart(self) -> None:
        """Go back to power-on, after a save has left the emulator in no known state."""
        self.emulator.close()
        super().__init__(self._power_on(), self._cartridge)

    def _power_on(self) -> Emulator:
        return Emulator(self._cartridge.data, self.battery.ram() if self.battery else None)

    def field(self) -> Field:
        return read_field(self, self.atlas, read_party(self, self._tables))

    def observe(self) -> Observation:
        tables, party = self._tables, read_party(self, self._tables)
        seen = Observation(
            self.wait,
            read_place(self),
            read_badges(self),
            money=int.from_bytes(self.read("wMoney", 3), "big"),
            party=party,
            bag=inventory.read_bag(self, tables),
            machines=inventory.read_machines(self, tables),
            cards=inventory.read_cards(self),
            time=inventory.read_time(self),
            flags=read_flags(self),
            caught=self.read("wPokedexCaught", _POKEDEX_BYTES),
            cursors=read_cursors(self),
            box=read_box(self, tables),
        )
        if self.wait is Wait.STEP:
            return replace(seen, field=read_field(self, self.atlas, party))
        menu, prompt_kind = read_menu(self) if self.wait in MENUS else None, self.prompts.asked
        learns = prompt_kind is PromptKind.FORGET or (menu and menu.purpose is Purpose.TEACH)
        chosen = dict(enumerate(party)).get(self.byte("wCurPartyMon"))
        return replace(
            seen,
            screen=read_screen(self),
            battle=read_battle(self, tables),
            menu=menu,
            prompt_kind=prompt_kind,
            goods=inventory.read_goods(self, tables) if prompt_kind is PromptKind.SHOP else (),
            most=inventory.read_most(self, seen.money) if self.wait is Wait.AMOUNT else 0,
            move=tables.moves[self.byte("wPutativeTMHMMove")] if learns else None,
            pupil=chosen if prompt_kind is PromptKind.FORGET else None,
            patient=chosen if self.wait is Wait.MOVES else None,
        )
