"""What `tallgrass doctor` checks for the games."""

from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from threading import Event

from tallgrass import TallgrassError
from tallgrass._cli.doctor import Finding
from tallgrass._install import has_extra, install_command
from tallgrass_harness.game import Outcome


def check(rom: Path | None) -> Iterator[Finding]:
    yield _showdown()
    if not has_extra("gold"):
        fix = f"not installed; to play Gold: {install_command('gold')}"
        yield Finding("FAIL" if rom else "note", "PyBoy", fix)
        return
    yield Finding("ok", "PyBoy", version("pyboy"))
    yield _cartridge(rom) if rom else Finding("note", "cartridge", "not checked; add --rom FILE")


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


def _cartridge(rom: Path) -> Finding:
    from tallgrass_harness.gold.cartridge.load import load_cartridge
    from tallgrass_harness.gold.game import Gold

    try:
        cartridge = load_cartridge(rom)
    except TallgrassError as error:
        return Finding("FAIL", "cartridge", str(error))
    with closing(Gold(cartridge, seed=0)) as game:
        if isinstance(first := game.next(), Outcome):
            return Finding("FAIL", "cartridge", f"it does not start: {first.reason}")
        text = f"{cartridge.profile.name} plays through its intro to {game.status()}"
    return Finding("ok", "cartridge", text)
