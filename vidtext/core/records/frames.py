"""A frame: pixels that are converted only if they get scored, and the time that travels with them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import cv2
import numpy as np
from numpy.typing import NDArray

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


class YuvColours(NamedTuple):
    """`red` and `blue` are their shares in Y."""

    red: float
    blue: float
    full_range: bool


class Yuv(NamedTuple):
    planes: list[Pixels]  # Y, U and V, each (height, width)
    colours: YuvColours


@runtime_checkable
class YuvPicture(Protocol):
    def yuv(self) -> Yuv | None:
        """The decoder's own planes, if they are 8-bit 4:2:0 and upright."""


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


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame lasts until the next one starts; `duration_s` counts only if none follows."""

    index: int
    time_s: float
    duration_s: float
    picture: Picture

    @classmethod
    def from_rgb(cls, pixels: Pixels, index: int, time_s: float, duration_s: float) -> "Frame":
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
