"""The video with its text marked: H.264, upright, with the source's own timing and sound."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer, OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame
from vidtext.core.records.result import Result
from vidtext.sinks.drawing import Painter
from vidtext.sources.clock import Clock
from vidtext.sources.opening import open_sound

FORMATS = {".mp4": "mp4", ".mkv": "matroska"}
MP4_SOUND = {"aac", "ac3", "alac", "eac3", "flac", "mp3", "opus"}  # FFmpeg writes more, which few players read
AAC_LAYOUTS = {1: "mono", 6: "5.1", 8: "7.1"}
MARK = "vidtext overlay"
TICK = Fraction(1, 90_000)
BT709 = 1  # FFmpeg's code for the matrix, the primaries and the transfer alike

Timed = tuple[float, "av.Packet[Any]"]


def is_overlay(path: Path) -> bool:
    with suppress(av.FFmpegError), av.open(f"file:{path}") as container:
        return MARK in container.metadata.values()
    return False


def write_overlay(
    file: BinaryIO, suffix: str, result: Result, location: str, frames: Iterable[Frame], painter: Painter
) -> None:
    """A scan of a window gives that window, starting at 0."""
    start_s, end_s = result.timeline[0].start if result.settings["start"] else 0, result.timeline[-1].end
    with ExitStack() as stack:
        source = stack.enter_context(open_sound(location))
        out = stack.enter_context(av.open(file, "w", FORMATS[suffix]))
        out.metadata["comment"] = MARK
        video = add_video(out, result)
        sounds = {stream.index: Sound(out, stream, source) for stream in source.streams.audio if stream.cctx}
        parts = picture_packets(video, frames, painter, start_s), sound_packets(source, sounds, start_s, end_s)
        for _, packet in heapq.merge(*parts, key=lambda timed: timed[0]):
            out.mux(packet)


def add_video(out: OutputContainer, result: Result) -> VideoStream:
    rate = Fraction(result.source.frame_rate).limit_denominator(1001)
    stream = out.add_stream("libx264", rate, {"crf": "20", "preset": "superfast", "bf": "0"})
    stream.cctx.width, stream.cctx.height = (side + side % 2 for side in (result.source.width, result.source.height))
    stream.time_base = stream.cctx.time_base = TICK
    stream.cctx.colorspace = stream.cctx.color_primaries = stream.cctx.color_trc = BT709
    stream.cctx.thread_type = "AUTO"
    return stream


def picture_packets(stream: VideoStream, frames: Iterable[Frame], painter: Painter, start_s: float) -> Iterator[Timed]:
    converter = VideoReformatter()
    durations: dict[int | None, int] = {}

    def encode(picture: VideoFrame | None) -> Iterator[Timed]:
        for packet in stream.encode(picture):
            packet.duration = durations.pop(packet.pts, 0)  # the last frame's would be lost
            yield float((packet.pts or 0) * TICK), packet

    for frame in frames:
        pixels = painter.paint(frame, (stream.cctx.width, stream.cctx.height))
        picture = converter.reformat(
            VideoFrame.from_numpy_buffer(pixels, "rgb24"),
            format="yuv420p",
            dst_colorspace="ITU709",
            dst_color_range="MPEG",
        )
        picture.pts, picture.time_base = round((frame.time_s - start_s) / TICK), TICK
        durations[picture.pts] = round(frame.duration_s / TICK)
        yield from encode(picture)
    yield from encode(None)


class Sound:
    """One sound track: copied if the container takes its codec, and otherwise made AAC."""

    def __init__(self, out: OutputContainer, stream: av.AudioStream, source: InputContainer) -> None:
        playable = MP4_SOUND if out.format.name == "mp4" else out.supported_codecs
        self._copied = stream.cctx.codec.canonical_name in playable
        if self._copied:
            self._stream = out.add_stream_from_template(stream)
        else:
            self._stream = out.add_stream("aac", 48_000, layout=AAC_LAYOUTS.get(stream.cctx.channels, "stereo"))
        self._stream.metadata.update(
            {key: value for key, value in stream.metadata.items() if key in ("language", "title")}
        )
        self._origin_s = (source.start_time or 0) / av.time_base
        self._clock = Clock(self._origin_s, 0.02)

    def time_of(self, packet: "av.Packet[Any]") -> float:
        stamp_s = None if packet.pts is None else float(packet.pts * packet.time_base)
        if stamp_s is not None and not self._clock.started and stamp_s < self._origin_s:
            return stamp_s - self._origin_s  # an encoder's run-in comes before 0
        return self._clock.place(stamp_s, float((packet.duration or 0) * packet.time_base))[0]

    def packets(self, packet: "av.Packet[Any]", time_s: float) -> Iterator["av.Packet[Any]"]:
        packet.pts = packet.dts = round(time_s / packet.time_base)
        if self._copied:
            packet.stream = self._stream
            yield packet
            return
        with suppress(av.InvalidDataError):  # damaged sound becomes a gap
            for samples in packet.decode():
                yield from self._stream.encode(samples)

    def rest(self) -> list["av.Packet[Any]"]:
        return [] if self._copied else self._stream.encode()


def sound_packets(source: InputContainer, sounds: dict[int, Sound], start_s: float, end_s: float) -> Iterator[Timed]:
    with suppress(av.InvalidDataError):  # the result already lists what cannot be read
        for packet in source.demux([source.streams[index] for index in sounds]) if sounds else ():
            if packet.size:
                sound = sounds[packet.stream_index]
                time_s = sound.time_of(packet)
                if time_s < end_s and (time_s >= start_s or not start_s):
                    yield from ((time_s - start_s, part) for part in sound.packets(packet, time_s - start_s))
    yield from ((end_s, packet) for sound in sounds.values() for packet in sound.rest())
