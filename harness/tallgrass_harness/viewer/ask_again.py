"""The page's “Ask again”: sends a logged request to another scorer."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from importlib.metadata import entry_points
from threading import Lock
from typing import Any

from tallgrass import Client, Request, Scorer
from tallgrass.protocol.address import split_names
from tallgrass.runs.records import Details, Line
from tallgrass.scorers.embedded import DEFAULT_MODEL, check_suits_sprout
from tallgrass.scorers.lookup import EMBEDDED, PLAYERS, served
from tallgrass_harness.viewer.decision import milliseconds
from tallgrass_harness.viewer.questions import models_by_question, shares_by_question


class Asker:
    """Asks the scorers that the user names. One that it had to start runs until `close`."""

    def __init__(self, trusted: Sequence[str]) -> None:
        """The API key goes only to scorers that the command line has named, not to one typed in."""
        self._trusted, self._players = split_names(trusted), entry_points(group=PLAYERS)
        self._stack, self._lock = ExitStack(), Lock()
        self._addresses: dict[str, str] = {}

    @property
    def suggestions(self) -> list[str]:
        return list(dict.fromkeys([*self._trusted, *sorted(self._players.names), EMBEDDED]))

    def ask(self, line: Line, details: Details, name: str, model: str) -> dict[str, Any]:
        if name == EMBEDDED and not model:
            check_suits_sprout(details.json, "in the Model box")
        request = replace(Request.from_json(line.request_json, run_id="ask-again"), model=model)
        with closing(self._open(name, details.seed)) as scorer:
            asked = time.perf_counter()
            reply = scorer.score(request)
            seconds = time.perf_counter() - asked
        answers = {question: dict(one.probabilities) for question, one in reply.choices.items()}
        models = {question: one.model for question, one in reply.choices.items()}
        return {
            "model": reply.model or name,
            "answered_by": "" if name == EMBEDDED else reply.scorer,
            "models": models_by_question(models, reply.model or name),
            "shares": shares_by_question(answers),
            "billed_tokens": reply.usage.billed_tokens,
            "latency": milliseconds(seconds * 1000),
        }

    def close(self) -> None:
        self._stack.close()

    def _open(self, name: str, seed: int) -> Scorer:
        if name in self._players.names:
            player: Scorer = self._players[name].load()(seed)
            return player
        # While the embedded scorer starts, which is slow, others can be asked.
        with self._lock if name == EMBEDDED else nullcontext():
            if name not in self._addresses:
                self._addresses[name] = self._stack.enter_context(served(name, [DEFAULT_MODEL]))
        is_trusted = set(split_names(name)) <= set(self._trusted)
        return Client(self._addresses[name], api_key=None if is_trusted else "")
