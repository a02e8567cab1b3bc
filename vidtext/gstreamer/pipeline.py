"""A GStreamer pipeline description as a source of frames."""

import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import count
from threading import Event
from typing import Any

from vidtext.core.records.frames import Frame
from vidtext.errors import SourceError, UsageError
from vidtext.gstreamer.buffers import CAPS, Format, frame_of, orientation_in
from vidtext.gstreamer.gst import GLib, Gst
from vidtext.locations import PIPELINE_PREFIX, public_name, without_secrets
from vidtext.sources.backlog import Arrival, Backlog
from vidtext.sources.breaks import Break, Continuity, Item
from vidtext.sources.clock import USUAL_RATE, Clock
from vidtext.sources.opening import NETWORK_TIMEOUT_S
from vidtext.sources.prefetch import Reader
from vidtext.sources.skipping import Skipped
from vidtext.sources.source import FrameSource

TAIL = f" ! videoconvert ! {CAPS} ! appsink name=vidtext_sink sync=false max-buffers=4 enable-last-sample=false"
POLL_NS = 100_000_000


class Pipeline(FrameSource):
    """The description ends where raw video comes out."""

    def __init__(self, location: str, name: str = "") -> None:
        super().__init__(name or public_name(location))
        self.decoder = "GStreamer"
        self._description = location.removeprefix(PIPELINE_PREFIX).rstrip("! \n") + TAIL
        self._clock, self._interrupted = Clock(0, 1 / USUAL_RATE), Event()
        self._orientation: str | None = None

    def read(self, wanted_s: Sequence[float] = (), fast: bool = False) -> Generator[Item]:
        with ExitStack() as stack:
            self._start(stack)
            yield from self._frames()

    def follow(self, stop: Event, stack: ExitStack) -> Iterator[Item]:
        self._start(stack)
        items: Iterator[Frame | Skipped | None]
        if self.is_live:
            arrivals = (Arrival(frame, frame.time_s, True, frame.picture.nbytes) for frame in self._frames())
            items = stack.enter_context(closing(Backlog(arrivals, self.pace))).items(stop)
        else:
            items = stack.enter_context(closing(Reader(self._frames()))).take(stop)
        stack.callback(self._interrupted.set)
        taken = (Break("overload", item.frames) if isinstance(item, Skipped) else item for item in items if item)
        return Continuity(self._clock).marked(taken) if self.is_live else taken

    def _start(self, stack: ExitStack) -> None:
        try:
            self._pipeline = Gst.parse_launch_full(self._description, None, Gst.ParseFlags.FATAL_ERRORS)
        except GLib.Error as error:  # not chained: it can quote a password
            cause = re.sub(r' to ".*"', "", without_secrets(error.message))
            raise UsageError(f"{self.name}: {cause}") from None
        self._sink = self._pipeline.get_by_name("vidtext_sink")
        probe = self._sink.get_static_pad("sink").add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, self._see_event)
        stack.callback(self._close, probe)
        self.is_live = self._pipeline.set_state(Gst.State.PAUSED) == Gst.StateChangeReturn.NO_PREROLL
        self._started = self._pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE

    def _close(self, probe: int) -> None:
        """The probe would keep the pipeline alive. It must not be the last to let go: the pad's lock is held then."""
        self._pipeline.set_state(Gst.State.NULL)
        self._sink.get_static_pad("sink").remove_probe(probe)

    def _frames(self) -> Generator[Frame]:
        described = None
        for index in count():
            if not (sample := self._next_sample()):
                if index or self._interrupted.is_set():
                    return
                raise SourceError(f"{self.name}: gave no frame")
            if described != (described := (sample.get_caps().to_string(), self._orientation)):
                format = Format(sample.get_caps(), self._orientation)
            frame = frame_of(sample.get_buffer(), format, sample.get_segment(), self._clock, index)
            if not index:
                known, duration_ns = self._pipeline.query_duration(Gst.Format.TIME)
                self.stated_s = duration_ns / Gst.SECOND if known and duration_ns > 0 else None
                self.size, self.first_frame_s, self.frame_rate = frame.picture.size, frame.time_s, format.frame_rate
            yield frame

    def _next_sample(self) -> Any:
        """None at the end."""
        deadline_s = time.monotonic() + NETWORK_TIMEOUT_S
        while not self._interrupted.is_set():
            sample = self._sink.emit("try-pull-sample", POLL_NS)
            if message := self._pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):  # which drops all others
                raise SourceError(f"{self.name}: {without_secrets(message.parse_error()[0].message)}")
            if not self._started:
                raise SourceError(f"{self.name}: does not start")
            if sample or self._sink.props.eos:
                return sample
            if time.monotonic() > deadline_s:
                raise SourceError(f"{self.name}: no frame for {NETWORK_TIMEOUT_S} s")
        return None

    def _see_event(self, _pad: Any, info: Any) -> Any:
        self._orientation = orientation_in(info.get_event()) or self._orientation
        return Gst.PadProbeReturn.OK
