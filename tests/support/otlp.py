"""An OTLP receiver on loopback, by gRPC and by HTTP."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as pb
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as services


def _values(attributes):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in attributes}


class Receiver(services.TraceServiceServicer):
    def __init__(self):
        self.exports = []

    def Export(self, request, context=None):
        self.exports.append(request)
        return pb.ExportTraceServiceResponse()

    def spans(self):
        return [
            SimpleNamespace(
                name=span.name,
                service=_values(batch.resource.attributes)["service.name"],
                trace=span.trace_id.hex(),
                id=span.span_id,
                parent=span.parent_span_id,
                start=span.start_time_unix_nano,
                end=span.end_time_unix_nano,
                failed=span.status.code == span.status.STATUS_CODE_ERROR,
                attributes=_values(span.attributes),
            )
            for export in list(self.exports)
            for batch in export.resource_spans
            for scope in batch.scope_spans
            for span in scope.spans
        ]

    def all_bytes(self):
        return b"".join(export.SerializeToString() for export in list(self.exports))


@contextmanager
def receiving():
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            receiver.Export(pb.ExportTraceServiceRequest.FromString(body))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = grpc.server(ThreadPoolExecutor(1))
    services.add_TraceServiceServicer_to_server(receiver, server)
    receiver.grpc = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        receiver.http = f"http://127.0.0.1:{web.server_port}"
        Thread(target=web.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield receiver
        finally:
            web.shutdown()
            server.stop(0).wait()
