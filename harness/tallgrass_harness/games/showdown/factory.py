"""Makes battles, new or to be resumed, and holds what they share: the simulator and a server."""

import re
from contextlib import ExitStack, closing
from threading import Event, Lock

from poke_env.data import GenData

from tallgrass import InputError
from tallgrass.protocol.content import quote
from tallgrass.runs.records import BadRun, Details
from tallgrass_harness.games.showdown.dex import Dex, load_dex
from tallgrass_harness.games.showdown.game import Showdown
from tallgrass_harness.games.showdown.offline.battle import Offline, start_options
from tallgrass_harness.games.showdown.offline.bots import STRATEGIES, Bot
from tallgrass_harness.games.showdown.online.account import Account, check_name, socket_url
from tallgrass_harness.games.showdown.online.connection import Connection
from tallgrass_harness.games.showdown.online.lobby import Lobby
from tallgrass_harness.games.showdown.online.room import Room
from tallgrass_harness.games.showdown.records import ShowdownDetails
from tallgrass_harness.games.showdown.simulator.process import Simulator
from tallgrass_harness.games.showdown.switches import Switches

_NO_DYNAMAX = "@@@Dynamax Clause"


class ShowdownFactory(ExitStack):
    """Makes battles. Closing it closes the simulator and the connections that they share."""

    def __init__(self, stop: Event) -> None:
        super().__init__()
        self._stop = stop
        self.simulator = self.enter_context(closing(Simulator()))
        self._dexes: dict[str, Dex] = {}
        self._lobbies: dict[Account, Lobby] = {}
        self._lock = Lock()

    def dex(self, format_name: str) -> Dex:
        base = format_name.partition("@@@")[0]
        with self._lock:
            if base not in self._dexes:
                self._dexes[base] = load_dex(self.simulator, base)
                # Or each thread would load poke-env's data for itself.
                GenData.from_gen(self._dexes[base].gen)
            return self._dexes[base]

    def rules(self, format_name: str, *, dynamax: bool) -> str:
        """A user's format, as the simulator and a challenge name it."""
        if "@" in format_name:
            raise InputError(f"--format takes no added rules: {quote(format_name)}")
        dex = self.dex(format_name)
        if dynamax and not dex.has_dynamax:
            raise InputError(f"--dynamax does not go with {dex.format_id}, which has no Dynamax")
        return dex.format_id + (_NO_DYNAMAX if dex.has_dynamax and not dynamax else "")

    def lobby(self, account: Account) -> Lobby:
        with self._lock:
            if account not in self._lobbies:
                connection = self.enter_context(closing(Connection(account, self._stop)))
                self._lobbies[account] = Lobby(connection, self._stop)
            return self._lobbies[account]

    def against_bot(self, rules: str, opponent: str, switches: Switches, seed: int) -> Showdown:
        dex = self.dex(rules)
        bot, start = Bot(opponent, dex.gen, seed), start_options(rules, opponent, seed)
        return Showdown(dex, Offline(self.simulator, bot, start), switches, self._stop)

    def against_person(
        self, account: Account, mode: str, opponent: str | None, rules: str, switches: Switches
    ) -> Showdown:
        dex, lobby = self.dex(rules), self.lobby(account)
        if mode == "accept":
            rules = lobby.accept(opponent, dex.format_id)
        elif mode == "ladder":
            # A ladder has its own rules.
            rules = dex.format_id
            lobby.ladder(rules)
        else:
            assert opponent
            lobby.challenge(opponent, rules)
        return Showdown(dex, Room(lobby, rules), switches, self._stop)

    def again(self, details: Details, login_server: str) -> Showdown:
        """The battle of a run.json: from its start, or on a server from where it stands.

        A batch's plan gives a new one.
        """
        own = details.read_as(ShowdownDetails)
        if own.server is None:
            check_bot(own.opponent)
            return self.against_bot(own.format, own.opponent, own.switches, details.seed)
        account = Account(socket_url(own.server), own.user, login_server)
        # These go into commands, which are sent in the user's name.
        if own.mode and not own.room:
            if own.opponent or own.mode == "challenge":
                check_name(own.opponent, f"the opponent in {details.source}")
            base, clause, _ = own.format.partition(_NO_DYNAMAX)
            rules = self.rules(base, dynamax=False).removesuffix(_NO_DYNAMAX) + clause
            return self.against_person(account, own.mode, own.opponent or None, rules, own.switches)
        if not re.fullmatch("battle-[a-z0-9-]+", own.room):
            raise BadRun(f"{details.source} is damaged: {quote(own.room)} is no battle's room")
        lobby = self.lobby(account)
        lobby.rejoin(own.room)
        return Showdown(self.dex(own.format), Room(lobby, own.format), own.switches, self._stop)


def check_bot(name: str) -> None:
    if name not in STRATEGIES:
        raise InputError(f"unknown opponent {quote(name)}; use one of: {', '.join(STRATEGIES)}")
