"""What a load test sends: games, each a sequence of requests that must keep its order."""

import hashlib
import json
import random
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from statistics import fmean
from typing import Protocol

from msgspec import Struct

from tallgrass.bulk.reader import read_requests
from tallgrass.protocol.content import Content, compact
from tallgrass.protocol.errors import InputError, InvalidRequest
from tallgrass.protocol.request import Choice, Request
from tallgrass.runs.reader import DECISIONS, find_runs
from tallgrass.system.console import progress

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


class TraceInfo(Struct, frozen=True, tag_field="kind", tag="trace"):
    """What a result says of a Trace."""

    games: int
    decisions_per_game: float
    # Tells traces of one size apart. Results of release 525a027 have none.
    digest: str = ""


class FileInfo(Struct, frozen=True, tag_field="kind", tag="file"):
    """What a result says of a RequestFiles."""

    requests: int
    decisions_per_game: int
    digest: str


class SyntheticInfo(Struct, frozen=True, tag_field="kind", tag="synthetic"):
    """What a result says of a Synthetic."""

    state_tokens: int
    options: int
    shared_prefix: float
    decisions_per_game: int


WorkloadInfo = TraceInfo | FileInfo | SyntheticInfo


class Workload(Protocol):
    """A source of games."""

    @property
    def decisions_per_game(self) -> float: ...

    def games(self) -> Iterator[Game]:
        """Endless games, which are new to the scorer's cache at each call."""

    def describe(self) -> WorkloadInfo: ...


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
            requests = [compact(line.request_json) for line in run.decisions()]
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

    def describe(self) -> TraceInfo:
        return TraceInfo(len(self._games), self.decisions_per_game, _digest(chain(*self._games)))

    def _game(self, requests: list[str], mark: str, run_id: str) -> Game:
        return (_replayed(text, mark, self._model, run_id) for text in requests)


class RequestFiles:
    """The requests of JSONL files, which go in order to whichever game is free.

    They are sent in marked passes, as a Trace is.
    """

    def __init__(self, files: Sequence[Path], model: str, decisions_per_game: int) -> None:
        self._model, self.decisions_per_game = model, decisions_per_game
        self._requests: list[str] = []
        size = total = 0
        for request in chain.from_iterable(map(_requests_in, files)):
            total += 1
            if size <= _MOST_TRACE_BYTES:
                self._requests.append(compact(request.to_json()))
                size += len(self._requests[-1])
        if total > len(self._requests):
            progress.print(f"Using the first {len(self._requests):,} of {total:,} requests")

    def games(self) -> Iterator[Game]:
        marks = (secrets.token_hex(4) for _ in count())
        lines = ((text, mark) for mark in marks for text in self._requests)

        def game(run_id: str) -> Game:
            for _ in range(self.decisions_per_game):
                yield _replayed(*next(lines), self._model, run_id)

        return map(game, _run_ids())

    def describe(self) -> FileInfo:
        return FileInfo(len(self._requests), self.decisions_per_game, _digest(self._requests))


def _requests_in(file: Path) -> Iterator[Request]:
    line = None
    for line in read_requests(file):
        if line.request is None:
            hint = ". For a run's log, name its folder" if file.name == DECISIONS else ""
            raise InputError(f"{file}, {line.error}{hint}")
        yield line.request
    if line is None:
        raise InputError(f"{file} holds no request")


def _digest(requests: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in requests:
        digest.update(text.encode(errors="replace"))
    return digest.hexdigest()[:16]


def _run_ids() -> Iterator[str]:
    mark = secrets.token_hex(4)
    return (f"loadtest-{mark}-{number}" for number in count())


def _replayed(text: str, mark: str, model: str, run_id: str) -> Request:
    document = json.loads(text)
    try:
        document["state"] = marked(document["state"], mark)
        document["model"] = model or document.get("model")
        return Request.from_json(document, run_id=run_id, batch_id=_BATCH)
    except (InvalidRequest, KeyError, TypeError) as error:
        raise InputError(f"a recorded request is damaged: {error}") from None


def marked(state: Content, mark: str) -> Content:
    """The state with the mark at its start."""
    if isinstance(state, dict):
        return {mark: 0, **state}
    return f"{mark} {state}" if isinstance(state, str) else [mark, *state]


@dataclass(frozen=True)
class Synthetic:
    """Made-up games, whose states are random words."""

    state_tokens: int
    options: int
    # The share of a state that stays the same throughout a game.
    shared_prefix: float
    decisions_per_game: int
    model: str
    tokens_per_word: float = 1

    def games(self) -> Iterator[Game]:
        return map(self._game, _run_ids())

    def describe(self) -> SyntheticInfo:
        return SyntheticInfo(
            self.state_tokens, self.options, self.shared_prefix, self.decisions_per_game
        )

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
