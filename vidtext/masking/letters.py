"""Which pixels of an area are letters, with their outline and shadow."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.blocks import Floats
from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Picture, Pixels, Size
from vidtext.core.records.scoring import LETTERS_LINE_PX, Scorer
from vidtext.masking.areas import Area

MOST_ENLARGEMENT, MOST_CROP_PX = 3, 1280 * 720
LETTER_FROM = 0.3  # below a half, since a pixel too many does less harm than one too few


class Window(NamedTuple):
    """Whole pixels of a mask of `size`, and the size at which the network is shown them."""

    pixels: Box
    size: Size
    crop_size: Size

    @classmethod
    def around(cls, area: Area, size: Size) -> Window:
        x0, y0, x1, y1 = area.grown(size).box.scaled(*size)
        x0, y0 = min(math.floor(x0), size[0] - 1), min(math.floor(y0), size[1] - 1)
        pixels = Box(x0, y0, max(math.ceil(x1), x0 + 1), max(math.ceil(y1), y0 + 1))
        line_px = max(1, area.line_height * size[1])
        scale = min(LETTERS_LINE_PX / line_px, MOST_ENLARGEMENT, math.sqrt(MOST_CROP_PX / pixels.area))
        return cls(pixels, size, (math.ceil(pixels.width * scale), math.ceil(pixels.height * scale)))

    def widened(self, x_px: int, y_px: int) -> Window:
        """By this many of the crop's pixels on each side, and only to be cropped."""
        step, (width, height) = self.pixels.width / self.crop_size[0], self.crop_size
        pixels = self.pixels.grown(x_px * step, y_px * self.pixels.height / height)
        return Window(pixels, self.size, (width + 2 * x_px, height + 2 * y_px))

    def crop(self, picture: Picture) -> Pixels:
        return picture.crop(self.pixels.scaled(1 / self.size[0], 1 / self.size[1]), self.crop_size)

    def lay(self, chances: Floats, mask: Pixels) -> None:
        """Whitens the letters of a crop in the whole `mask`."""
        part = mask[self.pixels.slices]
        part[cv2.resize(chances, part.shape[::-1]) >= LETTER_FROM] = 255


def letters_in(crop: Pixels, scorer: Scorer) -> Floats:
    chances: Floats = scorer.letters(crop).max(axis=0).astype(np.float32)
    return chances
