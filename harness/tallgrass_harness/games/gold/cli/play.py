"""`tallgrass play gold`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tallgrass import InputError
from tallgrass_harness.cli.options import PlayFlags
from tallgrass_harness.cli.play import early_scorer, play_batch
from tallgrass_harness.games.gold.cli.options import Rom, Sym
from tallgrass_harness.games.gold.files import BATTERY
from tallgrass_harness.games.gold.settings import CHAMPION, LABELS, STUCK_AFTER, GoldSettings
from tallgrass_harness.plugins.registry import Plugins

_option = partial(typer.Option, rich_help_panel="Gold")


def _checked_share(flag: typer.CallbackParam, share: float) -> float:
    if not 0 <= share <= 1:
        raise InputError(f"{flag.opts[0]} takes a share from 0 to 1, such as 0.1; not {share:g}")
    return share


def play(
    flags: PlayFlags,
    rom: Rom,
    sym: Sym = None,
    sav: Annotated[
        Path | None,
        _option(metavar="FILE", help="Go on from your own battery save. It is never changed."),
    ] = None,
    until: Annotated[
        str,
        _option(metavar="GOAL", help="What finishes the game: badges=N, champion, red or ho-oh."),
    ] = CHAMPION,
    walkthrough: Annotated[
        Path | None,
        _option(metavar="DIR", help="Your own advice for the scorer, in place of the built-in."),
    ] = None,
    guidance: Annotated[
        str,
        _option(
            metavar="KIND",
            help="labels or prose. Prose gives the scorer only each step's goal and note, without "
            "the options' labels to match.",
        ),
    ] = LABELS,
    rules: Annotated[
        bool, _option(help="Overrule the scorer when its choice goes round in a loop.")
    ] = True,
    stuck_after: Annotated[
        int,
        _option(min=1, metavar="N", help="Give up after this many decisions without progress."),
    ] = STUCK_AFTER,
    noise: Annotated[
        float,
        _option(
            metavar="SHARE",
            callback=_checked_share,
            help="Replace this share of the answers at random, from 0 to 1.",
        ),
    ] = 0.0,
    fixed_noise: Annotated[
        float,
        _option(
            metavar="SHARE",
            callback=_checked_share,
            help="In this share of situations, from 0 to 1, always take the same wrong option.",
        ),
    ] = 0.0,
) -> None:
    """Play Pokémon Gold, from a new game or from your own save.

    Example: tallgrass play gold --rom gold.gbc --scorer reference --until badges=1 --watch
    """
    plugin = Plugins(rom=rom, sym=sym).installed["gold"]
    plugin.require("tallgrass play gold")
    with early_scorer(flags) as embedded:
        from tallgrass_harness.games.gold.factory import GoldFactory
        from tallgrass_harness.games.gold.game import setup_details

        folder = walkthrough and walkthrough.expanduser().absolute()
        settings = GoldSettings(
            until, rules, stuck_after, str(folder) if folder else None, guidance
        )
        factory = GoldFactory(rom, sym)
        # A wrong cartridge, walkthrough or save shows before a model is loaded.
        factory.walkthrough(settings.walkthrough)
        battery = factory.battery(sav, settings) if sav else None
        details = setup_details(factory.load(), settings, battery)
        files = {BATTERY: battery.data} if battery else {}
        makers = [partial(factory.new, settings, battery=battery)]
        play_batch(
            plugin,
            flags,
            makers,
            [details],
            files=files,
            noise=noise,
            fixed_noise=fixed_noise,
            embedded=embedded,
        )
