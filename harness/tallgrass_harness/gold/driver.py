"""The running game, as actions see it: its controls, and what can be observed in it."""

from tallgrass_harness.gold.cartridge.rom import Cartridge
from tallgrass_harness.gold.cartridge.tables import Tables
from tallgrass_harness.gold.machine.controls import Controls
from tallgrass_harness.gold.machine.emulator import Emulator
from tallgrass_harness.gold.machine.waits import MENUS, Wait
from tallgrass_harness.gold.observation import Field, Observation
from tallgrass_harness.gold.readers.field import FieldReader, read_place
from tallgrass_harness.gold.readers.screen import read_menu, read_screen
from tallgrass_harness.gold.readers.team import read_bag, read_battle, read_party
from tallgrass_harness.gold.world.maps import read_maps
from tallgrass_harness.gold.world.names import name_maps


class Driver(Controls):
    def __init__(self, cartridge: Cartridge) -> None:
        super().__init__(Emulator(cartridge.data), cartridge)
        self._tables = Tables(cartridge)
        maps = read_maps(cartridge)
        self.names = name_maps(maps)
        self._fields = FieldReader(cartridge, self._tables, maps)

    def field(self) -> Field:
        return self._fields.read(self)

    def badges(self) -> int:
        return self.byte("wJohtoBadges").bit_count() + self.byte("wKantoBadges").bit_count()

    def observe(self) -> Observation:
        walking = self.wait is Wait.STEP
        return Observation(
            self.wait,
            read_place(self),
            self.badges(),
            money=int.from_bytes(self.read("wMoney", 3), "big"),
            party=read_party(self, self._tables),
            bag=read_bag(self, self._tables),
            screen=() if walking else read_screen(self),
            field=self.field() if walking else None,
            battle=None if walking else read_battle(self, self._tables),
            menu=read_menu(self) if self.wait in MENUS else None,
        )
