"""Sets up a situation by writing to a running game's memory, as the harness itself never does."""

from tallgrass_harness.games.gold.observation import Pocket
from tallgrass_walkthrough.load import load
from tests.support.gold import cartridge

MEMBER, ITEM, MOVES, POINTS, HP = 48, 1, 2, 23, 34
FLOWER_MAIL = 0x9E


class Tamperer:
    def __init__(self, player):
        self._game, self._driver = player.game, player.game._driver

    def write(self, name, data, offset=0):
        at = cartridge().profile[name].plus(offset)
        for index, value in enumerate(data):
            self._driver.emulator._pyboy.memory[at.bank, at.address + index] = value
        self._game._look(self._driver.observe())

    def exhaust(self):
        """Everyone has 1 HP and no PP."""
        for slot in range(len(self._driver.observe().party)):
            self.write("wPartyMons", [0, 1], slot * MEMBER + HP)
            self.write("wPartyMons", [0] * 4, slot * MEMBER + POINTS)

    def replace(self, name, by):
        names = [pokemon.name for pokemon in self._driver.observe().party]
        old, new = (next(n for n, x in enumerate(names) if x.startswith(w)) for w in (name, by))
        for table, size in (("wPartySpecies", 1), ("wPartyMons", MEMBER)):
            self.write(table, self._driver.read(table, size, new * size), old * size)

    def forget_move(self, name):
        """It becomes the game's first move."""
        for slot, pokemon in enumerate(self._driver.observe().party):
            for index, move in enumerate(pokemon.moves):
                if move.data.name == name:
                    self.write("wPartyMons", [1], slot * MEMBER + MOVES + index)

    def give_mail(self, slot):
        self.write("wPartyMons", [FLOWER_MAIL], slot * MEMBER + ITEM)

    def rob(self):
        self.write("wMoney", [0] * 3)
        self.write("wNumItems", [0, 0xFF])

    def take_away(self, key_item):
        items = self._driver.observe().bag[Pocket.KEY_ITEMS]
        kept = [item.data.number for item in items if item.data.name != key_item]
        self.write("wNumKeyItems", [len(kept), *kept, 0xFF])

    def set_event(self, name):
        offset, bit = divmod(load().events[name], 8)
        [byte] = self._driver.read("wEventFlags", 1, offset)
        self.write("wEventFlags", [byte | 1 << bit], offset)
