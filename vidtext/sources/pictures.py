"""Decoded frames as a player would show them: upright, with square pixels."""

import struct
import threading
from dataclasses import dataclass

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, VideoReformatter

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels, Size, Yuv, YuvColours

Turn = tuple[int, ...]  # (a, b, c, d) takes a stored (x, y) to (a x + c y, b x + d y)

LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # BT.709 and BT.2020, by FFmpeg's codes
BT601_SHARES = 0.299, 0.114
UPRIGHT = 1, 0, 0, 1
BEHIND_TRANSPARENT = 128  # grey shows both black and white lettering


def turn_of(frame: VideoFrame) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return struct.unpack("2i4x2i16x", bytes(matrix)) if matrix else UPRIGHT


class Scalers(threading.local):
    """They are slow to set up, and not safe to share between threads."""

    def __init__(self) -> None:
        self.shrinker, self.converter = VideoReformatter(), VideoReformatter()


scalers = Scalers()


class Display:
    """How to show the frames of one size and format."""

    def __init__(self, frame: VideoFrame, pixel_aspect: float, turn: Turn | None = None) -> None:
        self.key = frame.width, frame.height, frame.format.name
        self.nbytes = sum(plane.buffer_size for plane in frame.planes)
        a, b, c, d = turn or turn_of(frame)
        self._transposed = abs(b) > abs(a)
        self._x_step, self._y_step = (-1 if sign < 0 else 1 for sign in ((c, b) if self._transposed else (a, d)))
        self.size = self._turned((max(1, round(frame.width * pixel_aspect)), frame.height))
        self.is_upright = (self._transposed, self._x_step, self._y_step) == (False, 1, 1)
        self._has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)

    def rgb(self, frame: VideoFrame, size: Size) -> Pixels:
        if frame.format.name == "yuv420p" and size != self.size:  # two steps take two thirds of the time of one
            frame = scalers.shrinker.reformat(frame, *self._turned(size), interpolation="AREA", threads=1)
        layout = "rgba" if self._has_alpha else "rgb24"
        pixels = scalers.converter.reformat(
            frame, *self._turned(size), layout, interpolation="AREA", threads=1
        ).to_ndarray()
        if self._has_alpha:
            opacity = pixels[..., 3:] / np.float32(255)
            pixels = (pixels[..., :3] * opacity + BEHIND_TRANSPARENT * (1 - opacity)).astype(np.uint8)
        return np.ascontiguousarray(self.upright(pixels))

    def upright(self, stored: Pixels) -> Pixels:
        """A view."""
        return (stored.swapaxes(0, 1) if self._transposed else stored)[:: self._y_step, :: self._x_step]

    def stored(self, box: Box) -> Box:
        """Both are fractions."""
        x0, x1 = (box.x0, box.x1) if self._x_step > 0 else (1 - box.x1, 1 - box.x0)
        y0, y1 = (box.y0, box.y1) if self._y_step > 0 else (1 - box.y1, 1 - box.y0)
        return Box(y0, x0, y1, x1) if self._transposed else Box(x0, y0, x1, y1)

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self._transposed else size


@dataclass(frozen=True, slots=True)
class DecodedPicture:
    frame: VideoFrame
    display: Display

    @property
    def size(self) -> Size:
        return self.display.size

    @property
    def nbytes(self) -> int:
        return self.display.nbytes

    def rgb(self, size: Size) -> Pixels:
        return self.display.rgb(self.frame, size)

    def yuv(self) -> Yuv | None:
        frame = self.frame
        if frame.format.name not in ("yuv420p", "nv12") or not self.display.is_upright:
            return None
        rows = [
            np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size) for plane in frame.planes
        ]
        if frame.format.name == "nv12":
            rows[1:] = rows[1][:, 0::2], rows[1][:, 1::2]
        widths = frame.width, (frame.width + 1) // 2, (frame.width + 1) // 2
        colours = YuvColours(*LUMA_SHARES.get(frame.colorspace, BT601_SHARES), frame.color_range == ColorRange.JPEG)
        return Yuv([plane[:, :width] for plane, width in zip(rows, widths, strict=True)], colours)
