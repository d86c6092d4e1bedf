"""Protobuf messages to and from the dataclasses, for both ends of the gRPC call."""

from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, TypeVar

from google.protobuf.message import Message

from tallgrass.protocol.content import (
    MOST_JSON_PARTS,
    Content,
    check_distinct,
    check_json_parts,
    compact,
    parse_json,
    quote,
)
from tallgrass.protocol.errors import BadReply, InvalidRequest
from tallgrass.protocol.info import LIMITS, Info, Limits, ModelInfo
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
    Score,
    check_count,
    in_question,
)
from tallgrass.protocol.server_status import KeyBudget, ServerStatus
from tallgrass.v1 import scorer_pb2 as pb

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Record = TypeVar("_Record", bound="DataclassInstance")


def encode_request(request: Request) -> pb.ScoreOptionsRequest:
    return pb.ScoreOptionsRequest(
        model=request.model,
        state=_encode_content(request.state),
        questions=[_encode_question(name, q) for name, q in request.questions.items()],
        run_id=request.run_id,
        batch_id=request.batch_id,
        request_id=request.request_id,
    )


def _encode_question(name: str, question: Question) -> pb.Question:
    message = pb.Question(id=name, instructions=_encode_optional(question.instructions))
    if isinstance(question, Choice):
        for option, description in question.options.items():
            message.choice.options.add(name=option, description=_encode_optional(description))
    elif isinstance(question, Noul):
        false, true = _encode_optional(question.false), _encode_optional(question.true)
        message.noul.CopyFrom(pb.Noul(false_description=false, true_description=true))
    else:
        message.score.levels.extend(map(_encode_content, question.levels))
    return message


def _encode_content(value: Content) -> pb.Content:
    return pb.Content(text=value) if isinstance(value, str) else pb.Content(json=compact(value))


def _encode_optional(value: Content | None) -> pb.Content | None:
    return None if value is None else _encode_content(value)


def decode_request(message: pb.ScoreOptionsRequest) -> Request:
    # Counts come first: 2 MiB can hold a million empty questions, options or levels.
    check_count(len(message.questions), LIMITS.max_questions, "a request", "questions")
    check_distinct((question.id for question in message.questions), "question id")
    if message.ByteSize() > MOST_JSON_PARTS:
        check_json_parts(",".join(_json_texts(message)), "the request")
    questions = {}
    for question in message.questions:
        with in_question(question.id):
            questions[question.id] = _decode_question(question)
    state = _decode_content(message.state, "the state")
    labels = ("model", "run_id", "batch_id", "request_id")
    return Request(state, questions, **{name: getattr(message, name) for name in labels})


def _json_texts(message: pb.ScoreOptionsRequest) -> Iterator[str]:
    """The JSON texts in a request. Options and levels beyond their limits are refused."""
    yield message.state.json
    for question in message.questions:
        noul, options = question.noul, question.choice.options[: LIMITS.max_options]
        contents = [question.instructions, noul.true_description, noul.false_description]
        contents += [*question.score.levels[: LIMITS.max_levels], *(o.description for o in options)]
        yield from (content.json for content in contents if content.json)


def _decode_question(message: pb.Question) -> Question:
    instructions = _decode_optional(message.instructions, "instructions")
    match message.WhichOneof("kind"):
        case "choice":
            options = message.choice.options
            check_count(len(options), LIMITS.max_options, "a choice", "options")
            check_distinct((option.name for option in options), "option name")
            described = {o.name: _decode_optional(o.description, "a description") for o in options}
            return Choice(described, instructions)
        case "noul":
            true = _decode_optional(message.noul.true_description, "the description of true")
            false = _decode_optional(message.noul.false_description, "the description of false")
            return Noul(instructions, true=true, false=false)
        case "score":
            check_count(len(message.score.levels), LIMITS.max_levels, "a score", "levels")
            levels = [_decode_content(level, "a level") for level in message.score.levels]
            return Score(levels, instructions)
    raise InvalidRequest("set one of choice, noul and score")


