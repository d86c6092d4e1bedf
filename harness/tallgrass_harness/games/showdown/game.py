"""A Showdown battle as a Game."""

import zlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.metadata import version
from threading import Event
from typing import Any

from tallgrass import TallgrassError
from tallgrass_harness.game import STOPPED, Decision, Effect, Game, Option, Outcome
from tallgrass_harness.games.showdown.dex import Dex, to_id
from tallgrass_harness.games.showdown.files import BATTLE_LOG, REPLAY_PAGE
from tallgrass_harness.games.showdown.online.timer import Timer
from tallgrass_harness.games.showdown.protocol.channel import BattleRequest, Channel
from tallgrass_harness.games.showdown.protocol.link import Broken, Link
from tallgrass_harness.games.showdown.readers.observe import Observer
from tallgrass_harness.games.showdown.readers.tracker import Tracker
from tallgrass_harness.games.showdown.replay_page import replay_page
from tallgrass_harness.games.showdown.simulator.install import VERSION
from tallgrass_harness.games.showdown.situation.decide import Decisions
from tallgrass_harness.games.showdown.situation.plays import DEFAULT, Play
from tallgrass_harness.games.showdown.switches import Switches
from tallgrass_harness.games.showdown.unread import UNREAD_DETAILS

# The last goes up when requests are worded otherwise, so that older runs verify by their hashes.
_VERSIONS = {"pokemon-showdown": VERSION, "poke-env": version("poke-env"), "showdown": "2"}
_POLL_SECONDS = 0.2
# For an update that should follow its request.
_UPDATE_SECONDS = 3


