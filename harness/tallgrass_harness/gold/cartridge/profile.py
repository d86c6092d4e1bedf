"""Where one build of the game keeps things. Code asks by name and holds no address."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

ENGLISH_SHA1 = "d8b8a3600a465308c9953dfa04f0081c05bdcb94"


class Symbol(NamedTuple):
    bank: int
    address: int

    def plus(self, offset: int) -> "Symbol":
        return Symbol(self.bank, self.address + offset)


@dataclass(frozen=True)
class Profile:
    name: str
    symbols: Mapping[str, Symbol]

    def __getitem__(self, name: str) -> Symbol:
        return self.symbols[name]


def parse_symbols(text: str) -> dict[str, Symbol]:
    """
    >>> parse_symbols("; a comment\\n01:0010 wName")
    {'wName': Symbol(bank=1, address=16)}
    """
    symbols = {}
    for line in text.splitlines():
        if fields := line.partition(";")[0].split():
            bank, address = fields[0].split(":")
            symbols[fields[1]] = Symbol(int(bank, 16), int(address, 16))
    return symbols


def read_data(name: str) -> str:
    return (files("tallgrass_harness.gold") / "data" / name).read_text(encoding="utf-8")


@cache
def english() -> Profile:
    return Profile("Pokémon Gold (English)", parse_symbols(read_data("english.sym")))
