"""One connection to a live stream, as frames that keep up with it."""

import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from threading import Event

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame
from vidtext.errors import SourceError
from vidtext.sources.backlog import Arrival, Backlog, Pace
from vidtext.sources.breaks import Continuity, Item
from vidtext.sources.decoding import Decoder
from vidtext.sources.numbering import Packet
from vidtext.sources.skipping import Skipped

ALWAYS_LIVE = "rtsp", "rtmp", "rtp", "udp"
SILENCE_S = 5  # for those; HTTP streams come in segments, and get longer
NO_FRAME_S = 30
PIXELS_FOR_A_THREAD = 1920 * 1088  # each further thread delays every frame by one
# The description of an RTSP stream says enough, and probing would hold the first frame back by 3 s.
RTSP_OPTIONS = {"allowed_media_types": "video", "probesize": "32", "analyzeduration": "0", "buffer_size": "4194304"}


class Connection:
    def __init__(self, container: InputContainer, stream: VideoStream, name: str, pace: Pace, stack: ExitStack) -> None:
        stream.cctx.thread_count = max(1, stream.cctx.width * stream.cctx.height // PIXELS_FOR_A_THREAD)
        self._name, self._silence_s, self._latest_frame_s = name, container.read_timeout, time.monotonic()
        self._failure: SourceError | None = None
        self._decoder = Decoder(container, stream, name)
        self._backlog = stack.enter_context(closing(Backlog(packets_of(container, stream), pace)))

    def read(self, stop: Event) -> Iterator[Item]:
        """Raises what broke the stream off, after the frames that came before."""
        decoder = self._decoder
        try:
            for item in Continuity(decoder.clock).marked(decoder.frames(decoder.inspected(self._taken(stop)))):
                if isinstance(item, Frame):
                    self._latest_frame_s = time.monotonic()
                yield item
        except SourceError as error:
            self._failure = self._failure or error
        if self._failure:
            raise self._failure

    def _taken(self, stop: Event) -> Iterator[Packet | Skipped]:
        """Ends quietly, so that the decoder gives up the frames that it holds."""
        try:
            for item in self._backlog.items(stop):
                if isinstance(item, Skipped):
                    self._latest_frame_s = time.monotonic()
                if time.monotonic() - self._latest_frame_s > NO_FRAME_S:
                    self._failure = SourceError(f"{self._name}: no frame for {NO_FRAME_S} s")
                    return
                if item is not None:
                    yield item
        except av.FFmpegError as error:  # not chained: its text holds the whole URL
            stalled = isinstance(error, av.ExitError | TimeoutError)
            cause = f"no data for {self._silence_s} s" if stalled else error.strerror
            self._failure = SourceError(f"{self._name}: {cause}")


def packets_of(container: InputContainer, stream: VideoStream) -> Generator[Arrival[Packet]]:
    for packet in container.demux(stream):
        if packet.size:
            stamp_s = None if packet.dts is None else float(packet.dts * packet.time_base)
            yield Arrival(packet, stamp_s, packet.is_keyframe, packet.size)
