"""What a question is about, told from the code and the texts' addresses, never from their words."""

from enum import Enum, auto
from functools import partial

from tallgrass_harness.gold.cartridge.rom import Cartridge
from tallgrass_harness.gold.machine.emulator import Emulator


class Topic(Enum):
    HOUR = auto()
    WEEKDAY = auto()
    NICKNAME = auto()
    SHOP = auto()
    BUYING = auto()
    # The price of what was just chosen.
    PRICE = auto()
    MAKE_ROOM = auto()
    FORGET = auto()
    STOP_LEARNING = auto()
    FIGHT_ON = auto()
    NEXT_OPPONENT = auto()


ROUTINES = {
    "SetHour": Topic.HOUR,
    "SetDayOfWeek.loop": Topic.WEEKDAY,
    "BuyMenuLoop": Topic.SHOP,
    "SelectQuantityToBuy": Topic.BUYING,
}
TEXTS = {
    "AskGiveNicknameText": Topic.NICKNAME,
    "CaughtAskNicknameText": Topic.NICKNAME,
    "HatchEggs.BreedAskNicknameText": Topic.NICKNAME,
    "MartFinalPriceText": Topic.PRICE,
    "MartSellPriceText": Topic.PRICE,
    "AskForgetMoveText": Topic.MAKE_ROOM,
    "MoveAskForgetText": Topic.FORGET,
    "StopLearningMoveText": Topic.STOP_LEARNING,
}
BATTLE_TEXTS = {
    "BattleText_UseNextMon": Topic.FIGHT_ON,
    "BattleText_EnemyIsAboutToUseWillPlayerChangeMon": Topic.NEXT_OPPONENT,
}


class News(Enum):
    """What the game tells the player in passing."""

    NO_EFFECT = auto()
    LOST = auto()
    WON = auto()
    EXPERIENCE = auto()


_NEWS = {
    "LostBattle": News.LOST,
    "WinTrainerBattle": News.WON,
    "GiveExperiencePoints": News.EXPERIENCE,
}
_PRINTERS = ("PrintText", "StdBattleTextbox")
HOOKED = (*ROUTINES, *_NEWS, *_PRINTERS)


class TopicHooks:
    def __init__(self, emulator: Emulator, cartridge: Cartridge) -> None:
        self._emulator, self._symbols = emulator, cartridge.profile
        symbols = cartridge.profile
        # Of the question that is open.
        self.asked: Topic | None = None
        self._news: set[News] = set()
        self._texts = {tuple(symbols[name]): topic for name, topic in TEXTS.items()}
        self._battle_texts = {symbols[name].address: topic for name, topic in BATTLE_TEXTS.items()}
        for name, topic in ROUTINES.items():
            emulator.hook(symbols[name], partial(setattr, self, "asked", topic))
        for name, news in _NEWS.items():
            emulator.hook(symbols[name], partial(self._news.add, news))
        for name, on_print in zip(_PRINTERS, (self._on_text, self._on_battle_text), strict=True):
            emulator.hook(symbols[name], on_print)

    def take_news(self) -> set[News]:
        news = set(self._news)
        self._news.clear()
        return news

    def _on_text(self) -> None:
        at = self._emulator.byte(self._symbols["hROMBank"]), self._emulator.pointer()
        self.asked = self._texts.get(at, self.asked)

    def _on_battle_text(self) -> None:
        at = self._emulator.pointer()
        self.asked = self._battle_texts.get(at, self.asked)
        is_our_turn = not self._emulator.byte(self._symbols["hBattleTurn"])
        if at == self._symbols["DoesntAffectText"].address and is_our_turn:
            self._news.add(News.NO_EFFECT)
