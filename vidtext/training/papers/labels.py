"""MSP-Net's block labels, by its rules r1 and r2."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.blocks import Floats
from vidtext.core.records.frames import Size
from vidtext.training.canvas import line_coverage, line_height_px

Labels = NDArray[np.int64]

LEAST_COVERAGE = 0.05  # r1
SMALLEST_LINE = 10 / 500  # of the height: the paper's figure for its finest blocks, in place of r2's 36 pixels
UNKNOWN = -100  # torch's cross-entropy skips it


def line_heights_px(polygons: Sequence[Floats], size: Size) -> Floats:
    """For each pixel, the height of the tallest line over it, or 0."""
    heights_px = np.zeros(size[::-1], np.float32)
    for polygon in sorted(polygons, key=line_height_px):
        cv2.fillPoly(heights_px, [polygon.round().astype(np.int32)], line_height_px(polygon))
    return heights_px


def block_labels(text: Sequence[Floats], ignore: Sequence[Floats], size: Size, grids: Sequence[int]) -> Labels:
    """1 for text and 0 for the rest. A block that only illegible text would make a 1 is `UNKNOWN`."""
    legible, any_text = (
        line_coverage(line_heights_px(polygons, size) / np.float32(size[1]), grids, SMALLEST_LINE) > LEAST_COVERAGE
        for polygons in (text, [*text, *ignore])
    )
    return np.select([legible, any_text], [1, UNKNOWN], 0).astype(np.int64)
