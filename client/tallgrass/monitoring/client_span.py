"""The span of a client's call, and the headers that carry it to the scorer."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING

from tallgrass.monitoring.tracer import find_tracer
from tallgrass.protocol.request import Request
from tallgrass.protocol.status import ID_HEADERS

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

_span: "ContextVar[Span | None]" = ContextVar("span", default=None)


def traced(request: Request) -> AbstractContextManager[None]:
    """A block that is one span, if tracing is on. It covers a call with all its tries."""
    tracer = find_tracer("tallgrass-client")
    return _traced(tracer, request) if tracer else nullcontext()


def trace_headers(scorer: object) -> dict[str, str]:
    """The headers for one try of the call that is being traced, if one is."""
    if (span := _span.get()) is None:
        return {}
    from opentelemetry import context, propagate, trace

    span.set_attribute("tallgrass.scorer", str(scorer))
    headers: dict[str, str] = {}
    # From a new context, so that the program's baggage does not go to the scorer.
    propagate.inject(headers, trace.set_span_in_context(span, context.Context()))
    return {name.lower(): value for name, value in headers.items()}


@contextmanager
def _traced(tracer: "Tracer", request: Request) -> Iterator[None]:
    from opentelemetry.trace import SpanKind, StatusCode

    ids = {f"tallgrass.{name}": value for name in ID_HEADERS if (value := getattr(request, name))}
    # An error's message can quote the request, so only its type is recorded.
    with tracer.start_as_current_span(
        "tallgrass.score",
        kind=SpanKind.CLIENT,
        attributes=ids,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        token = _span.set(span)
        try:
            yield
        except BaseException as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(StatusCode.ERROR)
            raise
        finally:
            _span.reset(token)