class Showdown(Game[Play]):
    """One battle, on the simulator or on a server."""

    def __init__(self, dex: Dex, link: Link, switches: Switches, stop: Event) -> None:
        """Wait for the first decision. `stop` ends a wait for a person's move."""
        self._dex, self._link, self._switches, self._stop = dex, link, switches, stop
        self._channel = Channel()
        self._tracker: Tracker | None = None
        self._observer, self._decisions = Observer(dex), Decisions(dex, switches)
        self._asked: BattleRequest = {}
        self._told = 0
        self._timer = Timer(link.name)
        self._broken: Broken | None = None
        self._error: TallgrassError | None = None
        self._next = self._advance()

    def details(self) -> dict[str, Any]:
        return {
            "versions": _VERSIONS,
            **self._link.details(),
            "switches": asdict(self._switches),
            **UNREAD_DETAILS,
        }

    def next(self) -> Decision[Play] | Outcome:
        if self._error:
            raise self._error
        return self._next

    def act(self, option: Option[Play]) -> Effect:
        play, request = option.action, self._asked
        sent = self._channel.request == request
        if sent:
            self._channel.answered(play.choice)
            self._link.choose(play.choice, request.get("rqid"))
        self._next = self._advance()
        failure = self._channel.refused.get(play.choice) if sent else "the battle had moved on"
        events = self._tracker.narrator.events if self._tracker else []
        told, self._told = events[self._told :], len(events)
        result = {"choice": play.choice, "failure": failure, "events": [str(e) for e in told]}
        return Effect(result, checks={"log_hash": f"{zlib.crc32(self._log().encode()):08x}"})

    def status(self) -> str:
        if not (tracker := self._tracker):
            return "the start"
        mons = (tracker.active(side) for side in (tracker.side, tracker.other_side))
        names = [self._dex.species(mon.species).name for mon in mons if mon]
        return f"turn {tracker.battle.turn}, {' against '.join(names)}" if names else "team preview"

    def summary(self) -> dict[str, Any]:
        tracker = self._tracker or Tracker(self._dex.gen, "p1")
        standing = tracker.sizes.get(tracker.side, 0) - tracker.fainted[tracker.side]
        switched = tracker.switched[tracker.side]
        return {
            "score": tracker.fainted[tracker.other_side] + standing,
            "turns": tracker.battle.turn,
            "switch_turns": len(switched),
            "back_to_back_switches": sum(turn - 1 in switched for turn in switched),
            "faults": [*self._link.faults, *tracker.faults],
        }

    def files(self) -> Mapping[str, bytes]:
        log, title = self._log(), f"{self._dex.format_name}: {self._link.details()['opponent']}"
        return {BATTLE_LOG: log.encode(), REPLAY_PAGE: replay_page(title, log).encode()}

    def close(self) -> None:
        if isinstance(self._next, Outcome) and self._next.name == "stuck":
            self._link.forfeit()
        self._link.close()

    def _log(self) -> str:
        return "\n".join(self._channel.lines) + "\n"

    def _advance(self) -> Decision[Play] | Outcome:
        """Wait until there is something to decide. A fault here costs this battle and no other."""
        try:
            if not self._wait():
                return STOPPED
            request = self._channel.last_request
            tracker = self._follow(request)
            return self._outcome() or self._decision(tracker, request)
        except Broken as error:
            return Outcome("stuck", str(error))
        except TallgrassError as error:
            # Raised by `next`, so that the decision before it is logged.
            self._error = error
            return Outcome("interrupted", str(error))
        except Exception as error:
            return Outcome("stuck", f"the harness failed: {error!r}")

    def _wait(self) -> bool:
        if self._broken:
            raise self._broken
        quiet = 0.0
        while not (self._channel.request or self._channel.ended):
            if self._receive(_POLL_SECONDS):
                continue
            quiet += _POLL_SECONDS
            if self._channel.lacks_update and (quiet > _UPDATE_SECONDS or not self._link.is_live):
                self._channel.go_without_update()
            elif not self._link.is_live:
                raise Broken("the simulator waits for nobody")
            elif self._stop.is_set():
                return False
        return True

    def _receive(self, seconds: float) -> bool:
        if (frame := self._link.receive(seconds)) is None:
            return False
        if frame.startswith("|init|"):
            self._channel, self._tracker = Channel(), None
        before = self._channel.last_request
        self._channel.receive(frame)
        # A request that corrects a refused choice comes with no more time.
        if self._channel.last_request is not before and not self._channel.refused:
            self._timer.restart()
        self._timer.read(frame)
        return True

    def _follow(self, request: BattleRequest) -> Tracker:
        if self._tracker is None:
            self._tracker = Tracker(self._dex.gen, self._side())
        self._tracker.follow(self._channel.lines, None if self._channel.ended else request)
        return self._tracker

    def _side(self) -> str:
        players = (line.split("|") for line in self._channel.lines if line.startswith("|player|"))
        return next(
            side for _, _, side, name, *_ in players if to_id(name) == to_id(self._link.name)
        )

    def _outcome(self) -> Outcome | None:
        channel = self._channel
        if channel.ended:
            # Such as a forfeit, or a loss by inactivity.
            said = [line[10:] for line in channel.lines[-4:] if line.startswith("|-message|")]
            ours = channel.winner and to_id(channel.winner) == to_id(self._link.name)
            name = "won" if ours else "lost" if channel.winner else "tied"
            return Outcome(name, said[-1].removesuffix(".") if said else None)
        if DEFAULT.choice in channel.refused:
            raise Broken(f"every choice was refused: {channel.refused[DEFAULT.choice]}")
        return None

    def _decision(self, tracker: Tracker, request: BattleRequest) -> Decision[Play]:
        self._asked = request
        seen = self._observer.observe(tracker, request)
        decision = self._decisions.make(seen, tracker.narrator, request, self._channel.refused)
        return replace(decision, overdue=self._overdue) if self._link.is_live else decision

    def _overdue(self) -> bool:
        """Whether time is up. It reads on meanwhile: the timer is announced after a request."""
        try:
            while self._receive(0):
                pass
        except Broken as error:
            self._broken = error
            return True
        return self._timer.is_up or self._channel.ended
