"""PyBoy, made repeatable. It knows nothing of Gold, and offers no way to write to memory."""

import hashlib
import io
import warnings
from collections.abc import Callable

from tallgrass_harness.games.gold.cartridge.profile import Symbol
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.work_ram import with_work_ram

_WORK_RAM, _BANKED_RAM, _RAM_END = 0xC000, 0xD000, 0xE000
_BANK_BYTES = 0x1000
# PyBoy logs to standard output, and its INFO outranks every level that has a name.
_SILENT = 100


class Emulator:
    """One Game Boy, with a count of its frames and a record of its buttons."""

    def __init__(self, rom: bytes, battery_ram: bytes | None = None) -> None:
        # Imported only here: it takes 35 MB, which the process that follows a batch can spare.
        with warnings.catch_warnings():
            # It announces which SDL it found, though no window is ever opened.
            warnings.simplefilter("ignore")
            from pyboy import PyBoy
        # Given a path, PyBoy would read and write save files beside it.
        self._pyboy, self._ram = with_work_ram(
            lambda: PyBoy(
                io.BytesIO(rom),
                ram_file=io.BytesIO(battery_ram) if battery_ram else None,
                window="null",
                sound_emulated=False,
                log_level=_SILENT,
            )
        )
        self._pyboy.set_emulation_speed(0)
        # A running clock follows the host's time here and there, so no two games would be equal.
        self._pyboy.rtc_lock_experimental(True)
        self._memory = self._pyboy.memory
        self._held: Button | None = None
        self._changes: list[tuple[int, str | None]] = []
        self.frame = 0

    def tick(self) -> None:
        self._pyboy.tick(1, False, False)
        self.frame += 1

    def run_to(self, frame: int, *, draws: bool = False) -> None:
        """Run up to this frame. Only the last frame is drawn, if any."""
        if frame > self.frame:
            self._pyboy.tick(frame - self.frame, draws, False)
            self.frame = frame

    def screen(self) -> bytes:
        """The last frame that was drawn, as rows of red, green, blue and alpha."""
        pixels = bytearray(self._pyboy.screen.ndarray.tobytes())
        pixels[3::4] = b"\xff" * (len(pixels) // 4)
        return bytes(pixels)

    def hold(self, button: Button | None) -> None:
        """From the next frame on, hold this button and no other."""
        if button is self._held:
            return
        if self._held:
            self._pyboy.button_release(self._held.name)
        if button:
            self._pyboy.button_press(button.name)
        self._held = button
        self._changes.append((self.frame, button.name if button else None))

    def take_changes(self) -> list[tuple[int, str | None]]:
        """Each change of button since the last call: the frames run before it, and the button."""
        changes, self._changes = self._changes, []
        return changes

    def byte(self, at: Symbol) -> int:
        if _WORK_RAM <= at.address < _RAM_END:
            return self._ram[_offset(at)]
        value: int = self._memory[at.address]
        return value

    def read(self, at: Symbol, length: int) -> bytes:
        """Read RAM. Banked RAM is read from the symbol's bank, whichever the game has mapped."""
        if _WORK_RAM <= at.address < _RAM_END:
            return self.view(at, length).tobytes()
        return bytes(self._memory[at.address + index] for index in range(length))

    def view(self, at: Symbol, length: int) -> memoryview:
        """Some work RAM, which changes as the game runs."""
        start = _offset(at)
        return self._ram[start : start + length]

    def stack(self, words: int) -> list[int]:
        """The top of the stack. It means something only inside a hook."""
        top = self._pyboy.register_file.SP
        data = self._memory[top : top + 2 * words]
        return [low | high << 8 for low, high in zip(data[::2], data[1::2], strict=True)]

    def pointer(self) -> int:
        """The HL register. It means something only inside a hook."""
        value: int = self._pyboy.register_file.HL
        return value

    def in_bank(self, at: Symbol, length: int) -> bytes:
        """Read from the cartridge's RAM or from video memory."""
        return bytes(self._memory[at.bank, at.address : at.address + length])

    def hook(self, at: Symbol, callback: Callable[[], None]) -> None:
        self._pyboy.hook_register(at.bank, at.address, lambda _: callback(), None)

    def unhook(self, at: Symbol) -> None:
        """A hook cannot remove itself."""
        self._pyboy.hook_deregister(at.bank, at.address)

    def ram_hash(self) -> str:
        """A hash of all work RAM. Save states cannot be compared: those of equal games differ."""
        return hashlib.sha256(self._ram).hexdigest()[:16]

    def save(self) -> bytes:
        state = io.BytesIO()
        self._pyboy.save_state(state)
        return state.getvalue()

    def load(self, state: bytes, frame: int) -> None:
        """Load a state that was saved with no button held. PyBoy raises anything for a bad one."""
        self._pyboy.load_state(io.BytesIO(state))
        self.frame = frame

    def close(self) -> None:
        self._pyboy.stop(save=False)


def _offset(at: Symbol) -> int:
    """Where an address lies among all the banks of work RAM."""
    if at.address < _BANKED_RAM:
        return at.address - _WORK_RAM
    return at.address - _BANKED_RAM + at.bank * _BANK_BYTES
