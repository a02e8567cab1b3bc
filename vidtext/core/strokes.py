"""Whether a line of text is still the same in another frame, whatever has happened behind it.

A stroke is a thin ridge of brightness. It is lost only if the ridge is gone and the pixel has changed too: a new
background can flatten a ridge, and a fade can change a pixel, but only other text does both.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from vidtext.core.boxes import Box, enclosing
from vidtext.core.frames import Pixels
from vidtext.core.looks import Line, Look

SAME_WITHIN_LEVELS = 24  # of grey: a codec's noise
LOST_BELOW = 0.4  # of a stroke's former strength
CHANGED_ABOVE = 0.22  # of the strokes in a letter's width
REACH_PX = 32  # how far text is followed from one scored frame to the next
LEAST_LIKENESS = 0.6


class Match(NamedTuple):
    shift_px: tuple[float, float]
    changed: float  # the share of the line's length


def match(line: Line, before: Look, after: Look) -> Match:
    """How a line of `before` appears in `after`."""
    if before.grey.shape != after.grey.shape:
        return Match((0, 0), 1)
    picture = Box(0, 0, *before.grey.shape[::-1])
    row = enclosing([line.box, *(other.box for other in after.lines_at(line.box))])  # words may have been added
    area = Box(row.x0, line.box.y0, row.x1, line.box.y1).grown(2, 2).within(picture).slices
    in_place = Match((0, 0), changed_share(before.grey[area], after.grey[area], line.height_px))
    if not in_place.changed or not (shift_px := find_shift(line.box, before.grey, after.grey)):
        return in_place
    shared = line.box.grown(2, 2).within(picture).within(picture.shifted(-shift_px[0], -shift_px[1]))
    rows, cols = shared.slices
    was = before.grey[rows, cols]
    centre = cols.start + (was.shape[1] - 1) / 2 + shift_px[0], rows.start + (was.shape[0] - 1) / 2 + shift_px[1]
    moved = Match(shift_px, changed_share(was, cv2.getRectSubPix(after.grey, was.shape[::-1], centre), line.height_px))
    return moved if moved.changed < in_place.changed else in_place


def find_shift(box: Box, before: Pixels, after: Pixels) -> tuple[float, float] | None:
    """To a fraction of a pixel. The line's middle is what is sought, because its ends may leave the picture."""
    middle = box.grown(-max(0, box.width / 2 - 3 * REACH_PX), -max(0, box.height / 2 - REACH_PX))
    (rows, cols), (wide_rows, wide_cols) = middle.slices, middle.grown(REACH_PX, REACH_PX).slices
    likeness = cv2.matchTemplate(after[wide_rows, wide_cols], before[rows, cols], cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(likeness)
    if best < LEAST_LIKENESS:
        return None

    def summit(values: Pixels, at: int) -> float:
        if not 0 < at < len(values) - 1:
            return at
        left, top, right = values[at - 1 : at + 2].tolist()
        return float(at + (right - left) / (4 * top - 2 * left - 2 * right + 1e-9))

    return summit(likeness[y], x) + wide_cols.start - cols.start, summit(
        likeness[:, x], y
    ) + wide_rows.start - rows.start


def changed_share(before: Pixels, after: Pixels, height_px: float) -> float:
    if cv2.norm(before, after, cv2.NORM_INF) < SAME_WITHIN_LEVELS:
        return 0
    if not is_light(before, height_px):
        before, after = ~before, ~after
    ridges_before, ridges_after = ridges(before, height_px), ridges(after, height_px)
    gone, were = lost_strokes(before, ridges_before, after, ridges_after)
    new, are = lost_strokes(after, ridges_after, before, ridges_before)
    letter = np.ones(min(len(gone), max(4, round(height_px))))
    differing, present = np.convolve(gone + new, letter, "same"), np.convolve(were + are, letter, "same")
    # Against the line's usual density, or a speck in a space would count as a letter.
    return float(np.mean(differing > CHANGED_ABOVE * np.maximum(present, 1 + present.mean())))


def lost_strokes(pixels: Pixels, own: Pixels, other_pixels: Pixels, other: Pixels) -> tuple[Pixels, Pixels]:
    """For each column, how many stroke pixels the other picture lacks, and how many there are."""
    strokes = strongest(own)
    ink, strength = cv2.mean(pixels, strokes)[0], cv2.mean(own, strokes)[0]
    strokes &= pixels >= ink - 0.15 * strength  # detail behind the text is seldom as bright as it
    fading = min(1, max(0.25, cv2.mean(other, strokes)[0] / (strength + 1e-6)))
    flattened = other < cv2.convertScaleAbs(own, alpha=LOST_BELOW * fading)
    darkened = cv2.subtract(pixels, other_pixels) > np.maximum(own // 2, SAME_WITHIN_LEVELS)
    return (strokes & flattened & darkened).sum(axis=0), strokes.sum(axis=0)


def is_light(pixels: Pixels, height_px: float) -> bool:
    """Whether it is the light ridges or the dark ones that stand out from the surroundings."""
    around = (int(pixels[0].sum()) + int(pixels[-1].sum())) / (2 * pixels.shape[1])
    light, dark = (cv2.mean(pixels, strongest(ridges(side, height_px)))[0] for side in (pixels, ~pixels))
    return bool(light - around >= around - dark)


def ridges(pixels: Pixels, height_px: float) -> Pixels:
    return cv2.morphologyEx(pixels, cv2.MORPH_TOPHAT, square(3 + 2 * round(height_px / 8)))


def strongest(ridges: Pixels) -> Pixels:
    return cv2.threshold(ridges, 0, 1, cv2.THRESH_OTSU)[1]


@lru_cache
def square(side_px: int) -> Pixels:
    return np.ones((side_px, side_px), np.uint8)


def sharpness(line: Line, look: Look) -> float:
    """Grows with contrast, focus and the length that is in view."""
    return cv2.norm(cv2.Laplacian(look.grey[line.box.slices], cv2.CV_16S))
