"""The emulator and the wait hooks, on a tiny cartridge of our own."""

import hashlib
from contextlib import closing

import pytest

from tallgrass_harness.games.gold.cartridge.profile import Profile, Symbol, english
from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.machine import controls as controls_module
from tallgrass_harness.games.gold.machine.buttons import Button
from tallgrass_harness.games.gold.machine.controls import Controls, Stuck
from tallgrass_harness.games.gold.machine.emulator import Emulator
from tallgrass_harness.games.gold.machine.prompts import HOOKED
from tallgrass_harness.games.gold.machine.waits import CALLS, LOOPS, Wait

PRESSES = Symbol(0, 0xC000)


def assemble(changed=()):
    """A game that is busy for a second, shows a page of text, asks a question, and then hangs.

    Like Gold's shop lists, it reads the buttons only every eighth frame.
    """
    down = english()["hJoyDown"].address & 0xFF
    routines = {
        # halt until the next frame, b times
        "delay": "76 00 05 20 fb c9",
        # select the action buttons, read them, and keep them where Gold does
        "poll": f"06 08 cd <delay> 3e 10 e0 00 f0 00 2f e6 0f e0 {down:02x} c9",
        # return with the zero flag clear on a new press, having counted it
        "pressed": f"f0 {down:02x} 4f cd <poll> a7 c8 a9 c8 21 00 c0 34 c9",
        "JoyWaitAorB.loop": "cd <pressed> 28 fb c9",
        "_ScrollingMenuJoypad.loopRTC": "cd <pressed> 28 fb c9",
        "VerticalMenu": "cd <_ScrollingMenuJoypad.loopRTC> c9",
        "InterpretTwoOptionMenu": "cd <VerticalMenu> c9",
        "main": f"31 ff df af ea 00 c0 e0 {down:02x} 3e 01 e0 ff fb 06 3c cd <delay> "
        "cd <JoyWaitAorB.loop> cd <InterpretTwoOptionMenu> cd <VerticalMenu> 76 00 18 fc",
    }
    routines |= dict(changed)
    for caller, callee in CALLS:
        routines.setdefault(callee, "c9")
        routines.setdefault(caller, f"cd <{callee}> c9")
    routines |= {name: "c9" for name in (*LOOPS, *HOOKED) if name not in routines}
    symbols = {name: Symbol(0, 0x200 + 0x80 * i) for i, name in enumerate(routines)}
    rom = bytearray(0x8000)
    for name, code in routines.items():
        for label, symbol in symbols.items():
            code = code.replace(f"<{label}>", symbol.address.to_bytes(2, "little").hex())
        rom[symbols[name].address : symbols[name].address + 0x80] = bytes.fromhex(code).ljust(0x80)
    rom[0x40] = 0xD9  # return from the frame interrupt
    rom[0x100:0x103] = b"\xc3" + symbols["main"].address.to_bytes(2, "little")
    rom[0x143], rom[0x147], rom[0x149] = 0x80, 0x10, 0x03  # colour; a clock and saves, as in Gold
    rom[0x14D] = (-sum(rom[0x134:0x14D]) - 25) & 0xFF
    return Cartridge(bytes(rom), Profile("tiny", {**english().symbols, **symbols}))


@pytest.fixture
def controls():
    cartridge = assemble()
    emulator = Emulator(cartridge.data)
    yield Controls(emulator, cartridge)
    emulator.close()


def test_the_game_runs_until_it_waits_and_each_press_counts_once(controls):
    assert controls.settle() is Wait.TEXT
    assert controls.emulator.frame > 60
    assert controls.idle(100) is Wait.TEXT
    assert controls.press(Button.A) is Wait.YES_NO
    assert controls.press(Button.A) is Wait.MENU
    assert controls.emulator.byte(PRESSES) == 2


def test_a_game_that_stops_asking_is_stuck_and_not_a_hang(controls, monkeypatch):
    monkeypatch.setattr(controls_module, "TIMEOUT_FRAMES", 500)
    controls.settle()
    controls.press(Button.A)
    controls.press(Button.A)
    with pytest.raises(Stuck, match="no input in 500 frames"):
        controls.press(Button.A)


def test_the_logged_buttons_rebuild_the_same_ram(controls):
    controls.settle()
    before = controls.emulator.ram_hash()
    controls.press(Button.B)
    changes = dict(controls.emulator.take_changes())
    assert list(changes.values()) == ["B", None]
    again = Emulator(assemble().data)
    while again.frame < controls.emulator.frame:
        if again.frame in changes:
            again.hold(Button.B if changes[again.frame] else None)
        again.tick()
    assert again.ram_hash() == controls.emulator.ram_hash() != before


def test_the_emulator_prints_and_writes_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    emulator = Emulator(assemble().data)
    emulator.tick()
    emulator.close()
    assert (capfd.readouterr().out, list(tmp_path.iterdir())) == ("", [])


def test_every_hook_has_an_address_in_the_english_cartridge():
    assert {*LOOPS, *HOOKED, *(name for call in CALLS for name in call)} <= set(english().symbols)


@pytest.mark.parametrize("at", [PRESSES, Symbol(1, 0xDFF0), Symbol(2, 0xDFF0)], ids=str)
def test_a_view_follows_the_ram_of_its_own_bank(controls, at):
    view, memory = controls.emulator.view(at, 16), controls.emulator._pyboy.memory
    for value in (1, 2):
        memory[at.bank, at.address + 15] = value
        controls.settle()
        assert list(view) == [memory[at.bank, at.address + index] for index in range(16)]
        assert controls.emulator.byte(at.plus(15)) == view[15]
        controls.press(Button.A)
    assert view.readonly


def test_the_hash_is_of_every_bank_as_pyboy_itself_reads_them(controls):
    memory = controls.emulator._pyboy.memory
    for bank in range(8):
        memory[bank, 0xD123] = bank + 1
    banks = bytes(memory[bank, at] for bank in range(8) for at in range(0xD000, 0xE000))
    assert controls.emulator.ram_hash() == hashlib.sha256(banks).hexdigest()[:16]


def test_any_other_screen_is_seen_after_a_menu_whose_loop_ran_many_times_in_a_frame():
    loop, wait = "_ScrollingMenuJoypad.loopRTC", "06 02 cd <delay>"
    thrice = f"cd <{loop}> " * 3
    main = f"31 ff df 3e 01 e0 ff fb {wait} {thrice} {wait} cd <JoyTextDelay> 76 00 18 fc"
    cartridge = assemble({loop: "cd <JoyTextDelay> c9", "main": main})
    with closing(Emulator(cartridge.data)) as emulator:
        controls = Controls(emulator, cartridge)
        seen = [wait for _ in range(400) if (wait := controls.frame())]
    assert seen == [Wait.MENU, Wait.OTHER]
