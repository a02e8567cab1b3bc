"""From one stream's packets to frames with their times, and the stretches that could not be read."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import repeat

import av
from av.container import InputContainer
from av.format import Flags
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame, Picture
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.errors import UndecodableError
from vidtext.sources.breaks import Break, Item, Unread
from vidtext.sources.clock import USUAL_RATE, Clock
from vidtext.sources.damage import LOOK_AHEAD_PACKETS, Damage, stated_seconds
from vidtext.sources.deferring import Deferral, Spare, SparePicture
from vidtext.sources.numbering import Numbering, Packet
from vidtext.sources.nvdec import GpuPicture, is_on_gpu
from vidtext.sources.opening import SIZE_LIMIT, check_size
from vidtext.sources.pictures import DecodedPicture, Display
from vidtext.sources.skipping import Skipped

DECODE_ORDER_FORMATS = {"avi", "asf"}  # these store no presentation times
HIDDEN_FRAME_CODECS = {"vp8"}  # not every packet is a frame
BRIDGED_S = 0.25  # text is taken to go on through a loss this short


class Decoder:
    """Frames keep their numbers whichever are left out, by `Skipped` or by the codec's `skip_frame`."""

    def __init__(self, container: InputContainer, stream: VideoStream, name: str, may_start_late: bool = True) -> None:
        self._stream, self._name = stream, name
        self._stated_s = stated_seconds(container, stream)
        self.frame_rate = float(stream.guessed_rate or USUAL_RATE)
        self._start_s = None if container.start_time is None else container.start_time / av.time_base
        self._tick_s = float(stream.time_base or 0)
        self._use_dts = container.format.name in DECODE_ORDER_FORMATS
        self.clock = Clock(self._start_s, 1 / self.frame_rate)
        self._damage = Damage(container, stream, may_start_late)
        self._numbering, self._packets = Numbering(), 0
        self._codec_aspect = 0.0
        self._display: Display | None = None
        self._deferral: Deferral | None = None
        self._shown: DecodedPicture | None = None
        self._on_damage: Callable[[float, float], None]
        flags = Flags(container.format.flags)
        self.can_skip = not (self._use_dts or Flags.no_timestamps in flags or stream.name in HIDDEN_FRAME_CODECS)
        self.can_aim = self.can_skip and Flags.ts_discont not in flags and self._start_s is not None

    def time_of(self, packet: Packet) -> float:
        """As its frame's, if `can_aim`."""
        return math.inf if packet.pts is None else packet.pts * self._tick_s - (self._start_s or 0)

    def defer(self, stride_s: float, offset_s: float, on_damage: Callable[[float, float], None]) -> None:
        """Leaves what it can to be decoded when it is looked at. `on_damage` gets the times of what then fails."""
        if stride_s and self.can_skip and self._start_s is not None and Deferral.suits(self._stream):
            self._deferral = Deferral(self._stream, stride_s, lambda packet: offset_s + self.time_of(packet))
            self._on_damage = on_damage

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

    def inspected(self, packets: Iterable[Packet | Skipped]) -> Iterator[Packet | Skipped]:
        """As `packets`, for a live stream, which cannot wait to look ahead."""
        for packet in packets:
            if isinstance(packet, Skipped):
                self._damage.see_skip()
            else:
                self._damage.see_packet(packet)
            yield packet

    def frames(self, packets: Iterable[Packet | Skipped]) -> Iterator[Item]:
        """Damaged frames come too, since a player shows them, each after the range that it leaves unread."""
        stream, damage = self._stream, self._damage
        end_s, duration_s, delay, was_spoilt = 0.0, 1 / self.frame_rate, 0, False
        for frame in self._decoded(packets):
            if isinstance(frame, Break):
                yield frame
                continue
            if self._use_dts and not self._display:
                delay = (frame.dts or 0) - (stream.start_time or 0)  # the frames that the decoder holds back
            stamp = frame.dts and frame.dts - delay if self._use_dts else frame.pts
            if damage.is_stale(frame):
                continue
            stamp_s = None if stamp is None else stamp * self._tick_s
            time_s, duration_s = self.clock.place(stamp_s, frame.duration * self._tick_s)
            spoilt, was_spoilt = damage.spoils(frame), damage.lost_before(frame) or was_spoilt
            if (spoilt or was_spoilt) and time_s - end_s > BRIDGED_S:
                yield Break("damaged")
            if spoilt or (was_spoilt and time_s > end_s + TIME_SLACK_S):
                yield Unread(min(end_s, time_s), time_s + duration_s * spoilt)
            index = self._numbering.number(frame.pts, spoilt or was_spoilt)
            if self._deferral and (spoilt or was_spoilt):
                self._deferral.is_off = True
            if picture := self._picture(frame, time_s, time_s + duration_s):
                yield Frame(index, time_s, duration_s, picture, isinstance(picture, SparePicture))
            end_s, was_spoilt = time_s + duration_s, spoilt
        if not self._display:
            cause = "" if stream.cctx.width else f": it is damaged, or over the limit of {SIZE_LIMIT}"
            error = UndecodableError(f"{self._name}: no frame of it can be decoded{cause}")
            error.duration_s = self._packets * duration_s
            raise error
        if damage.ends_badly(duration_s):
            yield Break("damaged")
            yield Unread(end_s, max(self._stated_s or 0, end_s + duration_s * (not was_spoilt)))

    def _decoded(self, packets: Iterable[Packet | Skipped]) -> Iterator[VideoFrame | Spare | Break]:
        codec, holds_frames = self._stream.cctx, False
        for packet, is_put_off in self._deferral.sorted(packets) if self._deferral else zip(packets, repeat(False)):
            if isinstance(packet, Skipped):
                yield from self._decode(None) if holds_frames else ()
                codec.flush_buffers()
                self._damage.forget_before(packet.resume_stamp)
                self._numbering.see_skip(packet.frames)
                if packet.for_overload:
                    yield Break("overload", packet.frames)
            else:
                self._packets += 1
                self._damage.see_decoding(packet)
                if self.can_skip:
                    self._numbering.see_packet(packet, may_be_left_out=codec.skip_frame != "DEFAULT")
                yield from () if is_put_off else self._decode(packet)
            holds_frames = not isinstance(packet, Skipped)
        yield from self._decode(None)

    def _decode(self, packet: Packet | None) -> Iterator[VideoFrame | Spare]:
        """None drains the decoder."""
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            self._damage.see_error()
            frames = []
        for frame in frames:
            yield from self._deferral.shown_before(frame.pts) if self._deferral and frame.pts is not None else ()
            yield frame
        yield from self._deferral.shown_before(math.inf) if self._deferral and packet is None else ()

    def _picture(self, frame: VideoFrame | Spare, start_s: float, end_s: float) -> Picture | None:
        if isinstance(frame, VideoFrame):
            self._shown = self._decoded_picture(frame)
        if not (self._deferral and self._shown):
            return self._shown
        spare = frame if isinstance(frame, Spare) else self._deferral.decoded(frame.pts)
        if not spare:
            return self._shown
        on_damage = partial(self._on_damage, start_s, end_s)
        return SparePicture(spare, self._shown, self._shown.display, self._deferral.replay, on_damage)

    def _decoded_picture(self, frame: VideoFrame) -> DecodedPicture:
        # The codec tells the aspect of the frame that it decoded last, which may be shown a little after this one.
        aspect = (
            float(self._stream.cctx.sample_aspect_ratio or 1)
            if frame.key_frame or not self._display
            else self._codec_aspect
        )
        key = frame.width, frame.height, frame.format.name
        if not self._display or self._display.key != key or aspect != self._codec_aspect:
            # The container's aspect overrules the codec's, but it speaks of the first frames only.
            self._codec_aspect = aspect
            self._display = Display(frame, aspect if self._display else float(self._stream.sample_aspect_ratio or 1))
            check_size(*self._display.size, self._name)
        return (GpuPicture if is_on_gpu(frame) else DecodedPicture)(frame, self._display)
