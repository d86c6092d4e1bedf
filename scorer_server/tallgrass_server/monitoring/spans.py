"""Turns a finished request's record into OpenTelemetry spans. Imported only if tracing is on."""

import logging
from collections.abc import Mapping

from opentelemetry import propagate
from opentelemetry.context import Context
from opentelemetry.trace import SpanKind, StatusCode, Tracer, format_trace_id, set_span_in_context

from tallgrass_server.monitoring.call_record import CallRecord, Fields, Stage

# It would quote each malformed `tracestate` that a caller sends.
logging.getLogger("opentelemetry.trace.span").setLevel(logging.ERROR)


def export_spans(tracer: Tracer, record: CallRecord, headers: Mapping[str, str]) -> str | None:
    """Export the spans under the caller's. Gives the trace's id, unless it is not sampled."""
    offset = record.time_ns - record.start

    def export(stage: Stage, parent: Context) -> None:
        span = tracer.start_span(
            f"tallgrass.{stage.name}",
            parent,
            attributes=_attributes(stage.fields),
            start_time=stage.start + offset,
        )
        for part in _reported_by_engine(stage):
            export(part, set_span_in_context(span))
        span.end(stage.end + offset)

    caller = propagate.extract({n: v for n, v in headers.items() if n != "baggage"}, Context())
    fields = {"protocol": record.protocol, "code": record.code.name, **record.fields}
    request = tracer.start_span(
        "tallgrass.request", caller, SpanKind.SERVER, _attributes(fields), start_time=record.time_ns
    )
    if not request.is_recording():
        return None
    if record.code.name != "OK":
        request.set_attribute("error.type", record.fields.get("error", record.code.name))
        request.set_status(StatusCode.ERROR)
    for stage in record.stages:
        export(stage, set_span_in_context(request))
    request.end(record.end + offset)
    return format_trace_id(request.get_span_context().trace_id)


def _reported_by_engine(stage: Stage) -> list[Stage]:
    """An engine's wait and work. It reports only their lengths, so they go in the call's middle."""
    if "compute_ms" not in stage.fields:
        return []
    queued, computed = (round(float(stage.fields[n]) * 1e6) for n in ("queue_ms", "compute_ms"))
    transit = max(0, stage.end - stage.start - queued - computed) // 2
    first, last = stage.start + transit, stage.end - transit
    began = max(first, last - computed)
    return [Stage("engine.queue", first, began, {}), Stage("engine.compute", began, last, {})]


def _attributes(fields: Fields) -> Fields:
    return {f"tallgrass.{name}": value for name, value in fields.items()}
