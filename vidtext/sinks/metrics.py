"""The streams' statuses, for Prometheus to scrape."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from vidtext.core.records.kinds import KINDS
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
    """`lost_events` gives the count for each way out, by its name."""

    def __init__(self, statuses: Sequence[Status], lost_events: Callable[[], dict[str, int]]) -> None:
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
        yield from (family for family in self._text_and_alerts() if family.samples)
        for name, count in self._lost_events().items():
            yield CounterMetricFamily(f"vidtext_{name}_lost_events", "Events not delivered", count)

    def _text_and_alerts(self) -> tuple[Metric, ...]:
        tracks = GaugeMetricFamily("vidtext_tracks", "Tracks in view", labels=["stream", "kind"])
        active = GaugeMetricFamily("vidtext_alert", "1 while it is active", labels=["stream", "alert"])
        raised = CounterMetricFamily("vidtext_alerts", "Times it became active", labels=["stream", "alert"])
        for status in self._statuses:
            counts = status.kinds
            for kind in KINDS:
                tracks.add_metric([status.name, kind], counts[kind])
            for alert in status.alerts:
                active.add_metric([status.name, alert.name], alert.is_active)
                raised.add_metric([status.name, alert.name], alert.raised)
        return tracks, active, raised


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
