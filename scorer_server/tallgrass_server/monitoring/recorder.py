"""Hands each finished call's record to the request log and the tracer."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tallgrass.monitoring.tracer import find_tracer, provider_from_environment, shut_down
from tallgrass_server.monitoring.call_record import CallRecord
from tallgrass_server.monitoring.request_log import RequestLog

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

_SERVICE = "tallgrass-scorer"
# Polls and progress reports would bury the traces of requests.
_TRACED = ("ScoreOptions", "POST /v1/systemone")


class Recorder:
    """Where records go."""

    def __init__(self, log: RequestLog | None, tracer: "Tracer | None") -> None:
        self.log, self._export = log, None
        if tracer:
            from tallgrass_server.monitoring.spans import export_spans

            self._export = partial(export_spans, tracer)

    def finish(self, record: CallRecord, headers: Mapping[str, str]) -> None:
        """`headers`, with names in lower case, are read only for the caller's trace."""
        record.end = time.perf_counter_ns()
        if self._export and record.method in _TRACED and (trace := self._export(record, headers)):
            record.fields["trace_id"] = trace
        if self.log:
            record.stages.clear()
            self.log.add(record)


@contextmanager
def open_recorder(request_log: Path | None) -> Iterator[Recorder | None]:
    """The recorder of a server, or None if it has no log and no traces. Both are flushed after."""
    with ExitStack() as stack:
        log = RequestLog(request_log.expanduser()) if request_log else None
        if (tracer := find_tracer(_SERVICE)) and (own := provider_from_environment(_SERVICE)):
            stack.callback(shut_down, own)
        if log:
            stack.callback(log.close)
        yield Recorder(log, tracer) if log or tracer else None
