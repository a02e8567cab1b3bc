"""How a line, and the camera, have moved from one look to another. All is in pixels of the network's input."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.boxes import Box
from vidtext.core.records.frames import Pixels
from vidtext.core.records.looks import Look
from vidtext.core.tracking.parameters import HINTED_FROM

Shift = complex  # x + y j, so that shifts add, scale and have a length

LOCATED_LINE_PX = 9  # a line is sought in a picture that is halved for as long as it stays this high
LONGEST_TEMPLATE = 12  # heights
CAMERA_HALVINGS, CAMERA_POINTS, LEAST_POINTS = 2, 40, 6


class Located(NamedTuple):
    shift: Shift
    correlation: float


def shifted(box: Box, shift: Shift) -> Box:
    return box.shifted(shift.real, shift.imag)


def locate(box: Box, before: Look, after: Look, guess: Shift, reach_px: float) -> Located:
    """To a fraction of a pixel. What is sought is the box's middle, less any part that may leave the picture."""
    across = min(box.width, box.height)
    halvings = max(0, int(math.log2(max(across, 1) / LOCATED_LINE_PX)))
    scale, was, now = 1 << halvings, before.grey(halvings), after.grey(halvings)
    reach_px = max(reach_px, 2 * scale)
    box = box.within(before.bounds).within(shifted(after.bounds, -guess))
    inner = box.within(shifted(after.bounds, -guess).grown(-reach_px, box.height))
    box = inner if inner.width > 2 * across else box
    box = box.grown(*(min(1, (LONGEST_TEMPLATE * across - side) / 2) for side in (box.width, box.height)))
    rows, columns = box.scaled(1 / scale, 1 / scale).slices
    wide_rows, wide_columns = shifted(box, guess).grown(reach_px, reach_px).scaled(1 / scale, 1 / scale).slices
    template, field = was[rows, columns], now[wide_rows, wide_columns]
    if min(template.shape) < 3 or template.shape[0] > field.shape[0] or template.shape[1] > field.shape[1]:
        return Located(guess, 0)
    correlations = cv2.matchTemplate(strokes(field), strokes(template), cv2.TM_CCOEFF_NORMED)
    least, best, _, (x, y) = cv2.minMaxLoc(correlations)
    found = complex(summit(correlations[y], x), summit(correlations[:, x], y))
    corner = complex(wide_columns.start - columns.start, wide_rows.start - rows.start)
    return Located(scale * (corner + found), best if best > least else 0)  # a blank matches everywhere


def strokes(grey: Pixels) -> Pixels:
    """Thin upright ridges: the border of a band matches at every shift along it, and a background has broad edges."""
    return cv2.Sobel(grey, cv2.CV_32F, 2, 0, borderType=cv2.BORDER_REPLICATE)


def summit(values: NDArray[Any], at: int) -> float:
    if not 0 < at < len(values) - 1:
        return at
    left, top, right = values[at - 1 : at + 2].tolist()
    return float(at + (right - left) / (4 * top - 2 * left - 2 * right + 1e-9))


class Camera(NamedTuple):
    """Takes a place p to `zoom * p + pan`. A complex zoom turns too."""

    zoom: complex
    pan: Shift

    def shift_of(self, box: Box) -> Shift:
        return (self.zoom - 1) * complex(box.x0 + box.x1, box.y0 + box.y1) / 2 + self.pan


def camera_between(before: Look, after: Look) -> Camera | None:
    """From corners away from any text. None if too few agree, as on a plain ground or at a cut."""
    scale, was, now = 1 << CAMERA_HALVINGS, before.grey(CAMERA_HALVINGS), after.grey(CAMERA_HALVINGS)
    clear = np.ones_like(was)
    if not before.is_searched:
        hinted = cv2.dilate(before.hints, np.ones((3, 3), np.uint8)) >= HINTED_FROM
        clear -= cv2.resize(hinted.view(np.uint8), clear.shape[::-1], interpolation=cv2.INTER_NEAREST)
    for line in before.lines:
        clear[line.box.scaled(1 / scale, 1 / scale).grown(3, 3).slices] = 0
    corners = cv2.goodFeaturesToTrack(was, CAMERA_POINTS, 0.02, 9, mask=clear)
    if corners is None or len(corners) < LEAST_POINTS:
        return None
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
    moved, found, errors = cv2.calcOpticalFlowPyrLK(was, now, corners, corners.copy(), winSize=(9, 9), criteria=stop)
    good = (found[:, 0] == 1) & (errors[:, 0] < 12)
    if good.sum() < LEAST_POINTS:
        return None
    warp, agreeing = cv2.estimateAffinePartial2D(corners[good], moved[good], ransacReprojThreshold=0.7, maxIters=50)
    if warp is None or agreeing.sum() < max(LEAST_POINTS, 0.35 * len(corners)):
        return None
    return Camera(complex(*warp[:, 0]), scale * complex(*warp[:, 2]))
