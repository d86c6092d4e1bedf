"""Finds the tracer that spans go to. All that takes time to import waits until tracing is on."""

import atexit
import logging
import os
import sys
from functools import cache
from threading import Lock, Thread
from typing import TYPE_CHECKING

from tallgrass.protocol.errors import InputError, TallgrassError

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Tracer

_LAST_EXPORT_SECONDS = 3
_OTLP_EXPORTERS = {"grpc": "otlp_proto_grpc", "http/protobuf": "otlp_proto_http"}

_log = logging.getLogger(__name__)
_starting = Lock()


def find_tracer(service: str) -> "Tracer | None":
    """The program's own tracer; else one that the OTEL_* variables ask for; else None."""
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry import trace

        provider = trace.get_tracer_provider()
        if not isinstance(provider, trace.ProxyTracerProvider):
            return _tracer_of(provider)
    with _starting:
        own = provider_from_environment(service)
    return _tracer_of(own) if own else None


@cache
def provider_from_environment(service: str) -> "TracerProvider | None":
    """The provider that the OTEL_* variables ask for. It never becomes the global one.

    A fault is only a warning, since the variables may be meant for another program.
    """
    has_endpoint = bool(_otlp_setting("ENDPOINT"))
    names = _setting("TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    if names == "none" or _setting("SDK_DISABLED") == "true":
        return None
    from tallgrass.system.install import OTEL_EXTRA

    try:
        OTEL_EXTRA.require("Tracing, which the OTEL_* variables ask for,")
        return _provider(service, [_exporter(name.strip()) for name in names.split(",")])
    except (TallgrassError, ImportError, OSError, RuntimeError, ValueError) as error:
        _log.warning("Going without traces. %s", error)
        return None


def shut_down(provider: "TracerProvider") -> None:
    """Export the last spans. The SDK alone would wait 30 s for a collector that is away."""
    thread = Thread(target=provider.shutdown, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        # Some versions of Python start no thread while they exit.
        provider.shutdown()
    else:
        thread.join(_LAST_EXPORT_SECONDS)


@cache
def _tracer_of(provider: "TracerProvider") -> "Tracer":
    from tallgrass.system.install import version

    return provider.get_tracer("tallgrass", version())


def _provider(service: str, exporters: list["SpanExporter"]) -> "TracerProvider":
    from opentelemetry.sdk.resources import SERVICE_NAME, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create()
    if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
        resource = resource.merge(Resource({SERVICE_NAME: service}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    for exporter in exporters:
        provider.add_span_processor(BatchSpanProcessor(exporter))
    atexit.register(shut_down, provider)
    return provider


def _exporter(name: str) -> "SpanExporter":
    from importlib.metadata import entry_points

    if name == "otlp":
        protocol = _otlp_setting("PROTOCOL") or "grpc"
        if protocol not in _OTLP_EXPORTERS:
            raise InputError(f"The OTLP protocol is grpc or http/protobuf, not {protocol!r}")
        name = _OTLP_EXPORTERS[protocol]
    for entry in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = entry.load()()
        return exporter
    raise InputError(f"OTEL_TRACES_EXPORTER names {name!r}, which is not installed; try otlp")


def _otlp_setting(name: str) -> str:
    return _setting(f"EXPORTER_OTLP_TRACES_{name}") or _setting(f"EXPORTER_OTLP_{name}")


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()