def _decode_content(message: pb.Content, what: str) -> Content:
    value = _decode_optional(message, what)
    if value is None:
        raise InvalidRequest(f"{what} is missing: set its text or its json")
    return value


def _decode_optional(message: pb.Content, what: str) -> Content | None:
    if message.HasField("json"):
        value: Content | None = parse_json(message.json, what)
        return value
    return message.text if message.HasField("text") else None


def encode_reply(reply: Reply) -> pb.ScoreOptionsResponse:
    return pb.ScoreOptionsResponse(
        model=reply.model,
        answers=[_encode_answer(name, answer) for name, answer in reply.answers.items()],
        usage=pb.Usage(**vars(reply.usage)),
        timing=pb.Timing(**vars(reply.timing)),
        cost=pb.Cost(**vars(reply.cost)) if reply.cost else None,
    )


def _encode_answer(name: str, answer: Answer) -> pb.Answer:
    message = pb.Answer(id=name, model=answer.model)
    if isinstance(answer, ChoiceAnswer):
        message.choice.choice, message.choice.confidence = answer.choice, answer.confidence
        for option, probability in answer.probabilities.items():
            message.choice.probabilities.add(name=option, probability=probability)
    elif isinstance(answer, NoulAnswer):
        message.noul.noul = answer.noul
    else:
        message.score.score, message.score.confidence = answer.score, answer.confidence
        message.score.probabilities.extend(answer.probabilities)
        message.score.legend.extend(map(_encode_content, answer.legend))
    return message


def decode_reply(message: pb.ScoreOptionsResponse, request: Request) -> Reply:
    """Read a reply, checking it against the request that it should answer."""
    received = {answer.id: answer for answer in message.answers}
    answers = {}
    for name, question in request.questions.items():
        if name not in received:
            raise BadReply(f"the scorer sent no answer to question {quote(name)}")
        try:
            probabilities = _probabilities(received[name], question)
            answers[name] = make_answer(question, probabilities, received[name].model)
        except BadReply as error:
            raise BadReply(f"the answer to question {quote(name)} is wrong: {error}") from None
    if len(message.answers) != len(answers):
        raise BadReply(f"{len(message.answers)} answers came back for {len(answers)} questions")
    usage, timing = _read(Usage, message.usage), _read(Timing, message.timing)
    cost = read_given(Cost, message.cost, gpu_seconds=0.0) if message.HasField("cost") else None
    return Reply(message.model, answers, usage, timing, cost)


def _probabilities(message: pb.Answer, question: Question) -> list[float]:
    if message.WhichOneof("kind") != question.type:
        raise BadReply(f"it is no {question.type}")
    if isinstance(question, Choice):
        if [option.name for option in message.choice.probabilities] != list(question.options):
            raise BadReply("its options are not the ones that were offered")
        return [option.probability for option in message.choice.probabilities]
    if isinstance(question, Noul):
        if not message.noul.HasField("noul"):
            raise BadReply("it holds no probability")
        return [1 - message.noul.noul, message.noul.noul]
    return list(message.score.probabilities)


def encode_info(info: Info) -> pb.GetInfoResponse:
    return pb.GetInfoResponse(**asdict(info))


def decode_info(message: pb.GetInfoResponse) -> Info:
    models = tuple(_read(ModelInfo, model) for model in message.models)
    price = message.gpu_hour_price if message.HasField("gpu_hour_price") else None
    return Info(message.version, models, _read(Limits, message.limits), price)


def decode_status(message: pb.GetStatusResponse) -> ServerStatus:
    budgets = tuple(_read(KeyBudget, budget) for budget in message.budgets)
    return replace(read_given(ServerStatus, message), budgets=budgets)


def read_given(record: type[_Record], message: Message, **defaults: object) -> _Record:
    """Fill a flat dataclass from those of the message's fields that are set."""
    return record(**defaults | {field.name: value for field, value in message.ListFields()})


def _read(record: type[_Record], message: object) -> _Record:
    """Fill a flat dataclass from the message whose fields have the same names."""
    return record(**{field.name: getattr(message, field.name) for field in fields(record)})
