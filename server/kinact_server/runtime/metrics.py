"""What `/metrics` reports. No label holds a stream's name, or an action."""

from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Gauge, Histogram, disable_created_metrics
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

disable_created_metrics()  # type: ignore[no-untyped-call]
_TIME_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.033, 0.1, 0.5)
_SIZE_BUCKETS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)


class Tally(Collector):
    """A counter for the event loop alone, without the lock that `Counter` takes at each count."""

    def __init__(self, name: str, meaning: str) -> None:
        self.total = 0
        self._name, self._meaning = name, meaning
        REGISTRY.register(self)

    def collect(self) -> Iterator[CounterMetricFamily]:
        yield CounterMetricFamily(self._name, self._meaning, self.total)


STREAMS = Gauge("kinact_streams", "Live senders.")
WATCHERS = Gauge("kinact_watchers", "Connected watchers.")
UPLOADS = Gauge("kinact_uploads", "Uploads under way.")
LOAD = Gauge("kinact_load", "The share of the server's core that real-time work takes.")
FRAMES = Tally("kinact_frames", "Frames that senders gave.")
EVENTS = Counter("kinact_events", "Events of live streams.", ["model", "phase"])
REFUSALS = Counter("kinact_refusals", "Refused requests, connections and messages.", ["code"])
DROPPED = Counter("kinact_dropped", "Frames and predictions that slow watchers lost.")
BATCH_SIZE = Histogram("kinact_batch_size", "Bodies in a network step.", buckets=_SIZE_BUCKETS)
QUEUE_SECONDS = Histogram(
    "kinact_queue_seconds", "The longest wait for a step, of its batch.", buckets=_TIME_BUCKETS
)
COMPUTE_SECONDS = Histogram(
    "kinact_compute_seconds", "A network step, for its batch.", buckets=_TIME_BUCKETS
)
