"""What the OTEL_* variables switch on. tests/server/monitoring follows real traces."""

import os
import sys
from unittest.mock import patch

import pytest

from tallgrass.monitoring.tracer import provider_from_environment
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


def test_asking_for_traces_without_the_extra_names_it(caplog):
    with patch.dict(sys.modules, {"opentelemetry.sdk": None}):
        assert provider(TRACES_EXPORTER="otlp") is None
    assert "needs the otel extra" in caplog.text
