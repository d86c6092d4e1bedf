"""System One JSON, the form in which requests and answers stand in files."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from tallgrass._content import quote
from tallgrass._errors import InvalidRequest
from tallgrass._reply import Answer, ChoiceAnswer, NoulAnswer, Reply
from tallgrass._request import Choice, Noul, Question, Request, Score, in_question


def request_from_json(document: object) -> Request:
    fields = _fields(document, "a request", ("model", "state", "questions"))
    if not isinstance(fields["questions"], dict):
        raise InvalidRequest('"questions" must be an object of ids to questions')
    questions = {}
    for name, question in fields["questions"].items():
        with in_question(name):
            questions[name] = _question_from_json(question)
    model = "" if fields["model"] is None else fields["model"]
    return Request(fields["state"], questions, model=model)


def _question_from_json(document: object) -> Question:
    fields = _fields(document, "a question", ("type", "instructions", "criteria"))
    instructions, criteria = fields["instructions"], fields["criteria"]
    match fields["type"]:
        case "choice" if isinstance(criteria, dict):
            return Choice(criteria, instructions)
        case "choice":
            raise InvalidRequest(
                'a choice lists its options in "criteria", as an object such as '
                f'{{"fight": null, "run": "Leave"}}; got {quote(criteria)}'
            )
        case "noul":
            sides = _fields({} if criteria is None else criteria, '"criteria"', ("true", "false"))
            return Noul(instructions, **sides)
        case "score":
            return Score(criteria, instructions)
        case other:
            raise InvalidRequest(f'"type" must be choice, noul or score, not {quote(other)}')


def _fields(document: object, what: str, known: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise InvalidRequest(f"{what} must be a JSON object, not {quote(document)}")
    for key in document:
        if key not in known:
            raise InvalidRequest(f"unknown field {quote(key)}; {what} has {', '.join(known)}")
    return {key: document.get(key) for key in known}


def request_to_json(request: Request) -> dict[str, Any]:
    questions = {name: _question_to_json(q) for name, q in request.questions.items()}
    model = {"model": request.model} if request.model else {}
    return {**model, "state": request.state, "questions": questions}


def _question_to_json(question: Question) -> dict[str, Any]:
    criteria: object
    if isinstance(question, Choice):
        criteria = question.options
    elif isinstance(question, Noul):
        sides = {"true": question.true, "false": question.false}
        criteria = {side: text for side, text in sides.items() if text is not None} or None
    else:
        criteria = list(question.levels)
    fields = {"type": question.type, "instructions": question.instructions, "criteria": criteria}
    return {key: value for key, value in fields.items() if value is not None}


def reply_to_json(reply: Reply) -> dict[str, Any]:
    """System One's reply, with our own token counts and timing beside its fields."""
    usage = {"input_tokens": reply.usage.billed_tokens, "output_tokens": 0, **asdict(reply.usage)}
    return {
        "model": reply.model,
        "usage": usage,
        "timing": asdict(reply.timing),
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
