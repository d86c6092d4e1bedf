"""A stand-in for PyBoy, which runs a Python generator in place of the cartridge's code."""

import json
from types import SimpleNamespace

from tests.support.made_up_gold.cartridge import cartridge
from tests.support.made_up_gold.ram import Ram
from tests.support.made_up_gold.rom import MENU_LOOP, word

_STACK = 0xFFF0 - 0x100


class _Memory:
    def __init__(self, console):
        self._console = console

    def __getitem__(self, key):
        return self._console.ram.data[key[1] if isinstance(key, tuple) else key]


class Console:
    """`make_game(console).run()` yields once for each frame.

    A save state is the list of buttons so far, which loading presses again.
    """

    def __init__(self, make_game):
        self._make_game, self._hooks, self._symbols = make_game, {}, cartridge().profile
        self.memory, self.register_file = _Memory(self), SimpleNamespace(SP=_STACK, HL=0)
        self.ram = Ram()
        self.work_ram = memoryview(self.ram.data)[0xC000:0xE000]
        self._power_on()

    def _power_on(self):
        # The button that is down, and that button again if this is its first frame.
        self.held = self.pressed = None
        self.ram.data[:] = bytes(len(self.ram.data))
        self._next, self._frames = None, []
        self.game = self._make_game(self)
        self._program = self.game.run()

    def take_press(self):
        """The button that went down in this frame. Only one loop gets it."""
        pressed, self.pressed = self.pressed, None
        return pressed

    def execute(self, routine, text=None):
        """Run a routine's hook. A routine that prints gets its text's address."""
        if text:
            self.register_file.HL = self._symbols[text].address
        if hook := self._hooks.get(self._symbols[routine]):
            hook(None)

    def execute_menu(self, caller):
        """The menus' loop, with the caller's return address on the stack."""
        self.ram.data[_STACK : _STACK + 2] = word(
            self._symbols[caller].address + 3 if caller else 0
        )
        self.execute(MENU_LOOP)

    # The rest is the part of PyBoy that the harness uses.

    def tick(self, count, render, sound):
        for _ in range(count):
            self.held, self.pressed = self._next, self._next if self._next != self.held else None
            self.ram["hJoyDown"] = int(self.held is not None)
            self._frames.append(self.held)
            next(self._program)

    def button_press(self, name):
        self._next = name

    def button_release(self, name):
        self._next = None

    def hook_register(self, bank, address, callback, context):
        self._hooks[bank, address] = callback

    def hook_deregister(self, bank, address):
        del self._hooks[bank, address]

    def save_state(self, file):
        file.write(json.dumps(self._frames).encode())

    def load_state(self, file):
        frames, hooks, self._hooks = json.load(file), self._hooks, {}
        self._power_on()
        for self._next in frames:
            self.tick(1, False, False)
        self._hooks = hooks

    def set_emulation_speed(self, speed):
        pass

    def rtc_lock_experimental(self, is_locked):
        pass

    def stop(self, save):
        pass
