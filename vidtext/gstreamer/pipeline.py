"""A GStreamer pipeline description as a source of frames."""

import re
import time
from collections.abc import Iterator
from itertools import count
from typing import Any, Self

from vidtext.core.records.frames import Frame
from vidtext.errors import SourceError, UsageError
from vidtext.gstreamer.buffers import CAPS, Format, frame_of, orientation_in
from vidtext.gstreamer.gst import GLib, Gst
from vidtext.locations import PIPELINE_PREFIX, public_name, without_secrets
from vidtext.sources.clock import Clock
from vidtext.sources.decoding import USUAL_RATE
from vidtext.sources.opening import NETWORK_TIMEOUT_S

TAIL = f" ! videoconvert ! {CAPS} ! appsink name=vidtext_sink sync=false max-buffers=4 enable-last-sample=false"
POLL_NS = 100_000_000


class Pipeline:
    """The description ends where raw video comes out. `stated_s` and `frame_rate` are known once a frame has come."""

    def __init__(self, location: str, name: str = "") -> None:
        self._name = name or public_name(location)
        self.clock, self.frame_rate = Clock(0, 1 / USUAL_RATE), float(USUAL_RATE)
        self.stated_s: float | None = None
        self._orientation: str | None = None
        self._interrupted = False
        try:
            description = location.removeprefix(PIPELINE_PREFIX).rstrip("! \n") + TAIL
            self._pipeline = Gst.parse_launch_full(description, None, Gst.ParseFlags.FATAL_ERRORS)
        except GLib.Error as error:  # not chained: it can quote a password
            cause = re.sub(r' to ".*"', "", without_secrets(error.message))
            raise UsageError(f"{self._name}: {cause}") from None
        self._sink = self._pipeline.get_by_name("vidtext_sink")

    def __enter__(self) -> Self:
        self._probe = self._sink.get_static_pad("sink").add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, self._see_event)
        self.live = self._pipeline.set_state(Gst.State.PAUSED) == Gst.StateChangeReturn.NO_PREROLL
        self._started = self._pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE
        return self

    def __exit__(self, *_: object) -> None:
        self._pipeline.set_state(Gst.State.NULL)
        self._sink.get_static_pad("sink").remove_probe(self._probe)  # or it would keep the pipeline alive

    def interrupt(self) -> None:
        self._interrupted = True

    def frames(self) -> Iterator[Frame]:
        described = None
        for index in count():
            if not (sample := self._next_sample()):
                if index or self._interrupted:
                    return
                raise SourceError(f"{self._name}: gave no frame")
            if described != (described := (sample.get_caps().to_string(), self._orientation)):
                format = Format(sample.get_caps(), self._orientation)
                known, duration_ns = self._pipeline.query_duration(Gst.Format.TIME)
                self.frame_rate = format.frame_rate
                self.stated_s = duration_ns / Gst.SECOND if known and duration_ns > 0 else None
            yield frame_of(sample.get_buffer(), format, sample.get_segment(), self.clock, index)

    def _next_sample(self) -> Any:
        """None at the end."""
        deadline_s = time.monotonic() + NETWORK_TIMEOUT_S
        while not self._interrupted:
            sample = self._sink.emit("try-pull-sample", POLL_NS)
            if message := self._pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):  # which drops all others
                raise SourceError(f"{self._name}: {without_secrets(message.parse_error()[0].message)}")
            if not self._started:
                raise SourceError(f"{self._name}: does not start")
            if sample or self._sink.props.eos:
                return sample
            if time.monotonic() > deadline_s:
                raise SourceError(f"{self._name}: no frame for {NETWORK_TIMEOUT_S} s")
        return None

    def _see_event(self, _pad: Any, info: Any) -> Any:
        self._orientation = orientation_in(info.get_event()) or self._orientation
        return Gst.PadProbeReturn.OK
