"""Decoded frames as a player would show them: upright, with square pixels."""

import struct
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, VideoReformatter

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import ArrayPicture, Pixels, Size, Yuv, YuvColours

Turn = tuple[int, ...]  # (a, b, c, d) takes a stored (x, y) to (a x + c y, b x + d y)

LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # BT.709 and BT.2020, by FFmpeg's codes
BT601_SHARES = 0.299, 0.114
BT601, BT2020 = 6, 9
# FFmpeg's scaler refuses every other matrix. The nearest one gets the brightness right, and the hues roughly.
MATRICES = {code: code for code in (0, 1, 2, 4, 5, 6, 7)} | dict.fromkeys(range(9, 16), BT2020)
UPRIGHT = 1, 0, 0, 1
PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (410, 411, 420, 422, 440, 444)}
BEHIND_TRANSPARENT = 128  # grey shows both black and white lettering


def turn_of(frame: VideoFrame) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return struct.unpack("2i4x2i16x", bytes(matrix)) if matrix else UPRIGHT


def convertible(frame: VideoFrame) -> VideoFrame:
    frame.colorspace = MATRICES.get(frame.colorspace, BT601)
    return frame


def colours_of(frame: VideoFrame) -> YuvColours:
    full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    return YuvColours(*LUMA_SHARES.get(convertible(frame).colorspace, BT601_SHARES), full_range)


class Scalers(threading.local):
    """They are slow to set up, and not safe to share between threads."""

    def __init__(self) -> None:
        self.shrinker, self.converter, self.flattener = VideoReformatter(), VideoReformatter(), VideoReformatter()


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
        self.is_plain = self.is_upright and frame.format.name in ("yuv420p", "nv12")
        self.pixel_aspect = pixel_aspect
        self.has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)

    def rgb(self, frame: VideoFrame, size: Size) -> Pixels:
        frame = convertible(frame)
        if frame.format.name == "nv12":  # so that it gives exactly what the same picture in three planes does
            frame = scalers.flattener.reformat(frame, format="yuv420p", threads=1)
        if frame.format.name == "yuv420p" and size != self.size:  # two steps take two thirds of the time of one
            frame = scalers.shrinker.reformat(frame, *self._turned(size), interpolation="AREA", threads=1)
        layout = "rgba" if self.has_alpha else "rgb24"
        pixels = scalers.converter.reformat(
            frame, *self._turned(size), layout, interpolation="AREA", threads=1
        ).to_ndarray()
        if self.has_alpha:
            opacity = pixels[..., 3:] / np.float32(255)
            pixels = (pixels[..., :3] * opacity + BEHIND_TRANSPARENT * (1 - opacity)).astype(np.uint8)
        return np.ascontiguousarray(self.upright(pixels))

    def planes(self, frame: VideoFrame) -> Yuv | ArrayPicture:
        """Upright, at the stored resolution. Those of 8-bit YUV are the frame's own."""
        if frame.format.name not in PLANAR and frame.format.name != "nv12":
            if self.has_alpha or frame.format.is_rgb:
                return ArrayPicture(self.rgb(frame, self._turned((frame.width, frame.height))))
            frame = scalers.flattener.reformat(convertible(frame), format="yuv420p", threads=1)
        depths = (1, 2) if frame.format.name == "nv12" else (1, 1, 1)
        stored: list[Pixels] = [
            np.ndarray((plane.height, plane.width, depth), np.uint8, memoryview(plane), 0, (plane.line_size, depth, 1))
            for plane, depth in zip(frame.planes, depths, strict=True)
        ]
        return self.yuv(stored, colours_of(frame))

    def yuv(self, stored: list[Pixels], colours: YuvColours) -> Yuv:
        """Views of planes that are each (height, width, channels)."""
        return Yuv([self.upright(plane[..., n]) for plane in stored for n in range(plane.shape[2])], colours)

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


class PlanarPicture:
    """A picture that answers from its planes, which it finds when they are first needed, and keeps."""

    display: Display

    @property
    def size(self) -> Size:
        return self.display.size

    @property
    def nbytes(self) -> int:
        return self.display.nbytes

    def yuv(self) -> Yuv | None:
        return self._planes if self.display.is_plain and isinstance(self._planes, Yuv) else None

    def crop(self, box: Box, size: Size) -> Pixels:
        return self._planes.crop(box, size)

    def luma(self) -> Pixels:
        return self._planes.luma()

    def chroma(self) -> tuple[Pixels, Pixels]:
        return self._planes.chroma()

    @cached_property
    def _planes(self) -> Yuv | ArrayPicture:
        raise NotImplementedError


@dataclass(frozen=True)
class DecodedPicture(PlanarPicture):
    frame: VideoFrame
    display: Display

    def rgb(self, size: Size) -> Pixels:
        return self.display.rgb(self.frame, size)

    @cached_property
    def _planes(self) -> Yuv | ArrayPicture:
        return self.display.planes(self.frame)
