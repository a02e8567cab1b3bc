"""Decoded frames as a player would show them: upright, with square pixels."""

import struct
from dataclasses import dataclass

import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from vidtext.core.frames import Pixels, Size

BEHIND_TRANSPARENT = 128  # grey shows both black and white lettering


class Display:
    """How to show the frames of one size and format."""

    def __init__(self, frame: VideoFrame, pixel_aspect: float) -> None:
        self.key = frame.width, frame.height, frame.format.name
        self.nbytes = sum(plane.buffer_size for plane in frame.planes)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d, *_ = struct.unpack("9i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        # The matrix takes a stored (x, y) to (a x + c y, b x + d y).
        self._transposed = abs(b) > abs(a)
        self._x_step, self._y_step = (-1 if sign < 0 else 1 for sign in ((c, b) if self._transposed else (a, d)))
        self.size = self._turned((max(1, round(frame.width * pixel_aspect)), frame.height))
        self._has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
        self._shrinker, self._scaler = VideoReformatter(), VideoReformatter()

    def rgb(self, frame: VideoFrame, size: Size) -> Pixels:
        if frame.format.name == "yuv420p" and size != self.size:  # two steps take two thirds of the time of one
            frame = self._shrinker.reformat(frame, *self._turned(size), interpolation="AREA", threads=1)
        layout = "rgba" if self._has_alpha else "rgb24"
        pixels = self._scaler.reformat(frame, *self._turned(size), layout, interpolation="AREA", threads=1).to_ndarray()
        if self._has_alpha:
            opacity = pixels[..., 3:] / np.float32(255)
            pixels = (pixels[..., :3] * opacity + BEHIND_TRANSPARENT * (1 - opacity)).astype(np.uint8)
        if self._transposed:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[:: self._y_step, :: self._x_step])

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
