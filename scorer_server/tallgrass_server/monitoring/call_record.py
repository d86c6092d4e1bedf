"""What is noted of one call for the request log and its trace.

A record takes numbers, ids and the scorer's own names. It has no place for a request's content, a
key, or an error's message, which can quote either.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field

from grpc import StatusCode

from tallgrass.protocol.errors import InvalidRequest
from tallgrass.protocol.reply import Reply
from tallgrass.protocol.request import check_id
from tallgrass.protocol.status import status_of

Fields = dict[str, str | float]


@dataclass
class Stage:
    """A part of a request's time, in nanoseconds of `perf_counter_ns`."""

    name: str
    start: int
    end: int
    fields: Fields


@dataclass
class CallRecord:
    """One call on either port."""

    protocol: str
    method: str
    # Until it is known to have ended otherwise.
    code: StatusCode = StatusCode.CANCELLED
    fields: Fields = field(default_factory=dict)
    stages: list[Stage] = field(default_factory=list)
    # Since 1970, and the same moment by the clock that times the stages.
    time_ns: int = field(default_factory=time.time_ns)
    start: int = field(default_factory=time.perf_counter_ns)
    end: int = 0


# None while nothing is recorded, and in the server's own work.
current: ContextVar[CallRecord | None] = ContextVar("call", default=None)


def note(**fields: str | float | None) -> None:
    """Add to the current call's record. No value may be text that the caller chose."""
    if record := current.get():
        record.fields |= {name: v for name, v in fields.items() if v is not None and v != ""}


def note_ids(**ids: str) -> None:
    """Add those of the caller's ids that are valid."""
    if current.get():
        for name, value in ids.items():
            with suppress(InvalidRequest):
                check_id(value, name)
                note(**{name: value})


def note_reply(reply: Reply, billed_tokens: int) -> None:
    if current.get():
        note(**asdict(reply.usage) | {"billed_tokens": billed_tokens})
        note(**{name: round(ms, 3) for name, ms in asdict(reply.timing).items()})
        if reply.cost:
            note(gpu_seconds=reply.cost.gpu_seconds, cost_usd=reply.cost.usd)


def note_error(error: Exception) -> None:
    if record := current.get():
        record.code = status_of(error).grpc
        note(error=type(error).__name__.lstrip("_"))


@contextmanager
def stage(name: str, **fields: str | float) -> Iterator[Fields]:
    """Time a block as a stage of the current call. The block can add to the stage's fields."""
    record, start = current.get(), time.perf_counter_ns()
    try:
        yield fields
    finally:
        if record:
            record.stages.append(Stage(name, start, time.perf_counter_ns(), fields))
