"""Where one build of the game keeps things. Code asks by name and holds no address."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

# rgblink also lists constants, which have no bank.
_LINE = re.compile(r"\s*([0-9a-f]{1,4}):([0-9a-f]{1,4})\s+([^\s;]+)\s*(?:;.*)?", re.IGNORECASE)


class Symbol(NamedTuple):
    """A bank and an address in it."""

    bank: int
    address: int

    def plus(self, offset: int) -> "Symbol":
        return Symbol(self.bank, self.address + offset)

    def __str__(self) -> str:
        return f"{self.bank:02x}:{self.address:04x}"


@dataclass(frozen=True)
class Language:
    """All that differs between two languages' cartridges, other than addresses and words."""

    # Also that of its symbol table, and of the walkthrough's translation.
    name: str
    has_hangul: bool = False
    # In the battle menu.
    has_bag_before_team: bool = False


ENGLISH = Language("english")
KOREAN = Language("korean", has_hangul=True, has_bag_before_team=True)


@dataclass(frozen=True)
class Profile:
    """One build of the game: its language, and its addresses by name."""

    name: str
    symbols: Mapping[str, Symbol]
    language: Language = ENGLISH
    # The user's file, if the symbols are not the built-in ones.
    source: str = ""

    def __getitem__(self, name: str) -> Symbol:
        return self.symbols[name]


def parse_symbols(text: str) -> Iterator[tuple[str, Symbol]]:
    """Each label of a symbol file, with its bank and address.

    >>> dict(parse_symbols("; a comment\\n01:0010 wName\\n05 CONSTANT"))
    {'wName': Symbol(bank=1, address=16)}
    """
    for found in filter(None, map(_LINE.fullmatch, text.splitlines())):
        yield found[3], Symbol(int(found[1], 16), int(found[2], 16))


def read_data(name: str) -> str:
    return (files("tallgrass_harness.games.gold") / "data" / name).read_text(encoding="utf-8")


@cache
def read_numbers(name: str, section: str) -> dict[str, list[int]]:
    """One section of a data file, in which each key has a number or a list of them."""
    values = tomllib.loads(read_data(name))[section]
    return {key: value if isinstance(value, list) else [value] for key, value in values.items()}


@cache
def built_in(language: Language) -> Profile:
    symbols = dict(parse_symbols(read_data(f"{language.name}.sym")))
    return Profile(f"Pokémon Gold ({language.name.title()})", symbols, language)


def english() -> Profile:
    return built_in(ENGLISH)
