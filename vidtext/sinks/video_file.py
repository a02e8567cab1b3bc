"""Writes pictures as a video with the source's own timing, and its sound."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidtext.core.records.frames import Size
from vidtext.core.records.result import Result
from vidtext.sinks.sound import Sound, Timed, sound_packets
from vidtext.sources.opening import open_sound

FORMATS = {".mp4": "mp4", ".mkv": "matroska", ".mov": "mov"}
MARKS = "vidtext", "vidtext overlay"  # the second is 0.2.0's
TICKS_PER_S = 90_000  # at most
BT709 = 1  # FFmpeg's code for the matrix, the primaries and the transfer alike


class Shown(NamedTuple):
    picture: VideoFrame
    time_s: float
    duration_s: float


def is_own_video(path: Path) -> bool:
    with suppress(av.FFmpegError), av.open(f"file:{path}") as container:
        return any(value in MARKS for value in container.metadata.values())
    return False


def span_of(result: Result) -> tuple[float, float]:
    end_s = max([result.timeline[-1].end, *(end_s for _, end_s in result.unread)])
    return result.timeline[0].start if result.settings["start"] else 0, end_s


def write_video(
    file: BinaryIO,
    suffix: str,
    result: Result,
    add_stream: Callable[[OutputContainer, float], VideoStream],
    pictures: Iterable[Shown],
    sound_from: str | None,
) -> None:
    """A scan of a window gives that window, starting at 0."""
    start_s, end_s = span_of(result)
    with ExitStack() as stack:
        out = stack.enter_context(av.open(file, "w", FORMATS[suffix]))
        out.metadata["comment"] = MARKS[0]
        if result.source.timecode and not start_s:
            out.metadata["timecode"] = result.source.timecode
        parts = [picture_packets(add_stream(out, result.source.frame_rate), pictures, start_s)]
        if sound_from:
            source = stack.enter_context(open_sound(sound_from))
            sounds = {stream.index: Sound(out, stream, source) for stream in source.streams.audio if stream.cctx}
            parts.append(sound_packets(source, sounds, start_s, end_s))
        for _, packet in heapq.merge(*parts, key=lambda timed: timed[0]):
            out.mux(packet)


def add_video(
    out: OutputContainer, encoder: str, frame_rate: float, size: Size, options: dict[str, str]
) -> VideoStream:
    rate = Fraction(frame_rate).limit_denominator(1001)
    stream = out.add_stream(encoder, rate, {**options})
    assert isinstance(stream, VideoStream)
    stream.cctx.width, stream.cctx.height = size
    # A frame at the usual rate lasts a whole number of ticks.
    stream.time_base = stream.cctx.time_base = Fraction(1, rate.numerator * max(1, TICKS_PER_S // rate.numerator))
    stream.cctx.thread_type = "AUTO"
    return stream


def picture_packets(stream: VideoStream, pictures: Iterable[Shown], start_s: float) -> Iterator[Timed]:
    tick, latest = stream.cctx.time_base, -1
    durations: dict[int | None, int] = {}

    def encode(picture: VideoFrame | None) -> Iterator[Timed]:
        for packet in stream.encode(picture):
            packet.duration = durations.pop(packet.pts, 0)  # the last frame's would be lost
            yield (packet.dts or 0) * float(tick), packet

    for picture, time_s, duration_s in pictures:
        picture.time_base = tick
        picture.pts = latest = max(latest + 1, round((time_s - start_s) / float(tick)))
        picture.duration = durations[latest] = round(duration_s / float(tick))
        yield from encode(picture)
    yield from encode(None)
