"""A training picture under construction, with what is known of its text, and the labels that follow from it."""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.lines import MARKED_SHARE
from vidtext.core.records.blocks import BLOCKS, FINEST, GRIDS, Floats, reduce_blocks
from vidtext.core.records.frames import Pixels, Size
from vidtext.core.records.scoring import MAP_STRIDE

LEGIBLE_HEIGHT = 0.015  # of the short side; smaller text is neither asked for nor held against the network
FINE_PRINT_HEIGHT = 0.008  # but long, crisp overlays are, which the verifier can read in a source of more pixels
THINNEST_MARK_PX = 5  # or no cell might be over half full
SUBPIXEL_BITS = 4


class Sample(NamedTuple):
    """A weight of 0 means that the answer is not known, and a teacher may give it."""

    picture: Pixels
    text: Floats
    text_weight: Floats
    height: Floats  # of the line over the short side; 0 outside text
    blocks: Floats
    blocks_weight: Floats
    origin: Floats  # above 0 on overlaid text and below 0 on scene text, by as much as that is trusted


def log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def corners(x: float, y: float, width: float, height: float) -> Floats:
    return np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]], np.float32)


def line_height_px(polygon: Floats) -> float:
    """The short side of the rectangle with this area and perimeter, which also suits curved lines."""
    half_perimeter, area = cv2.arcLength(polygon, True) / 2, cv2.contourArea(polygon)
    return (half_perimeter - math.sqrt(max(0, half_perimeter**2 - 4 * area))) / 2


class Canvas:
    def __init__(self, picture: Pixels, short_side_px: int, weight: float) -> None:
        self.picture = picture
        self.short_side_px = short_side_px
        shape = (picture.shape[0] // MAP_STRIDE, picture.shape[1] // MAP_STRIDE)
        self.height = np.zeros(shape, np.float32)
        self.weight = np.full(shape, weight, np.float32)
        self.origin = np.zeros(shape, np.float32)
        self.marks = np.zeros(picture.shape[:2], np.uint8)
        self.letters: Pixels | None = None  # if wanted, (2, height, width): their fill, and that with its trimmings

    @property
    def size(self) -> Size:
        return self.picture.shape[1], self.picture.shape[0]

    def mark_text(self, polygon: Floats, origin: float = 0, exact: bool = False) -> None:
        """Label a line of text, unless it is too small, or too far outside the picture, to be read.

        Unless the polygon is `exact`, nothing is said of the cells along its edge.
        """
        height_px = line_height_px(polygon)
        shown = np.ptp(np.clip(polygon, 0, self.size), axis=0)
        whole = np.ptp(polygon, axis=0)
        cut_off = (shown < 0.7 * np.minimum(whole, 2 * height_px)).any()
        is_fine_print = exact and origin > 0 and whole[0] > 6 * height_px
        if cut_off or height_px < (FINE_PRINT_HEIGHT if is_fine_print else LEGIBLE_HEIGHT) * self.short_side_px:
            self.mark_unknown(polygon)
            return
        outline = self._in_cells(polygon, inset=0.35)  # fillPoly takes every cell that it touches
        if not exact:
            cv2.polylines(
                self.weight, [self._in_cells(polygon)], True, 0.0, 1 + int(height_px / 24), shift=SUBPIXEL_BITS
            )
        for layer, value in (self.height, height_px / self.short_side_px), (self.weight, 1.0), (self.origin, origin):
            cv2.fillPoly(layer, [outline], value, shift=SUBPIXEL_BITS)
        in_pixels = [np.round((polygon - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)]
        cv2.fillPoly(self.marks, in_pixels, 255, shift=SUBPIXEL_BITS)
        # A stroke along the edge trims the mark to its share of the line, or thickens it.
        trim_px = round((height_px + 1 - max(THINNEST_MARK_PX, MARKED_SHARE * height_px)) / 2 - 0.05)
        if trim_px:
            thickness = 2 if trim_px < 0 else max(1, 2 * trim_px - 2)
            cv2.polylines(self.marks, in_pixels, True, 255 * (trim_px < 0), thickness, shift=SUBPIXEL_BITS)

    def mark_unknown(self, polygon: Floats) -> None:
        cv2.fillPoly(self.weight, [self._in_cells(polygon, inset=-1)], 0.0, shift=SUBPIXEL_BITS)

    def forget_lines_under(self, height: float) -> None:
        lost = (self.height > 0) & (self.height < height)
        self.height[lost] = self.weight[lost] = 0

    def is_free(self, polygon: Floats) -> bool:
        x, y, width, height = cv2.boundingRect(np.maximum(polygon / MAP_STRIDE, 0))
        return not self.height[y : y + height, x : x + width].any()

    def paste(self, tile: Canvas, x: int, y: int) -> None:
        for name, stride in ("picture", 1), ("marks", 1), ("height", 4), ("weight", 4), ("origin", 4):
            part = getattr(tile, name)
            getattr(self, name)[y // stride :, x // stride :][: part.shape[0], : part.shape[1]] = part

    def sample(self) -> Sample:
        blocks, settled = block_labels(self.height)
        # Only an unknown area, not the thin unknown rim of a line, can hide text.
        hidden = cv2.erode((self.weight == 0).view(np.uint8), np.ones((2, 2), np.uint8))
        known = blocks | (settled & (reduce_blocks(hidden, np.max) == 0))
        trust = np.where(blocks, 1, reduce_blocks(self.weight, np.mean))
        covered = cv2.resize(self.marks, self.height.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
        text, blocks_weight = np.clip(1.6 * covered - 0.3, 0, 1, dtype=np.float32), (known * trust).astype(np.float32)
        return Sample(
            self.picture, text, self.weight, self.height, blocks.astype(np.float32), blocks_weight, self.origin
        )

    @staticmethod
    def _in_cells(polygon: Floats, inset: float = 0) -> Pixels:
        cells = polygon / MAP_STRIDE - 0.5
        cells -= inset * np.sign(cells - cells.mean(axis=0))
        return np.asarray(np.round(cells * 2**SUBPIXEL_BITS), np.int32)


def line_coverage(height: Floats, grids: Sequence[int], least_height: float) -> Floats:
    """The share of each block under lines of over half its height, or, in the last grid, of over `least_height`."""
    tall = {grid: height > (least_height if grid == grids[-1] else 0.5 / grid) for grid in grids}
    return np.concatenate([reduce_blocks(cells, np.mean, [grid]) for grid, cells in tall.items()])


def block_labels(height: Floats) -> tuple[Pixels, Pixels]:
    """Which blocks are text by the paper's two rules, and which are clearly not.

    Lines over half a block's height must cover 5% of it. In the finest grid any legible line counts, and 1%.
    Blocks that just miss a rule are neither.
    """
    tallest_near = reduce_blocks(cv2.dilate(height, np.ones((3, 3), np.uint8)), np.max)
    near_miss_height = np.where(FINEST, 0, [0.4 / block.grid for block in BLOCKS])
    return line_coverage(height, GRIDS, 0) > np.where(FINEST, 0.01, 0.05), tallest_near <= near_miss_height
