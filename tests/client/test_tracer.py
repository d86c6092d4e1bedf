"""What the OTEL_* variables switch on. tests/server/monitoring follows real traces."""

import os
import sys
from threading import Event
from unittest.mock import patch

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

from tallgrass.monitoring.tracer import provider_from_environment, shut_down
from tests.support.processes import ENVIRONMENT


def provider(**settings):
    variables = {f"OTEL_{name}": value for name, value in settings.items()}
    with patch.dict(os.environ, ENVIRONMENT | variables, clear=True):
        if found := provider_from_environment.__wrapped__("service"):
            found.shutdown()
    return found


@pytest.mark.parametrize(
    ("settings", "is_on"),
    [
        ({}, False),
        ({"SERVICE_NAME": "mine", "EXPORTER_OTLP_ENDPOINT": ""}, False),
        ({"TRACES_EXPORTER": "console"}, True),
        ({"EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:1"}, True),
        ({"EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", "TRACES_EXPORTER": "none"}, False),
        ({"EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", "SDK_DISABLED": "TRUE"}, False),
    ],
)
def test_an_endpoint_or_an_exporter_switches_tracing_on(settings, is_on, caplog):
    assert (bool(provider(**settings)), caplog.text) == (is_on, "")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"TRACES_EXPORTER": "zipkin"}, "'zipkin', which is not installed"),
        ({"TRACES_EXPORTER": "otlp", "EXPORTER_OTLP_PROTOCOL": "http/json"}, "not 'http/json'"),
        ({"TRACES_EXPORTER": "console", "BSP_MAX_QUEUE_SIZE": "0"}, "max_queue_size"),
    ],
)
def test_a_setting_that_cannot_work_is_a_warning_that_names_it(settings, cause, caplog):
    assert provider(**settings) is None
    assert cause in caplog.text


def test_a_collector_that_never_answers_does_not_hold_up_the_exit():
    class Silent(SpanExporter):
        def export(self, spans):
            answered.wait()

        def shutdown(self):
            given_up.set()

    answered, given_up, own = Event(), Event(), TracerProvider(shutdown_on_exit=False)
    own.add_span_processor(BatchSpanProcessor(Silent()))
    own.get_tracer("test").start_span("last").end()
    with patch("tallgrass.monitoring.tracer._LAST_EXPORT_SECONDS", 0.01):
        shut_down(own)
    assert not given_up.is_set()
    answered.set()


def test_asking_for_traces_without_the_extra_names_it(caplog):
    with patch.dict(sys.modules, {"opentelemetry.sdk": None}):
        assert provider(TRACES_EXPORTER="otlp") is None
    assert "needs the otel extra" in caplog.text
