"""What the game is waiting for, told from the code that it runs and never from its words."""

from enum import Enum, auto
from functools import partial

from tallgrass_harness.games.gold.cartridge.rom import Cartridge
from tallgrass_harness.games.gold.machine.emulator import Emulator


class Wait(Enum):
    """The kind of input that the game waits for."""

    STEP = auto()
    TEXT = auto()
    NAME = auto()
    EVOLUTION = auto()
    AMOUNT = auto()
    CREDITS = auto()
    # Menus with a cursor.
    MENU = auto()
    YES_NO = auto()
    LIST = auto()
    PARTY = auto()
    BATTLE = auto()
    MOVES = auto()
    START_MENU = auto()
    # Any other screen that reads the buttons.
    OTHER = auto()


MENUS = (Wait.MENU, Wait.YES_NO, Wait.LIST, Wait.PARTY, Wait.BATTLE, Wait.MOVES, Wait.START_MENU)

# Nearly every screen reads the buttons through this.
_GENERAL_INPUT = "JoyTextDelay"
# The loops in which the game reads the buttons.
LOOPS = {
    "OWPlayerInput": Wait.STEP,
    "PromptButton.input_wait_loop": Wait.TEXT,
    "JoyWaitAorB.loop": Wait.TEXT,
    "WaitPressAorB_BlinkCursor.loop": Wait.TEXT,
    "SimpleWaitPressAorB.loop": Wait.TEXT,
    "NamingScreenJoypadLoop": Wait.NAME,
    "EvolutionAnimation.WaitFrames_CheckPressedB": Wait.EVOLUTION,
    "BuySellToss_InterpretJoypad": Wait.AMOUNT,
    "Credits_HandleAButton": Wait.CREDITS,
    "_ScrollingMenuJoypad.loopRTC": Wait.MENU,
    _GENERAL_INPUT: Wait.OTHER,
    "TitleScreenMain": Wait.OTHER,
    "ConfirmContinue.loop": Wait.OTHER,
    "ReadAnyMail.loop": Wait.OTHER,
    "StatsScreen_LoadPage.joypad_loop": Wait.OTHER,
    "EggStats_JoypadLoop": Wait.OTHER,
}
# All menus share one loop. Which menu it is shows on the stack: who called it, and through what.
CALLS = {
    ("InterpretTwoOptionMenu", "VerticalMenu"): Wait.YES_NO,
    ("ScrollingMenuJoyAction", "ScrollingMenuJoypad"): Wait.LIST,
    ("TMHM_JoypadLoop", "StaticMenuJoypad"): Wait.LIST,
    ("PartyMenuSelect", "StaticMenuJoypad"): Wait.PARTY,
    ("CommonBattleMenu", "_2DMenu"): Wait.BATTLE,
    ("MoveSelectionScreen.interpret_joypad", "ScrollingMenuJoypad"): Wait.MOVES,
    ("StartMenu.loop", "GetScrollingMenuJoypad"): Wait.START_MENU,
}
_UNDECIDED = (None, Wait.OTHER)
_CALL, _CALL_WITHIN_BYTES, _CALL_WITHIN_WORDS = b"\xcd", 64, 12


class WaitHooks:
    """Notes which input loop ran in each frame."""

    def __init__(self, emulator: Emulator, cartridge: Cartridge) -> None:
        self._emulator = emulator
        self._seen: Wait | None = None
        self._general, self._is_general_hooked = cartridge.profile[_GENERAL_INPUT], True
        self._returns = {_return_address(cartridge, *call): wait for call, wait in CALLS.items()}
        for name, wait in LOOPS.items():
            emulator.hook(cartridge.profile[name], partial(self._note, wait))

    def take(self) -> Wait | None:
        if not self._is_general_hooked:
            self._emulator.hook(self._general, partial(self._note, Wait.OTHER))
            self._is_general_hooked = True
        seen, self._seen = self._seen, None
        return seen

    def _note(self, wait: Wait) -> None:
        if self._seen not in _UNDECIDED:
            # A menu's loop runs some forty times a frame, and each hook takes microseconds.
            if self._is_general_hooked and wait is not Wait.OTHER:
                self._emulator.unhook(self._general)
                self._is_general_hooked = False
            return
        if wait is Wait.MENU:
            stack = self._emulator.stack(_CALL_WITHIN_WORDS)
            wait = next((self._returns[word] for word in stack if word in self._returns), wait)
        self._seen = wait


def _return_address(cartridge: Cartridge, caller: str, callee: str) -> int:
    start = cartridge.profile[caller]
    call = _CALL + cartridge.profile[callee].address.to_bytes(2, "little")
    return start.address + cartridge.read(start, _CALL_WITHIN_BYTES).index(call) + len(call)
