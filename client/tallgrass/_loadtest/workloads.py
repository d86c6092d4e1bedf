"""What is sent: games, each a sequence of requests that must keep its order."""

import json
import random
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

from tallgrass._cli.console import progress
from tallgrass._content import Content, compact
from tallgrass._errors import InputError, InvalidRequest
from tallgrass._request import Choice, Request
from tallgrass._stored import find_runs
from tallgrass._system_one import request_from_json

Game = Iterator[Request]

# So that a ledger can tell load tests from games.
_BATCH = "loadtest"
_MOST_TRACE_BYTES = 256 * 1024 * 1024
# Each is one token to most tokenizers.
_WORDS = (
    *("water", "fire", "grass", "rock", "ice", "wind", "light", "dark", "north", "south", "east"),
    *("west", "road", "town", "cave", "tree", "door", "key", "ball", "map", "high", "low", "fast"),
    *("slow", "first", "last", "new", "old", "red", "blue", "gold", "green", "walk", "run", "wait"),
)


class Workload(Protocol):
    @property
    def decisions_per_game(self) -> float: ...

    def games(self) -> Iterator[Game]:
        """With no end, and new to the scorer's cache each time."""

    def describe(self) -> dict[str, Any]: ...


class Trace:
    """Recorded games, played in passes.

    Every state of a pass starts with that pass's own random mark. So its games share with each
    other exactly what the real ones did, and nothing with another pass or another test.
    """

    def __init__(self, folders: Sequence[Path], model: str) -> None:
        self._model = model
        # As text, which takes a fifth of the memory.
        self._games: list[list[str]] = []
        runs, size = find_runs(folders), 0
        for run in runs:
            with run.checked():
                requests = [compact(line["request"]) for line in run.decisions()]
            self._games += [requests] if requests else []
            if (size := size + sum(map(len, requests))) > _MOST_TRACE_BYTES and run is not runs[-1]:
                progress.print(f"Using the first {len(self._games):,} of {len(runs):,} games")
                break
        if not self._games:
            raise InputError(f"the runs in {', '.join(map(str, folders))} hold no decision")

    @property
    def decisions_per_game(self) -> float:
        return fmean(map(len, self._games))

    def games(self) -> Iterator[Game]:
        while True:
            mark = secrets.token_hex(4)
            for number, requests in enumerate(self._games):
                yield self._game(requests, mark, f"loadtest-{mark}-{number}")

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "trace",
            "games": len(self._games),
            "decisions_per_game": self.decisions_per_game,
        }

    def _game(self, requests: list[str], mark: str, run_id: str) -> Game:
        for text in requests:
            document = json.loads(text)
            try:
                document["state"] = _marked(document["state"], mark)
                document["model"] = self._model or document.get("model")
                yield request_from_json(document, run_id, batch_id=_BATCH)
            except (InvalidRequest, KeyError, TypeError) as error:
                raise InputError(f"a recorded request is damaged: {error}") from None


def _marked(state: Content, mark: str) -> Content:
    if isinstance(state, dict):
        return {mark: 0, **state}
    return f"{mark} {state}" if isinstance(state, str) else [mark, *state]


@dataclass(frozen=True)
class Synthetic:
    state_tokens: int
    options: int
    # The share of a state that stays the same throughout a game.
    shared_prefix: float
    decisions_per_game: int
    model: str
    tokens_per_word: float = 1

    def games(self) -> Iterator[Game]:
        mark = secrets.token_hex(4)
        return (self._game(f"loadtest-{mark}-{number}") for number in count())

    def describe(self) -> dict[str, Any]:
        names = ("state_tokens", "options", "shared_prefix", "decisions_per_game")
        return {"kind": "synthetic", **{name: getattr(self, name) for name in names}}

    def request(self, words: Sequence[str], run_id: str) -> Request:
        question = Choice([f"option {n}" for n in range(1, self.options + 1)], "What next?")
        state, questions = " ".join(words), {"action": question}
        return Request(state, questions, model=self.model, run_id=run_id, batch_id=_BATCH)

    def _game(self, run_id: str) -> Game:
        source = random.Random(run_id)
        length = round(self.state_tokens / self.tokens_per_word)
        shared = random_words(source, round(length * self.shared_prefix))
        for _ in range(self.decisions_per_game):
            yield self.request(shared + random_words(source, length - len(shared)), run_id)


def random_words(source: random.Random, count: int) -> list[str]:
    return source.choices(_WORDS, k=count)
