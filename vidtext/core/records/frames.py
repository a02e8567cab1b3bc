"""A frame: pixels that are converted only if they get scored, and the time that travels with them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import cv2
import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.boxes import Box
from vidtext.errors import UsageError

Pixels = NDArray[Any]  # uint8; OpenCV's annotations do not keep the element type
Size = tuple[int, int]  # width, height

CELL_PX = 8
LONGEST_ASPECT = 8


class Picture(Protocol):
    """Pixels in whatever form a source holds them."""

    @property
    def size(self) -> Size:
        """As displayed."""

    @property
    def nbytes(self) -> int:
        """The memory that holding it takes."""

    def rgb(self, size: Size) -> Pixels:
        """The picture as displayed, scaled to `size`: (height, width, 3) uint8."""

    def crop(self, box: Box, size: Size) -> Pixels:
        """As `rgb`, of a box in fractions of the picture. Where it reaches beyond the picture, the edge is repeated."""

    def luma(self) -> Pixels:
        """Brightness, upright, in the stored resolution and range. Do not write to it: it may be the source's own."""

    def chroma(self) -> tuple[Pixels, Pixels]:
        """U and V, likewise. They cover the picture too, often with fewer pixels."""


class YuvColours(NamedTuple):
    """`red` and `blue` are their shares in Y."""

    red: float
    blue: float
    full_range: bool

    def to_rgb(self) -> NDArray[np.float64]:
        """The matrix that takes (Y, U, V, 1) to RGB."""
        red, blue, green = self.red, self.blue, 1 - self.red - self.blue
        black, y, c = (0, 1, 2) if self.full_range else (16, 255 / 219, 255 / 112)
        u, v = c * (1 - blue), c * (1 - red)
        rows = (0, v), (-u * blue / green, -v * red / green), (u, 0)
        return np.array([(y, of_u, of_v, -y * black - 128 * (of_u + of_v)) for of_u, of_v in rows])


class Yuv(NamedTuple):
    planes: list[Pixels]  # Y, U and V, each (height, width)
    colours: YuvColours

    def crop(self, box: Box, size: Size) -> Pixels:
        return cv2.transform(cv2.merge([cut(plane, box, size) for plane in self.planes]), self.colours.to_rgb())

    def luma(self) -> Pixels:
        return self.planes[0]

    def chroma(self) -> tuple[Pixels, Pixels]:
        return self.planes[1], self.planes[2]


@runtime_checkable
class YuvPicture(Protocol):
    def yuv(self) -> Yuv | None:
        """The decoder's own planes, if they are 8-bit 4:2:0 and upright."""


class Nv12(NamedTuple):
    planes: Sequence[Any]  # for DLPack: Y as (height, width), and U and V as (height, width, 2)
    colours: YuvColours


@runtime_checkable
class Nv12Picture(Protocol):
    def nv12(self) -> Nv12 | None:
        """The decoder's own planes on a GPU, if they are 8-bit 4:2:0 and upright."""


@dataclass(frozen=True)
class ArrayPicture:
    """A `Picture` of a (height, width, 3) uint8 RGB array."""

    pixels: Pixels

    def __post_init__(self) -> None:
        if self.pixels.dtype != np.uint8 or self.pixels.shape[2:] != (3,) or not self.pixels.size:
            raise UsageError(f"a frame is (height, width, 3) uint8 RGB, not {self.pixels.shape} {self.pixels.dtype}")

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes

    def rgb(self, size: Size) -> Pixels:
        return resize(self.pixels, size)

    def crop(self, box: Box, size: Size) -> Pixels:
        return cut(self.pixels, box, size)

    def luma(self) -> Pixels:
        return self._luma

    def chroma(self) -> tuple[Pixels, Pixels]:
        return self._chroma

    @cached_property
    def _luma(self) -> Pixels:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    @cached_property
    def _chroma(self) -> tuple[Pixels, Pixels]:
        width, height = ((side + 1) // 2 for side in self.size)
        _, v, u = cv2.split(cv2.cvtColor(cv2.resize(self.pixels, (width, height)), cv2.COLOR_RGB2YCrCb))
        return u, v


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame lasts until the next one starts; `duration_s` counts only if none follows."""

    index: int
    time_s: float
    duration_s: float
    picture: Picture
    is_spare: bool = False  # its picture may not be decoded until it is looked at, which is dear

    @classmethod
    def from_rgb(cls, pixels: Pixels, index: int, time_s: float, duration_s: float) -> Frame:
        """Copies `pixels`, because the detector looks back and callers reuse their buffers."""
        return cls(index, time_s, duration_s, ArrayPicture(np.array(pixels)))


def input_size(size: Size, short_side_px: int) -> Size:
    """The size at which the network sees a picture: aspect kept, sides in whole cells."""
    scale = min(short_side_px / min(size), LONGEST_ASPECT * short_side_px / max(size))
    width, height = (CELL_PX * max(1, round(side * scale / CELL_PX)) for side in size)
    return width, height


def resize(pixels: Pixels, size: Size) -> Pixels:
    """Scale without aliasing. Halving is OpenCV's one fast area filter, and bilinear is sound for the rest."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size)


def cut(pixels: Pixels, box: Box, size: Size) -> Pixels:
    """A box in fractions, scaled as by `resize` and placed to a fraction of a pixel. Only that part is read."""
    height, width = pixels.shape[:2]
    columns, x_halvings, x_step, x_first = _sampling(box.x0 * width, box.x1 * width, size[0], width)
    rows, y_halvings, y_step, y_first = _sampling(box.y0 * height, box.y1 * height, size[1], height)
    part = pixels[rows, columns]
    for done in range(max(x_halvings, y_halvings)):
        halved = part.shape[1] >> (done < x_halvings), part.shape[0] >> (done < y_halvings)
        part = cv2.resize(part, halved, interpolation=cv2.INTER_AREA)
    places = np.array([[x_step, 0, x_first], [0, y_step, y_first]])
    return cv2.warpAffine(
        part, places, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )


def _sampling(start_px: float, end_px: float, count: int, side_px: int) -> tuple[slice, int, float, float]:
    """Along one axis: what to read, how often to halve it, and then the samples' step and the first one's place."""
    step_px = (end_px - start_px) / count
    halvings = int(math.log2(min(max(step_px, 1), side_px)))
    unit_px = 1 << halvings
    length_px = unit_px * min(math.ceil(max(0, end_px - start_px) / unit_px) + 3, side_px // unit_px)
    first_px = min(max(0, math.floor(start_px) - unit_px), side_px - length_px)
    first_sample = (start_px + step_px / 2 - first_px) / unit_px - 0.5
    return slice(first_px, first_px + length_px), halvings, step_px / unit_px, first_sample
