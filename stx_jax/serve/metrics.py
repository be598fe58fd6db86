"""What `/metrics` reports. No label holds anything that a client wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from stx_jax.checks.facts import names_a_fact
from stx_jax.checks.protocol import NO_STYLE, OFF_STYLE
from stx_jax.rewriting.planning import UNKNOWN_LANGUAGE
from stx_jax.rewriting.results import Result

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_TEXTS = (1, 2, 4, 8, 16, 32, 64)
_CONFIDENCES = tuple(tenths / 10 for tenths in range(1, 11))
_FLAGS = {
    *(NO_STYLE, OFF_STYLE, UNKNOWN_LANGUAGE, "partly in another style", "awkward wording"),
    *("meaning changed", "a name or number changed", "unchanged", "empty", "too long to judge"),
}


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "stx_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "stx_request_seconds", "Time to answer", ["route"], buckets=_SECONDS, registry=registry
        )
        self._results = Counter("stx_results", "Texts rewritten", ["status"], registry=registry)
        self.batches = Histogram(
            "stx_batch_texts", "Texts given to the model at once", buckets=_TEXTS, registry=registry
        )
        self.queued = Gauge("stx_queue_texts", "Texts waiting or in work", registry=registry)
        self._confidence = Histogram(
            "stx_confidence",
            "The critic's confidence in the best rewrite of each text that changed",
            buckets=_CONFIDENCES,
            registry=registry,
        )
        self._flags = Counter(
            "stx_flags", "Texts whose best rewrite has the flag", ["flag"], registry=registry
        )

    def count(self, result: Result) -> None:
        best = result.rewrites[0]
        self._results.labels(result.status).inc()
        if best.confidence is not None and best.text != result.source:
            self._confidence.observe(best.confidence)
        for kind in set(map(_kind, best.flags)):
            self._flags.labels(kind).inc()


def _kind(flag: str) -> str:
    """A flag about a fact quotes the client's words, and a plugin's flag may."""
    if names_a_fact([flag]):
        return flag.partition(" ")[0]
    return flag if flag in _FLAGS else "other"
