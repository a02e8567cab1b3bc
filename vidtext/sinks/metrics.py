"""The streams' statuses, for Prometheus to scrape."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from vidtext.core.records.notices import Status
from vidtext.errors import OutputError

GAUGES: dict[str, tuple[str, Callable[[Status], float]]] = {
    "connected": ("1 while frames are coming", lambda status: status.state == "connected"),
    "text": ("1 while a segment is open", lambda status: status.has_text),
    "lag_seconds": ("How long a frame waits to be looked at", lambda status: status.lag_s),
}
COUNTERS = {
    "frames": "Frames looked at",
    "dropped_frames": "Frames dropped under overload",
    "gaps": "Breaks in what was looked at",
    "connections": "Times connected",
}


class Statuses(Collector):
    def __init__(self, statuses: Sequence[Status], lost_events: Callable[[], int]) -> None:
        self._statuses, self._lost_events = statuses, lost_events

    def collect(self) -> Iterator[Metric]:
        for name, (meaning, value_of) in GAUGES.items():
            gauge = GaugeMetricFamily(f"vidtext_{name}", meaning, labels=["stream"])
            for status in self._statuses:
                gauge.add_metric([status.name], value_of(status))
            yield gauge
        for name, meaning in COUNTERS.items():
            counter = CounterMetricFamily(f"vidtext_{name}", meaning, labels=["stream"])
            for status in self._statuses:
                counter.add_metric([status.name], getattr(status, name))
            yield counter
        yield CounterMetricFamily("vidtext_webhook_lost_events", "Events not delivered", self._lost_events())


@contextmanager
def serving(statuses: Statuses, host: str, port: int) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(statuses)
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise OutputError(f"metrics cannot be served at {host}:{port}: {error.strerror}") from error
    try:
        yield
    finally:
        Thread(target=server.shutdown, daemon=True).start()  # which takes half a second
