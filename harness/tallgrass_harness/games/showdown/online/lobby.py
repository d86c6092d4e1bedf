"""Finds battles on a server, one at a time: by challenging, by accepting, or on the ladder."""

import json
import re
from collections import deque
from threading import Event

from tallgrass import TallgrassError
from tallgrass.scorers.retry import Stopped
from tallgrass.system.console import printable, progress
from tallgrass_harness.games.showdown.dex import to_id
from tallgrass_harness.games.showdown.online.connection import RECONNECTED, Connection
from tallgrass_harness.games.showdown.protocol.plain_text import plain_text

# Put among a battle's messages, since what was sent to its old name is lost.
RENAMED = "renamed"

_POLL_SECONDS = 0.2
_REJECTION = re.compile("/nonotify .* rejected the challenge.*")


class Lobby:
    """One account's view of a server: its challenges, and the battle that it is in."""

    def __init__(self, connection: Connection, stop: Event) -> None:
        self.connection, self._stop = connection, stop
        self.reconnections = 0
        # The battle being played, and its messages that have not been read.
        self._room: str | None = None
        self.frames: deque[str] = deque()
        # Battles from before, which are never taken for the new one.
        self._old_rooms: set[str] = set()
        self._seeking = False
        # Challenges to us that stand: the format, by the challenger's id.
        self._challenges: dict[str, str] = {}
        self._complaint: str | None = None

    @property
    def room(self) -> str:
        assert self._room
        return self._room

    def challenge(self, opponent: str, format_name: str) -> None:
        """Challenge a user. Like `ladder` and `accept`, it returns once a battle has begun."""
        progress.print(f"Challenging {opponent}")
        self._seek(f"/challenge {opponent}, {format_name}")

    def ladder(self, format_id: str) -> None:
        progress.print(f"Searching the ladder of {format_id}")
        self._seek(f"/search {format_id}")

    def accept(self, opponent: str | None, format_id: str) -> str:
        """Wait for a challenge. Returns its format, with any rules that the challenger added."""
        user = self.connection.account.user
        progress.print(f"Waiting for {opponent or 'anyone'} to challenge {user} to {format_id}")
        while True:
            if not self._challenges:
                self._wait()
                continue
            challenger = next(iter(self._challenges))
            format_name = self._challenges.pop(challenger)
            wanted = opponent is None or challenger == to_id(opponent)
            if not wanted or to_id(format_name.partition("@@@")[0]) != format_id:
                progress.print(printable(f"Rejecting {challenger}'s challenge to {format_name}"))
                self.connection.send("", f"/reject {challenger}")
                continue
            try:
                self._seek(f"/accept {challenger}")
                return format_name
            except _Refused as refusal:
                progress.print(f"That challenge fell through: {refusal}")

    def rejoin(self, room: str) -> None:
        self._room = room
        self.connection.send("", f"/join {room}")

    def leave(self) -> None:
        if self._room:
            self.connection.send("", f"/leave {self._room}")
            self._old_rooms.add(self._room)
        self._room = None
        self.frames.clear()

    def listen(self, seconds: float) -> bool:
        """Take in one message, if one comes."""
        if (message := self.connection.receive(seconds)) is None:
            return False
        if message == RECONNECTED:
            self.reconnections += 1
            if self._room:
                self.rejoin(self._room)
        elif message.startswith(">"):
            room, _, frame = message[1:].partition("\n")
            if frame.startswith("|init|battle"):
                self._found(room)
            # The list of games, which comes next, gives the new name.
            if room == self._room and not frame.startswith("|noinit|rename|"):
                self.frames.append(frame)
        else:
            for line in message.split("\n"):
                self._read(*line[1:].partition("|")[::2])
        return True

    def _seek(self, command: str) -> None:
        # What the server has said so far tells which battles are old.
        while self.listen(_POLL_SECONDS if not self._old_rooms else 0):
            pass
        self._seeking, self._complaint = True, None
        asked = -1
        try:
            while self._room is None:
                if self._complaint:
                    raise _Refused(f"the server says: {plain_text(self._complaint)}")
                if asked != self.reconnections:
                    asked = self.reconnections
                    self.connection.send("", "/utm null")
                    self.connection.send("", command)
                self._wait()
        finally:
            self._seeking = False

    def _wait(self) -> None:
        if self._stop.is_set():
            raise Stopped
        self.listen(_POLL_SECONDS)

    def _found(self, room: str) -> bool:
        is_ours = self._seeking and self._room is None and room not in self._old_rooms
        if is_ours:
            self._room = room
        elif room != self._room:
            self._old_rooms.add(room)
        return is_ours

    def _read(self, kind: str, rest: str) -> None:
        if kind == "updatesearch":
            for room in json.loads(rest).get("games") or ():
                # A player who hides a battle adds a password to its room's name.
                if (
                    self._room not in (None, room)
                    and room.split("-")[:3] == self.room.split("-")[:3]
                ):
                    self.rejoin(room)
                    self.frames.append(RENAMED)
                # A match made while we were away has to be joined.
                elif room.startswith("battle-") and self._found(room):
                    self.rejoin(room)
        elif kind == "popup":
            self._complaint = rest
        elif kind == "pm":
            sender, _, text = (*rest.split("|", 2), "", "")[:3]
            command, _, argument = text.partition(" ")
            from_us = to_id(sender) == to_id(self.connection.account.user)
            if command == "/challenge" and argument and not from_us:
                self._challenges[to_id(sender)] = argument.partition("|")[0]
            elif command == "/challenge":
                self._challenges.pop(to_id(sender), None)
            elif command == "/error" or (not from_us and _REJECTION.fullmatch(text)):
                self._complaint = argument


class _Refused(TallgrassError):
    """The server, or the other player, will not start the battle."""
