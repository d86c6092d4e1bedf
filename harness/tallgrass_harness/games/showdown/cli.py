"""`tallgrass play showdown` and `tallgrass ablate`."""

import os
from dataclasses import asdict, replace
from enum import StrEnum
from functools import partial
from threading import Event
from typing import Annotated, Any

import typer

from tallgrass import InputError
from tallgrass_harness.cli.options import PlayFlags
from tallgrass_harness.cli.play import early_scorer, play_batch
from tallgrass_harness.games.showdown.online import LOGIN_SERVER, PASSWORD
from tallgrass_harness.games.showdown.switches import VOTES, Switches, ablation
from tallgrass_harness.plugins.registry import Plugins, installed_plugins
from tallgrass_harness.plugins.use import Use
from tallgrass_harness.runner.jobs import Maker

FORMAT = "gen8randombattle"
_BOT = "heuristic"
_BOTS = "heuristic (the default), max-power, random, staller or baiter"
# No battle has more options than this, and so no more orders are asked for.
_MOST_VOTES = 24

_battle = partial(typer.Option, rich_help_panel="Showdown")
_switch = partial(typer.Option, rich_help_panel="Switches: what a request tells the scorer")
_online = partial(typer.Option, rich_help_panel="Showdown against people")


class Mode(StrEnum):
    """How a battle against a person is found."""

    CHALLENGE = "challenge"
    ACCEPT = "accept"
    LADDER = "ladder"


Format = Annotated[
    str, _battle("--format", metavar="ID", help="The rules: a single battle with random teams.")
]
Dynamax = Annotated[bool, _battle("--dynamax", help="Allow Dynamax, in generation 8.")]
LoginServer = Annotated[str, _online(metavar="URL", help=f"What checks your ${PASSWORD}.")]


def login_uses(server: str | None) -> list[Use]:
    """A server, if it would get the user's password."""
    is_secret = server is not None and os.environ.get(PASSWORD)
    return [Use("server", str(server), "would get your Showdown login")] if is_secret else []


def play(
    flags: PlayFlags,
    opponent: Annotated[
        str | None, _battle(metavar="NAME", help=f"A bot: {_BOTS}. With --server, a user.")
    ] = None,
    format_name: Format = FORMAT,
    dynamax: Dynamax = False,
    feedback: Annotated[bool, _switch(help="Recall the last turns.")] = True,
    knowledge: Annotated[bool, _switch(help="Explain types, moves, abilities and items.")] = True,
    votes: Annotated[
        int,
        _switch(
            min=1,
            max=_MOST_VOTES,
            metavar="N",
            help="Ask with the options in this many orders, and vote. 1 is off.",
        ),
    ] = VOTES,
    facts: Annotated[bool, _switch(help="Give damage, speed, healing and a kept plan.")] = True,
    server: Annotated[str | None, _online(metavar="URL", help="A Showdown server.")] = None,
    user: Annotated[str | None, _online(metavar="NAME", help="Your name there.")] = None,
    mode: Annotated[Mode | None, _online(help="How to find each battle.")] = None,
    login_server: LoginServer = LOGIN_SERVER,
) -> None:
    """Play Pokémon Showdown battles, against a bot or against people.

    Example: tallgrass play showdown --games 10 --opponent max-power
    """
    plugin = Plugins(login_server=login_server).installed["showdown"]
    plugin.require("tallgrass play showdown")
    _check_server_flags(server, user, mode, opponent, flags.jobs or 1)
    with early_scorer(flags) as embedded:
        from tallgrass_harness.games.showdown.factory import ShowdownFactory, check_bot
        from tallgrass_harness.games.showdown.online.account import Account, check_name, socket_url

        account = Account(socket_url(server), user, login_server) if server and user else None
        if account is None:
            check_bot(opponent or _BOT)
        elif opponent is not None:
            check_name(opponent, "--opponent")
        switches = Switches(feedback, knowledge, votes, facts)
        with ShowdownFactory(stop := Event()) as factory:
            rules = factory.rules(format_name, dynamax=dynamax)
            if account and mode:
                # A wrong password shows before a model is loaded.
                factory.lobby(account)
                meet = partial(factory.against_person, account, mode, opponent, rules, switches)
                makers: list[Maker] = [lambda seed: meet()]
                details = _details(rules, opponent or "", switches)
                details |= {"server": account.server, "user": account.user, "mode": mode.value}
            else:
                makers = [partial(factory.against_bot, rules, opponent or _BOT, switches)]
                details = _details(rules, opponent or _BOT, switches)
            uses = login_uses(account.server if account else None)
            play_batch(
                plugin,
                _one_model(flags),
                makers,
                [details],
                secret_uses=uses,
                stop=stop,
                embedded=embedded,
            )


def ablate(
    flags: PlayFlags,
    opponents: Annotated[
        list[str] | None, _battle("--opponent", metavar="NAME", help=f"{_BOTS}. Repeatable.")
    ] = None,
    format_name: Format = FORMAT,
    dynamax: Dynamax = False,
    votes: Annotated[
        int, _battle(min=2, max=_MOST_VOTES, metavar="N", help="How many, where the vote is on.")
    ] = VOTES,
    games: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="N", help="Battles for each setting.")
    ] = 100,
) -> None:
    """Find out which parts of a Showdown request help: play the same seeds with and without each.

    Example: tallgrass ablate --scorer reference --games 20
    """
    plugin = installed_plugins()["showdown"]
    plugin.require("tallgrass ablate")
    from tallgrass_harness.games.showdown.factory import ShowdownFactory, check_bot

    bots, settings = dict.fromkeys(opponents or [_BOT]), ablation(votes)
    for bot in bots:
        check_bot(bot)
    with ShowdownFactory(stop := Event()) as factory:
        rules = factory.rules(format_name, dynamax=dynamax)
        makers = [partial(factory.against_bot, rules, bot, on) for bot in bots for on in settings]
        details = [_details(rules, bot, on) for bot in bots for on in settings]
        play_batch(plugin, _one_model(flags), makers, details, stop=stop)


def _one_model(flags: PlayFlags) -> PlayFlags:
    """Every decision is a battle turn, so --battle-model is the model."""
    return replace(flags, model=flags.battle_model or flags.model, battle_model="")


def _details(rules: str, opponent: str, switches: Switches) -> dict[str, Any]:
    return {"format": rules, "opponent": opponent, "switches": asdict(switches)}


def _check_server_flags(
    server: str | None, user: str | None, mode: Mode | None, opponent: str | None, jobs: int
) -> None:
    if server is None:
        if user is not None or mode:
            raise InputError("--user and --mode go with --server URL")
    elif not (server and user and mode):
        raise InputError("--server URL needs --user NAME and --mode challenge, accept or ladder")
    elif mode is Mode.CHALLENGE and not opponent:
        raise InputError("--mode challenge needs --opponent NAME")
    elif mode is Mode.LADDER and opponent:
        raise InputError("the ladder picks the opponent; leave --opponent out")
    elif jobs > 1:
        raise InputError("on a server, battles are played one at a time; leave --jobs out")
