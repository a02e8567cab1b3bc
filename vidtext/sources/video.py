"""Reads a video once, from start to end, as frames with their times and the stretches that could not be read."""

import re
from collections import deque
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidtext.core.frames import Frame, Size
from vidtext.errors import SourceError
from vidtext.sources.clock import Clock
from vidtext.sources.damage import LOOK_AHEAD_PACKETS, Damage, stated_seconds
from vidtext.sources.opening import SIZE_LIMIT, check_size, open_video, public_name
from vidtext.sources.pictures import DecodedPicture, Display

USUAL_RATE = 25
DECODE_ORDER_FORMATS = {"avi", "asf"}  # these store no presentation times


class Unread(NamedTuple):
    start_s: float
    end_s: float


class Video:
    """The attributes are filled in as `read` goes. `stated_s` is the header's duration, which may be wrong."""

    def __init__(self, location: str) -> None:
        self.name = public_name(location)
        self.size: Size = 0, 0
        self.stated_s: float | None = None
        self.frame_rate, self.first_frame_s = float(USUAL_RATE), 0.0
        self.timecode: str | None = None
        self._location = location
        self._display: Display | None = None

    def read(self) -> Generator[Frame | Unread]:
        with open_video(self._location) as (container, stream):
            self.stated_s = stated_seconds(container, stream)
            self.frame_rate = float(stream.guessed_rate or USUAL_RATE)
            self.timecode = start_timecode(container)
            yield from self._frames(container, stream)

    def _frames(self, container: InputContainer, stream: VideoStream) -> Iterator[Frame | Unread]:
        damage = Damage(container, stream)
        start_s = None if container.start_time is None else container.start_time / av.time_base
        duration_s = 1 / self.frame_rate
        clock, tick_s = Clock(start_s, duration_s), float(stream.time_base or 0)
        use_dts = container.format.name in DECODE_ORDER_FORMATS
        read_to_s = end_s = 0.0
        in_damage, delay = False, 0
        for index, frame in enumerate(decode(container, stream, damage)):
            if use_dts and not index:
                delay = (frame.dts or 0) - (stream.start_time or 0)  # the frames that the decoder holds back
            stamp = frame.dts and frame.dts - delay if use_dts else frame.pts
            if damage.is_stale(frame):
                continue
            time_s, duration_s = clock.place(None if stamp is None else stamp * tick_s, frame.duration * tick_s)
            end_s = time_s + duration_s
            if not index:
                self.first_frame_s = time_s
            if damage.spoils(frame):
                in_damage = True
                continue
            if in_damage and time_s > read_to_s:
                yield Unread(read_to_s, time_s)
            in_damage, read_to_s = False, end_s
            yield Frame(index, time_s, duration_s, self._picture(frame, stream))
        if not self._display:
            cause = "" if stream.cctx.width else f": it is damaged, or over the limit of {SIZE_LIMIT}"
            raise SourceError(f"{self.name}: no frame of it can be decoded{cause}")
        if damage.ends_badly(duration_s):
            yield Unread(read_to_s, max(end_s, self.stated_s or 0, read_to_s + duration_s))

    def _picture(self, frame: VideoFrame, stream: VideoStream) -> DecodedPicture:
        if not self._display or self._display.key != (frame.width, frame.height, frame.format.name):
            # The container's aspect overrules the codec's, but it speaks of the first size only.
            aspect = (stream.cctx if self._display else stream).sample_aspect_ratio
            display = Display(frame, float(aspect or 1))
            check_size(*display.size, self.name)
            self.size = self.size if self._display else display.size
            self._display = display
        return DecodedPicture(frame, self._display)


def start_timecode(container: InputContainer) -> str | None:
    """MXF has it on the container, QuickTime on a stream, and Matroska in capitals."""
    tags = [container.metadata, *(stream.metadata for stream in container.streams)]
    values = (value for metadata in tags for key, value in metadata.items() if key.lower() == "timecode")
    return next((value for value in values if re.fullmatch(r"\d\d:\d\d:\d\d[:;]\d{2,3}", value)), None)


def decode(container: InputContainer, stream: VideoStream, damage: Damage) -> Iterator[VideoFrame]:
    for packet in packets(container, stream, damage):
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            damage.see_error()


def packets(container: InputContainer, stream: VideoStream, damage: Damage) -> Iterator["av.Packet[Any] | None"]:
    """The video's packets, and then None, which drains the decoder."""
    failed = False
    ahead: deque[av.Packet[Any]] = deque()
    try:
        for packet in container.demux():
            damage.see_packet(packet)
            if packet.stream is stream and packet.size:
                ahead.append(packet)
                if len(ahead) > LOOK_AHEAD_PACKETS:
                    yield ahead.popleft()
    except av.FFmpegError:
        failed = True
    yield from ahead
    yield None
    if failed:  # only now, because the frames that the decoder still held were sound
        damage.see_error()
