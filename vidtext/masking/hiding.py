"""Hides areas of a picture, in place, in whatever planes and depth it has. Nothing of their detail is left to restore.

Whole boxes are hidden, because a mask in the shape of the letters could itself be read.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels, Size
from vidtext.masking.areas import Area

CELL_LINES = 1.2  # a blur keeps one colour for each square of this side
INPAINTED_SHORT_SIDE_PX, INPAINT_RADIUS_PX = 120, 2  # it gives only smooth colour, so more would be time wasted
BLUR_SAMPLES, INPAINT_SAMPLES = 16, 2


class Plane(NamedTuple):
    """`pixels` are upright, as (height, width, channels), and `black` has a value for each channel."""

    pixels: Pixels
    black: Sequence[float]


def hide(planes: Sequence[Plane], areas: Sequence[Area], style: str, size: Size) -> None:
    """`size` is the picture's as displayed."""
    areas = [area for area in areas if area.box.area]
    for plane in planes if areas else ():
        if style == "inpaint":
            inpaint(plane, [area.box for area in areas], planes[0].pixels.shape)
            continue
        for area in areas:
            patch = plane.pixels[covering(area.box, plane.pixels)]
            patch[:] = plane.black if style == "fill" else blurred(patch, area, size)


def covering(box: Box, pixels: Pixels) -> tuple[slice, slice]:
    """Every pixel that a box in fractions touches."""
    x0, y0, x1, y1 = box.scaled(pixels.shape[1], pixels.shape[0])
    return slice(max(0, math.floor(y0)), math.ceil(y1)), slice(max(0, math.floor(x0)), math.ceil(x1))


def blurred(patch: Pixels, area: Area, size: Size) -> Pixels:
    box, cell_px = area.box.scaled(*size), max(CELL_LINES * area.line_height * size[1], 4)
    cells = shrunk(patch, (math.ceil(box.width / cell_px), math.ceil(box.height / cell_px)), BLUR_SAMPLES)
    return cv2.resize(cv2.blur(cells, (3, 3)), patch.shape[1::-1]).reshape(patch.shape)


def inpaint(plane: Plane, boxes: Sequence[Box], largest: tuple[int, ...]) -> None:
    """All the boxes at once, so that no text is the source for another's."""
    pixels, scale = plane.pixels, min(1, INPAINTED_SHORT_SIDE_PX / min(largest[:2]))
    height, width = (max(2, round(side * scale)) for side in pixels.shape[:2])
    small = shrunk(pixels, (width, height), INPAINT_SAMPLES)
    mask = np.zeros((height, width), np.uint8)
    for box in boxes:
        mask[covering(box, mask)] = 1
    small[mask > 0] = plane.black  # which stays, if there is nothing around
    channels = [cv2.inpaint(channel, mask, INPAINT_RADIUS_PX, cv2.INPAINT_NS) for channel in cv2.split(small)]
    painted = cv2.merge(channels)
    for rows, columns in (covering(box, mask) for box in boxes):
        cells = Box(columns.start, rows.start, columns.stop, rows.stop)
        patch = pixels[covering(cells.scaled(1 / width, 1 / height), pixels)]
        patch[:] = cv2.resize(painted[rows, columns], patch.shape[1::-1]).reshape(patch.shape)


def shrunk(pixels: Pixels, size: Size, samples: int) -> Pixels:
    """Each pixel is the mean of a square of `samples` a side, which is much quicker than that of all."""
    spread = cv2.resize(pixels, (samples * size[0], samples * size[1]))
    return cv2.resize(spread, size, interpolation=cv2.INTER_AREA).reshape(size[1], size[0], -1)
