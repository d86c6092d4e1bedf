"""Replies and model lists as System One JSON, their form in files and over HTTP."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from dataclasses import fields as fields_of
from typing import TYPE_CHECKING, Any, TypeVar

from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import BadReply
from tallgrass.protocol.info import Info, Limits, ModelInfo
from tallgrass.protocol.reply import (
    Answer,
    ChoiceAnswer,
    Cost,
    NoulAnswer,
    Reply,
    Timing,
    Usage,
    make_answer,
)
from tallgrass.protocol.request import (
    Choice,
    Noul,
    Question,
    Request,
)

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Record = TypeVar("_Record", bound="DataclassInstance")

# Some servers round each probability, to as few as two places.
_ROUNDING = 0.005
_MOST_ROUNDING = 0.1


def reply_to_json(reply: Reply) -> dict[str, Any]:
    """System One's reply, with our own token counts, timing and cost beside its fields."""
    usage = {"input_tokens": reply.usage.billed_tokens, "output_tokens": 0, **asdict(reply.usage)}
    return {
        "model": reply.model,
        "usage": usage,
        "timing": asdict(reply.timing),
        **({"cost": asdict(reply.cost)} if reply.cost else {}),
        "answers": answers_to_json(reply),
    }


def answers_to_json(reply: Reply) -> dict[str, Any]:
    """The answers. One that a cascade passed to a model also names that model."""
    return {
        name: _answer_to_json(answer)
        | ({} if answer.model == reply.model else {"model": answer.model})
        for name, answer in reply.answers.items()
    }


def _answer_to_json(answer: Answer) -> dict[str, Any]:
    if isinstance(answer, NoulAnswer):
        return {"type": "noul", "noul": answer.noul}
    if isinstance(answer, ChoiceAnswer):
        return {
            "type": "choice",
            "choice": answer.choice,
            "probabilities": dict(answer.probabilities),
            "confidence": answer.confidence,
        }
    return {
        "type": "score",
        "score": answer.score,
        "probabilities": _by_level(answer.probabilities),
        "legend": _by_level(answer.legend),
        "confidence": answer.confidence,
    }


def _by_level(values: tuple[object, ...]) -> Mapping[str, object]:
    return {str(level): value for level, value in enumerate(values)}


def reply_from_json(document: Any, request: Request) -> Reply:
    """Read any System One server's reply, checking it against the request."""
    if not isinstance(document, dict) or not isinstance(document.get("answers"), dict):
        raise BadReply(f"the reply holds no answers: {quote(document)}")
    model, answers = str(document.get("model") or request.model), {}
    for name, question in request.questions.items():
        if not isinstance(answer := document["answers"].get(name), dict):
            raise BadReply(f"the scorer sent no answer to question {quote(name)}")
        try:
            by = str(answer.get("model") or model)
            answers[name] = make_answer(question, _probabilities(answer, question), by)
        except BadReply as error:
            raise BadReply(f"the answer to question {quote(name)} is wrong: {error}") from None
    if len(document["answers"]) != len(answers):
        raise BadReply(f"{len(document['answers'])} answers came back for {len(answers)} questions")
    usage = document.get("usage")
    if isinstance(usage, dict):
        usage = {"billed_tokens": usage.get("input_tokens"), **usage}
    timing, cost = _record(Timing(), document.get("timing")), document.get("cost")
    seconds = _amount(cost, "gpu_seconds")
    cost = None if seconds is None else Cost(seconds, _amount(cost, "usd"))
    return Reply(model, answers, _record(Usage(), usage), timing, cost)


def _amount(document: Any, name: str) -> float | None:
    value = document.get(name) if isinstance(document, dict) else None
    return float(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None


def _probabilities(answer: dict[str, Any], question: Question) -> list[float]:
    if answer.get("type") != question.type:
        raise BadReply(f"it is no {question.type}")
    if isinstance(question, Noul):
        return [1 - _number(answer.get("noul")), _number(answer.get("noul"))]
    levels = map(str, range(question.size))
    names = list(question.options if isinstance(question, Choice) else levels)
    given = answer.get("probabilities")
    if not isinstance(given, dict) or given.keys() != set(names):
        raise BadReply("its options are not the ones that were offered")
    values = [_number(given[name]) for name in names]
    total = math.fsum(values)
    is_rounded = 1e-9 < abs(total - 1) <= min(_ROUNDING * len(values), _MOST_ROUNDING) + 1e-9
    return [value / total for value in values] if is_rounded else values


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise BadReply(f"{quote(value)} came back as a probability")
    return float(value)


def info_to_json(info: Info, loaded: str) -> dict[str, Any]:
    """System One's list of models, with the rest of what we know beside its fields."""
    models = [asdict(model) | {"release_date": loaded} for model in info.models]
    return asdict(info) | {"models": models}


def info_from_json(document: Any) -> Info:
    """Read System One's list of models, or OpenAI's, which vLLM has on the same route."""
    listed = document.get("models", document.get("data")) if isinstance(document, dict) else None
    if not isinstance(listed, list):
        raise BadReply(f"the reply holds no list of models: {quote(document)}")
    limits = _record(Limits(), document.get("limits"))
    unknown = ModelInfo("", "", "", "", limits.max_options, limits.max_prompt_tokens)
    named = ({"name": one.get("id"), **one} if isinstance(one, dict) else one for one in listed)
    # A scorer with no models would be taken for a local player.
    models = tuple(_record(unknown, model) for model in named) or (unknown,)
    version = str(document.get("version", "unknown"))
    return Info(version, models, limits, _amount(document, "gpu_hour_price"))


def _record(default: _Record, given: object) -> _Record:
    """A flat dataclass, with those of its fields that a server has given in a usable form."""

    def usable(name: str) -> object:
        usual = getattr(default, name)
        value = given.get(name) if isinstance(given, dict) else None
        kinds = (int, float) if isinstance(usual, float) else type(usual)
        is_sound = isinstance(value, kinds) and (isinstance(value, str) or 0 <= value < 2**53)
        return value if is_sound else usual

    return type(default)(**{field.name: usable(field.name) for field in fields_of(default)})
