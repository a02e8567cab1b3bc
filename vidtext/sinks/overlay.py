"""The video with its text marked: H.264, upright, with the source's own timing and sound."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
from av.container import OutputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from vidtext.core.records.frames import Frame, Size, Yuv, YuvColours, YuvPicture
from vidtext.core.records.result import Result
from vidtext.sinks.drawing import Colour, Marks, Painter
from vidtext.sinks.video_file import BT709, Shown, add_video, write_video
from vidtext.sources.pictures import BT601, BT601_SHARES, LUMA_SHARES

MATRICES = {YuvColours(*LUMA_SHARES[BT709], False): BT709, YuvColours(*BT601_SHARES, False): BT601}


def write_overlay(
    file: BinaryIO, suffix: str, result: Result, location: str, frames: Iterable[Frame], painter: Painter
) -> None:
    """It keeps the source's matrix if it can, because the way through RGB takes about as long as the encoding."""
    width, height = (side + side % 2 for side in (result.source.width, result.source.height))
    converter, frames = VideoReformatter(), iter(frames)
    first = list(islice(frames, 1))
    matrix = next((MATRICES[own.colours] for frame in first if (own := own_planes(frame, (width, height)))), BT709)

    def add_stream(out: OutputContainer, rate: float) -> VideoStream:
        stream = add_video(out, "libx264", rate, (width, height), {"crf": "20", "preset": "ultrafast", "bf": "0"})
        stream.cctx.colorspace, stream.cctx.color_primaries, stream.cctx.color_trc = matrix, BT709, BT709
        return stream

    def painted(frame: Frame) -> Shown:
        if not painter.blank and (own := own_planes(frame, (width, height))) and MATRICES[own.colours] == matrix:
            return Shown(marked_copy(own, painter.marks_on(frame)), frame.time_s, frame.duration_s)
        rgb = VideoFrame.from_numpy_buffer(painter.paint(frame, (width, height)), "rgb24")
        picture = converter.reformat(
            rgb, format="yuv420p", dst_colorspace="ITU709" if matrix == BT709 else "ITU601", dst_color_range="MPEG"
        )
        return Shown(picture, frame.time_s, frame.duration_s)

    write_video(file, suffix, result, add_stream, map(painted, chain(first, frames)), sound_from=location)


def own_planes(frame: Frame, size: Size) -> Yuv | None:
    """If the encoder can take them as they are."""
    own = frame.picture.yuv() if isinstance(frame.picture, YuvPicture) else None
    return own if own and own.luma().shape == size[::-1] and own.colours in MATRICES else None


def marked_copy(source: Yuv, marks: Marks) -> VideoFrame:
    height, width = source.luma().shape
    packed = np.empty((height * 3 // 2, width), np.uint8)
    planes = packed[:height, :, None], *packed[height:].reshape(2, height // 2, width // 2, 1)
    to_yuv = np.linalg.inv([*source.colours.to_rgb(), (0, 0, 0, 1)])

    def channel(number: int, rgb: Colour) -> Colour:
        return [round(to_yuv[number] @ [*rgb, 1])]

    for number, (plane, own) in enumerate(zip(planes, source.planes, strict=True)):
        plane[..., 0] = own
        marks.draw(plane, partial(channel, number))
    return VideoFrame.from_numpy_buffer(packed, "yuv420p")
