"""What `tallgrass doctor` checks for the games."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Literal

from tallgrass import TallgrassError
from tallgrass._cli.doctor import Finding
from tallgrass._install import has_extra, install_command


def check(rom: Path | None, sym: Path | None) -> Iterator[Finding]:
    yield _showdown()
    if not has_extra("gold"):
        fix = f"not installed; to play Gold: {install_command('gold')}"
        yield Finding("FAIL" if rom else "note", "PyBoy", fix)
        return
    yield Finding("ok", "PyBoy", version("pyboy"))
    if rom:
        yield from _cartridge(rom, sym)
    else:
        yield Finding("note", "cartridge", "not checked; add --rom FILE")


def _showdown() -> Finding:
    if not has_extra("showdown"):
        fix = f"not installed; to play it: {install_command('showdown')}"
        return Finding("note", "Showdown", fix)
    from tallgrass_harness.showdown.arena import Arena
    from tallgrass_harness.showdown.simulator.install import VERSION, is_installed

    if not is_installed():
        return Finding("note", "Showdown", "the simulator will be fetched on first use")
    try:
        with Arena(Event()) as arena:
            arena.dex("gen8randombattle")
    except TallgrassError as error:
        return Finding("FAIL", "Showdown", str(error))
    return Finding("ok", "Showdown", f"{VERSION} runs, with poke-env {version('poke-env')}")


def _cartridge(rom: Path, sym: Path | None) -> Iterator[Finding]:
    from tallgrass_harness.gold.cartridge.profile import english
    from tallgrass_harness.gold.edition import open_walkthrough
    from tallgrass_harness.gold.trial import try_out
    from tallgrass_harness.gold.world.atlas import atlas_of
    from tallgrass_harness.gold_maker import GoldMaker

    try:
        cartridge = GoldMaker(rom, sym).load()
        trial, profile = try_out(cartridge), cartridge.profile
        yield Finding("ok", "cartridge", f"{profile.name} plays through its intro to {trial.place}")
        agreed = f"{trial.confirmed:,} of the intro's {trial.letters:,} letters"
        level: Literal["ok", "note"] = "ok" if 0 < trial.confirmed == trial.letters else "note"
        yield Finding(level, "font", f"{agreed} read the same by their pixels")
        if profile is not english():
            # Only a reader of the language can tell whether these are right.
            tables = atlas_of(cartridge).tables
            firsts = [tables.species(1), tables.moves[1].name, tables.items[1].name]
            yield Finding("note", "text", f"the intro reads: {trial.text}")
            yield Finding("note", "names", f"the first Pokémon, move and item: {', '.join(firsts)}")
        open_walkthrough(None, atlas_of(cartridge))
    except TallgrassError as error:
        yield Finding("FAIL", "cartridge", str(error))
