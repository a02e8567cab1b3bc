"""The video with its text marked: H.264, upright, with the source's own timing and sound."""

from collections.abc import Iterable
from typing import BinaryIO

from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame
from vidtext.core.records.result import Result
from vidtext.sinks.drawing import Painter
from vidtext.sinks.video_file import BT709, Shown, add_video, write_video


def write_overlay(
    file: BinaryIO, suffix: str, result: Result, location: str, frames: Iterable[Frame], painter: Painter
) -> None:
    width, height = (side + side % 2 for side in (result.source.width, result.source.height))
    converter = VideoReformatter()

    def add_stream(out: OutputContainer, rate: float) -> VideoStream:
        stream = add_video(out, "libx264", rate, (width, height), {"crf": "20", "preset": "superfast", "bf": "0"})
        stream.cctx.colorspace = stream.cctx.color_primaries = stream.cctx.color_trc = BT709
        return stream

    def painted(frame: Frame) -> Shown:
        rgb = VideoFrame.from_numpy_buffer(painter.paint(frame, (width, height)), "rgb24")
        picture = converter.reformat(rgb, format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
        return Shown(picture, frame.time_s, frame.duration_s)

    write_video(file, suffix, result, add_stream, map(painted, frames), sound_from=location)
