"""Requests, tokens and latency, by model."""

from functools import cache
from typing import Any

from grpc import StatusCode
from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics

from tallgrass.protocol.reply import Reply

UNKNOWN_MODEL = "unknown"
_EXPECTED = (
    StatusCode.OK,
    StatusCode.CANCELLED,
    StatusCode.INTERNAL,
    StatusCode.RESOURCE_EXHAUSTED,
    StatusCode.UNAVAILABLE,
)
# From a cached prompt on a GPU to a long one on a laptop. Between 5 and 100 ms, where a GPU
# answers, each bound is at most 20% above the last. Users' queries name bounds, so none may go.
_MILLISECONDS = (
    *(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 22, 25, 30, 35, 40, 45, 50, 60, 70, 80),
    *(90, 100, 125, 150, 200, 250, 350, 500, 750, 1000, 1500, 2500, 5000),
    *(10_000, 30_000, 60_000, 120_000),
)
_SECONDS = [milliseconds / 1000 for milliseconds in _MILLISECONDS]


class RequestMetrics:
    """The counters and histograms of requests."""

    def __init__(self) -> None:
        disable_created_metrics()
        self.registry = registry = CollectorRegistry()

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"tallgrass_{name}", text, ["model", *labels], registry=registry)

        def histogram(name: str, text: str) -> Histogram:
            name = f"tallgrass_{name}_duration_seconds"
            return Histogram(name, text, ["model"], buckets=_SECONDS, registry=registry)

        self._requests = counter("requests", "Requests, by gRPC status.", "code")
        self._answers = counter("answers", "Questions answered, by the model that answered.")
        self._billed = counter(
            "billed_tokens", "Tokens billed: each state once, and its questions."
        )
        self._prompt = counter("prompt_tokens", "Tokens in all prompts.")
        self._computed = counter("computed_tokens", "Prompt tokens that no cache supplied.")
        self._latency = histogram("request", "Time in the gateway, for answered requests.")
        self._queue = histogram("queue", "Time spent waiting for the engine.")
        self._compute = histogram("compute", "Time spent running the model.")
        self._series_of = cache(self._find_series)

    def start_at_zero(self, model: str) -> None:
        """Give a model's series a first sample of 0, or rate() would miss its first requests."""
        for code in _EXPECTED:
            self._requests.labels(model, code.name)
        self._answers.labels(model)
        self._series_of(model)

    def failed(self, model: str, code: StatusCode) -> None:
        self._requests.labels(model, code.name).inc()

    def answered(self, reply: Reply, billed_tokens: int, seconds: float) -> None:
        ok, billed, prompt, computed, latency, queue, compute = self._series_of(reply.model)
        ok.inc()
        for answer in reply.answers.values():
            self._answers.labels(answer.model).inc()
        billed.inc(billed_tokens)
        prompt.inc(reply.usage.prompt_tokens)
        computed.inc(reply.usage.computed_tokens)
        latency.observe(seconds)
        queue.observe(reply.timing.queue_ms / 1000)
        compute.observe(reply.timing.compute_ms / 1000)

    def _find_series(self, model: str) -> list[Any]:
        tokens = self._billed, self._prompt, self._computed
        series = (one.labels(model) for one in (*tokens, self._latency, self._queue, self._compute))
        return [self._requests.labels(model, StatusCode.OK.name), *series]
