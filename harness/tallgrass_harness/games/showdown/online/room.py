"""A battle on a server, as a Link."""

import time
from typing import Any

from tallgrass_harness.games.showdown.dex import to_id
from tallgrass_harness.games.showdown.online.lobby import RENAMED, Lobby
from tallgrass_harness.games.showdown.protocol.link import Broken
from tallgrass_harness.games.showdown.protocol.plain_text import plain_text

_CRASHED = "|bigerror|The simulator process crashed"


class Room:
    """The Link to a battle on a server."""

    is_live = True

    def __init__(self, lobby: Lobby, format_name: str) -> None:
        """Take over the battle that the lobby has found or rejoined."""
        self._lobby, self._format = lobby, format_name
        self._reconnections = lobby.reconnections
        self._opponent = ""
        self._timed = False
        self._last_choice: str | None = None
        self.name = lobby.connection.account.user

    @property
    def faults(self) -> list[str]:
        return ["reconnected"] * (self._lobby.reconnections - self._reconnections)

    def details(self) -> dict[str, Any]:
        return {
            "format": self._format,
            "opponent": self._opponent,
            "server": self._lobby.connection.account.server,
            "user": self.name,
            "room": self._lobby.room,
        }

    def receive(self, seconds: float) -> str | None:
        lobby, deadline = self._lobby, time.monotonic() + seconds
        while not lobby.frames:
            if not lobby.listen(max(0, deadline - time.monotonic())):
                return None
        frame = lobby.frames.popleft()
        for line in frame.split("\n"):
            _, kind, _, name, *_ = (*line.split("|"), "", "", "")
            if kind in ("noinit", "deinit", "expire") or line.startswith(_CRASHED):
                # Of `noinit`, a code comes before the reason.
                why = plain_text(line.split("|", 3 if kind == "noinit" else 2)[-1])
                raise Broken(f"the server has closed the battle: {why or kind}")
            if kind == "player" and to_id(name) not in ("", to_id(self.name)):
                self._opponent = name
        if frame == RENAMED and self._last_choice:
            lobby.connection.send(lobby.room, self._last_choice)
        if frame == RENAMED or not self._timed:
            # Or an opponent who has left would keep us waiting for ever.
            self._timed = True
            lobby.connection.send(lobby.room, "/timer on")
        return frame

    def choose(self, choice: str, request_id: int | None) -> None:
        # With its request's id, a choice can never be taken for the answer to a later one.
        self._last_choice = f"/choose {choice}|{request_id or ''}"
        self._lobby.connection.send(self._lobby.room, self._last_choice)

    def forfeit(self) -> None:
        self._lobby.connection.send(self._lobby.room, "/forfeit")

    def close(self) -> None:
        self._lobby.leave()
