"""One connection to a stream, as frames that keep up with it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from threading import Event
from typing import Any

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame
from vidtext.errors import SourceError
from vidtext.locations import PIPELINE_PREFIX, is_url
from vidtext.sources.backlog import Arrival, Backlog
from vidtext.sources.clock import Clock
from vidtext.sources.decoding import Decoder, Unread
from vidtext.sources.opening import NETWORK_TIMEOUT_S, open_video
from vidtext.sources.skipping import Packet, Skipped

ALWAYS_LIVE = "rtsp", "rtmp", "rtp", "srt", "udp", "rist"
SILENCE_S = 5  # for those; HTTP streams come in segments, and get longer
NO_FRAME_S = 30
PIXELS_FOR_A_THREAD = 1920 * 1088  # each further thread delays every frame by one
# The description of an RTSP stream says enough, and probing would hold the first frame back by 3 s.
RTSP_OPTIONS = {"allowed_media_types": "video", "probesize": "32", "analyzeduration": "0", "buffer_size": "4194304"}


class Connection:
    """Close `stack` when done. A file, or a video of known length, is not `live`: none of it is dropped."""

    clock: Clock
    backlog: Backlog[Any]
    items: Iterator[Frame | Unread]
    live: bool

    def __init__(self, location: str, name: str, transport: str, stop: Event, stack: ExitStack) -> None:
        self._name, self._stop, self._latest_frame_s = name, stop, time.monotonic()
        self._failure: SourceError | None = None
        self._silence_s = SILENCE_S if location.lower().startswith(ALWAYS_LIVE) else NETWORK_TIMEOUT_S
        if location.startswith(PIPELINE_PREFIX):
            self._open_pipeline(location, stack)
        else:
            self._open_stream(location, transport, stack)

    def read(self) -> Iterator[Frame | Unread]:
        """Raises what broke the stream off, after the frames that came before."""
        try:
            for item in self.items:
                self._latest_frame_s = time.monotonic()
                yield item
        except SourceError as error:
            self._failure = self._failure or error
        if self._failure:
            raise self._failure

    def _open_stream(self, location: str, transport: str, stack: ExitStack) -> None:
        options = RTSP_OPTIONS | {"rtsp_transport": transport} if location.lower().startswith("rtsp") else {}
        container, stream = stack.enter_context(open_video(location, None, options, self._silence_s, self._name))
        decoder = Decoder(container, stream, self._name)
        self.clock = decoder.clock
        self.live = is_url(location) and (location.lower().startswith(ALWAYS_LIVE) or not decoder.stated_s)
        if not self.live:
            self.backlog = stack.enter_context(closing(Backlog(packets_of(container, None), live=False)))
            self.items = decoder.frames(decoder.packets(self._taken(self.backlog)))
            return
        stream.cctx.thread_count = max(1, stream.cctx.width * stream.cctx.height // PIXELS_FOR_A_THREAD)
        self.backlog = stack.enter_context(closing(Backlog(packets_of(container, stream), live=True)))
        self.items = decoder.frames(decoder.inspected(self._taken(self.backlog)))

    def _open_pipeline(self, location: str, stack: ExitStack) -> None:
        from vidtext.gstreamer.pipeline import Pipeline

        pipeline = stack.enter_context(Pipeline(location, self._name))
        self.clock, self.live = pipeline.clock, pipeline.live
        arrivals = (Arrival(frame, frame.time_s, True, frame.picture.nbytes) for frame in pipeline.frames())
        self.backlog = stack.enter_context(closing(Backlog(arrivals, self.live)))
        stack.callback(pipeline.interrupt)
        self.items = (item for item in self._taken(self.backlog) if isinstance(item, Frame))

    def _taken(self, backlog: Backlog[Any]) -> Iterator[Any]:
        """Ends quietly, so that the decoder gives up the frames that it holds."""
        try:
            for item in backlog.take(self._stop):
                if isinstance(item, Skipped):
                    self._latest_frame_s = time.monotonic()
                if self.live and time.monotonic() - self._latest_frame_s > NO_FRAME_S:
                    raise SourceError(f"{self._name}: no frame for {NO_FRAME_S} s")
                if item is not None:
                    yield item
        except av.FFmpegError as error:  # not chained: its text holds the whole URL
            stalled = isinstance(error, av.ExitError | TimeoutError)
            self._failure = SourceError(
                f"{self._name}: {f'no data for {self._silence_s} s' if stalled else error.strerror}"
            )
        except SourceError as error:
            self._failure = error


def packets_of(container: InputContainer, only: VideoStream | None) -> Iterator[Arrival[Packet]]:
    for packet in container.demux(only) if only else container.demux():
        if packet.size:
            stamp_s = None if packet.dts is None else float(packet.dts * packet.time_base)
            yield Arrival(packet, stamp_s, packet.is_keyframe, packet.size)
