"""One side's messages from a battle: its log, and the request that waits for an answer."""

from typing import Any

import msgspec

from tallgrass_harness.games.showdown.protocol.plain_text import plain_text

BattleRequest = dict[str, Any]

# Lines that only an update holds, and of which each update holds one or more.
_EVENTS = {"turn", "move", "switch", "drag", "cant", "faint", "upkeep", "teampreview"}
# What belongs to the room, not the battle. It reaches neither the scorer nor the replay.
_ROOM = {
    *("c", "c:", "chat", "j", "J", "join", "l", "L", "leave", "n", "N", "name", "b", "B", "users"),
    *("html", "uhtml", "uhtmlchange", "raw", "hidelines", "unlink", "notify", "tempnotify"),
    *("tempnotifyoff", "title", "t:", ":", "askreg", "badge", "deinit", "expire"),
    *("inactive", "inactiveoff", "controlshtml", "fieldhtml", "allowleave"),
}
# Errors about a choice that no request waited for. They say nothing about the next one.
_LATE = ("too late", "nothing to choose", "Can't do anything", "Can't undo")


class Channel:
    """One side's log and open request. A request counts once the events before it are logged.

    Each request belongs to one update. The simulator sends the update first, and older servers
    send it second, so they are paired here and either order works.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.winner: str | None = None
        self.ended = False
        # The choices that the current request has refused, and why.
        self.refused: dict[str, str] = {}
        self.last_request: BattleRequest = {}
        self._sent: str | None = None
        self._open = False
        self._update_unpaired = False
        self._request_unpaired = False
        self._expects_correction = False

    @property
    def request(self) -> BattleRequest | None:
        """The request to answer now, if there is one."""
        ready = self._open and not self._request_unpaired and not self.ended
        return self.last_request if ready else None

    @property
    def lacks_update(self) -> bool:
        return self._open and self._request_unpaired

    def go_without_update(self) -> None:
        self._request_unpaired = False

    def answered(self, choice: str) -> None:
        self._sent, self._open = choice, False

    def receive(self, frame: str) -> None:
        has_events = False
        for line in frame.split("\n"):
            kind, _, rest = line[1:].partition("|")
            if not line.startswith("|") or kind in _ROOM or (not kind and rest):
                continue
            if kind == "request":
                if has_events:
                    self._take_update()
                    has_events = False
                self._take_request(msgspec.json.decode(rest or "null"))
            elif kind == "error":
                self._take_error(rest)
            elif kind == "sentchoice":
                # On joining again: the request above has its answer already.
                self.answered(rest)
            else:
                self.lines.append(line)
                has_events = has_events or kind in _EVENTS
                if kind in ("win", "tie"):
                    self.ended, self.winner = True, rest or None
        if has_events:
            self._take_update()

    def _take_update(self) -> None:
        self._update_unpaired = not self._request_unpaired
        self._request_unpaired = False

    def _take_request(self, request: BattleRequest | None) -> None:
        if not request or ("rqid" in request and request == self.last_request):
            return
        if not (self._expects_correction or request.get("update")):
            self.refused = {}
            self._request_unpaired = not self._update_unpaired
            self._update_unpaired = False
        self._expects_correction = False
        self.last_request, self._open, self._sent = request, not request.get("wait"), None

    def _take_error(self, text: str) -> None:
        if self._sent is None or any(phrase in text for phrase in _LATE):
            return
        if text.startswith("[Unavailable choice]"):
            # It has revealed something, such as a trap, and a corrected request follows.
            self._expects_correction = True
        elif text.startswith("[Invalid choice]"):
            self._open = True
        else:
            return
        self.refused[self._sent], self._sent = plain_text(text.partition("] ")[2]), None
