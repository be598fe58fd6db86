"""What `/metrics` reports. No label holds anything that a client wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_TEXTS = (1, 2, 4, 8, 16, 32, 64)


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
        self.results = Counter("stx_results", "Texts rewritten", ["status"], registry=registry)
        self.batches = Histogram(
            "stx_batch_texts", "Texts given to the model at once", buckets=_TEXTS, registry=registry
        )
        self.queued = Gauge("stx_queue_texts", "Texts waiting or in work", registry=registry)
