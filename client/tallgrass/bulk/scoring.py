"""Gets one line's result from a scorer, and tells a bad line from a scorer that is failing."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial

from tallgrass.bulk.results import Asked, Result, hash_of, result_of
from tallgrass.bulk.resume import Task
from tallgrass.protocol.errors import (
    BadReply,
    InvalidRequest,
    ScorerError,
    Unavailable,
    UnknownModel,
)
from tallgrass.protocol.info import ModelInfo
from tallgrass.protocol.reply import Reply
from tallgrass.protocol.request import Choice, Request
from tallgrass.scorers.contract import Scorer
from tallgrass.scorers.orders import score_in_orders
from tallgrass.scorers.retry import Retrier

_REFUSED = "INVALID_ARGUMENT"
_EASY = {"check": Choice(["yes", "no"], "Is the light on?")}

_Outcome = Reply | InvalidRequest | UnknownModel | ScorerError


@dataclass(frozen=True)
class Settings:
    """The flags that apply to every line."""

    model: str
    run: str
    orders: int


class LineScorer:
    """Scores the lines of one file. Threads can share it."""

    def __init__(
        self, scorer: Scorer, retrier: Retrier, settings: Settings, job: str, player: str
    ) -> None:
        """`player` is the scorer's name, if it is a local player.

        Commands with the same `job` give a line the same request id, so that it is billed once.
        """
        self._player = player
        self._scorer, self._retrier, self._settings, self._job = scorer, retrier, settings, job
        try:
            models = retrier.call(scorer.info).models
        except BadReply:
            # Its list has another form. It can still answer for a model that is named.
            models = (ModelInfo("", "", "", "", 0, 0),)
        self._versions = {model.name: _version(model) for model in models}
        self._versions[""] = _version(models[0]) if models else ""

    def model_for(self, name: str) -> str:
        """The model that a request with this name asks, as exactly as the scorer tells it."""
        return self._player or self._versions.get(name, name)

    def result(self, task: Task) -> Result:
        """The line's result. What is not the line's fault is raised."""
        line, stored, settings = task.line, task.stored, self._settings
        if not line.request:
            assert line.error
            return result_of(line, line.error, None)
        if stored and not stored.fields.error:
            return stored
        model = settings.model or line.request.model
        asked = Asked(hash_of(line), self.model_for(model), settings.orders)
        # A default model can refuse what it answers when it is named.
        failed = asked if model else Asked(asked.request, f"default {asked.model}", asked.orders)
        if stored and stored.fields.asked == failed and _is_refusal(stored):
            return stored
        seed = ascii([self._job, line.number, asked.request]).encode()
        request_id = hashlib.blake2b(seed, digest_size=12).hexdigest()
        request = replace(line.request, model=model, run_id=settings.run, request_id=request_id)
        outcome = self._retrier.call(partial(self._ask, request))
        if isinstance(outcome, UnknownModel) and (settings.model or not model):
            raise outcome
        if isinstance(outcome, Reply):
            return result_of(line, outcome, asked)
        return result_of(line, type(outcome)(f"line {line.number}: {outcome}"), failed)

    def _ask(self, request: Request) -> _Outcome:
        outcome = self._try(request, self._settings.orders)
        if not isinstance(outcome, ScorerError):
            return outcome
        # The request is to blame only if the scorer can answer an easy one, and then fails again.
        easy = Request("The light is on.", _EASY, model=request.model, run_id=request.run_id)
        if isinstance(check := self._try(easy, 1), BadReply):
            raise outcome
        if isinstance(check, ScorerError):
            raise Unavailable(str(outcome))
        return self._try(request, self._settings.orders)

    def _try(self, request: Request, orders: int) -> _Outcome:
        try:
            return score_in_orders(self._scorer, request, orders).reply
        except (InvalidRequest, UnknownModel, BadReply) as error:
            return error
        except ScorerError as error:
            if type(error) is not ScorerError:
                raise
            return error


def _is_refusal(result: Result) -> bool:
    """Whether the same model would refuse the line again. Other errors can pass."""
    return result.fields.error is not None and result.fields.error.code == _REFUSED


def _version(model: ModelInfo) -> str:
    if model.engine == "cascade":
        return f"{model.name} ({model.description})"
    return f"{model.name}@{model.revision[:12]}" if model.revision else model.name
