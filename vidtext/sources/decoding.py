"""From one stream's packets to frames with their times, and the stretches that could not be read."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
from av.container import InputContainer
from av.format import Flags
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame, Size
from vidtext.errors import SourceError
from vidtext.sources.clock import Clock
from vidtext.sources.damage import LOOK_AHEAD_PACKETS, Damage, stated_seconds
from vidtext.sources.opening import SIZE_LIMIT, check_size
from vidtext.sources.pictures import DecodedPicture, Display
from vidtext.sources.skipping import Packet, Skipped

USUAL_RATE = 25
DECODE_ORDER_FORMATS = {"avi", "asf"}  # these store no presentation times
HIDDEN_FRAME_CODECS = {"vp8"}  # not every packet is a frame


class Unread(NamedTuple):
    start_s: float
    end_s: float


class Decoder:
    """`size` and `first_frame_s` are known once a frame has come. `stated_s` is the header's, and may be wrong."""

    def __init__(self, container: InputContainer, stream: VideoStream, name: str) -> None:
        self._stream, self._name = stream, name
        self.stated_s = stated_seconds(container, stream)
        self.frame_rate = float(stream.guessed_rate or USUAL_RATE)
        self.size: Size = 0, 0
        self.first_frame_s = 0.0
        self._start_s = None if container.start_time is None else container.start_time / av.time_base
        self._tick_s = float(stream.time_base or 0)
        self._use_dts = container.format.name in DECODE_ORDER_FORMATS
        self.clock = Clock(self._start_s, 1 / self.frame_rate)
        self._damage = Damage(container, stream)
        self._display: Display | None = None
        flags = Flags(container.format.flags)
        self.can_skip = not (self._use_dts or Flags.no_timestamps in flags or stream.name in HIDDEN_FRAME_CODECS)
        self.can_aim = self.can_skip and Flags.ts_discont not in flags and self._start_s is not None

    def time_of(self, packet: Packet) -> float:
        """As its frame's, if `can_aim`."""
        return math.inf if packet.pts is None else packet.pts * self._tick_s - (self._start_s or 0)

    def packets(self, demuxed: Iterable[Packet]) -> Iterator[Packet]:
        """The video's packets, out of those of every stream."""
        ahead: deque[Packet] = deque()
        try:
            for packet in demuxed:
                self._damage.see_packet(packet)
                if packet.stream is self._stream and packet.size:
                    ahead.append(packet)
                    if len(ahead) > LOOK_AHEAD_PACKETS:
                        yield ahead.popleft()
        except av.FFmpegError:
            self._damage.see_break()
        yield from ahead

    def inspected(self, packets: Iterable["Packet | Skipped"]) -> Iterator["Packet | Skipped"]:
        """As `packets`, for a live stream, which cannot wait to look ahead."""
        for packet in packets:
            if isinstance(packet, Skipped):
                self._damage.see_skip()
            else:
                self._damage.see_packet(packet)
            yield packet

    def frames(self, packets: Iterable["Packet | Skipped"]) -> Iterator[Frame | Unread]:
        stream, damage = self._stream, self._damage
        read_to_s = end_s = 0.0
        in_damage, delay, duration_s = False, 0, 1 / self.frame_rate
        for index, frame in self._numbered(packets):
            if self._use_dts and not index:
                delay = (frame.dts or 0) - (stream.start_time or 0)  # the frames that the decoder holds back
            stamp = frame.dts and frame.dts - delay if self._use_dts else frame.pts
            if damage.is_stale(frame):
                continue
            stamp_s = None if stamp is None else stamp * self._tick_s
            time_s, duration_s = self.clock.place(stamp_s, frame.duration * self._tick_s)
            if not end_s:
                self.first_frame_s = time_s
            end_s = time_s + duration_s
            if damage.spoils(frame):
                in_damage = True
                continue
            if in_damage and time_s > read_to_s:
                yield Unread(read_to_s, time_s)
            in_damage, read_to_s = False, end_s
            yield Frame(index, time_s, duration_s, self._picture(frame))
        if not self._display:
            cause = "" if stream.cctx.width else f": it is damaged, or over the limit of {SIZE_LIMIT}"
            raise SourceError(f"{self._name}: no frame of it can be decoded{cause}")
        if damage.ends_badly(duration_s):
            yield Unread(read_to_s, max(end_s, self.stated_s or 0, read_to_s + duration_s))

    def _numbered(self, packets: Iterable["Packet | Skipped"]) -> Iterator[tuple[int, VideoFrame]]:
        count, holds_frames = 0, False
        for packet in packets:
            skip = isinstance(packet, Skipped)
            if holds_frames or not skip:
                frames = self._decode(None if isinstance(packet, Skipped) else packet)
                yield from enumerate(frames, count)
                count += len(frames)
            if isinstance(packet, Skipped):
                self._stream.cctx.flush_buffers()
                self._damage.forget_before(packet.resume_stamp)
                count += packet.frames
            holds_frames = not skip
        yield from enumerate(self._decode(None), count)

    def _decode(self, packet: "Packet | None") -> list[VideoFrame]:
        """None drains the decoder."""
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self._damage.see_error()
            return []

    def _picture(self, frame: VideoFrame) -> DecodedPicture:
        if not self._display or self._display.key != (frame.width, frame.height, frame.format.name):
            # The container's aspect overrules the codec's, but it speaks of the first size only.
            aspect = (self._stream.cctx if self._display else self._stream).sample_aspect_ratio
            display = Display(frame, float(aspect or 1))
            check_size(*display.size, self._name)
            self.size = self.size if self._display else display.size
            self._display = display
        return DecodedPicture(frame, self._display)
