"""Whether a line of text is still the same in another frame, whatever has happened behind it.

A stroke is a thin ridge of brightness. It is lost only if the ridge is gone and the pixel has changed too: a new
background can flatten a ridge, and a fade can change a pixel, but only other text does both.

Detail behind the text has ridges too, but seldom swaps them on one spot. So a letter has changed only where strokes
are both lost and gained, among the light ridges and the dark ones alike, or where any are lost or gained with nothing
else to blame: the line has grown or shrunk there, or its surroundings have not moved.
"""

import math
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.blocks import Mask
from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.frames import Pixels
from vidtext.core.records.looks import Look
from vidtext.core.records.scoring import Line

SAME_WITHIN_LEVELS = 24  # of grey: a codec's noise
LOST_BELOW = 0.4  # of a stroke's former strength
SWAPPED_ABOVE, ALTERED_ABOVE = 0.15, 0.12  # of the strokes in a letter's width
REACH_PX = 32  # how far text is followed from one scored frame to the next
LEAST_LIKENESS = 0.6


class Match(NamedTuple):
    shift_px: tuple[float, float]
    changed: float  # the share of the line's length


_matches: WeakKeyDictionary[Look, WeakKeyDictionary[Look, dict[Box, Match]]] = WeakKeyDictionary()


def match(line: Line, before: Look, after: Look) -> Match:
    """How a line of `before` appears in `after`. The sampler and the tracker ask the same, so answers are kept."""
    known = _matches.setdefault(before, WeakKeyDictionary()).setdefault(after, {})
    if line.box not in known:
        known[line.box] = match_anew(line, before, after)
    return known[line.box]


def match_anew(line: Line, before: Look, after: Look, earlier: Look | None = None) -> Match:
    """An `earlier` look at the line, in the same place, tells its strokes from those of a moving background."""
    if before.grey.shape != after.grey.shape:
        return Match((0, 0), 1)
    picture = Box(0, 0, *before.grey.shape[::-1])
    others = [other.box for other in after.lines_at(line.box)]
    row = enclosing([line.box, *others])  # words may have been added
    area = Box(row.x0, line.box.y0, row.x1, line.box.y1).grown(2, 2).within(picture).slices
    both = line.box.within(enclosing(others)) if others else Box(0, 0, 0, 0)
    columns = np.arange(area[1].start, area[1].stop)
    in_one_only = (columns < both.x0 - 2) | (columns >= both.x1 + 2)
    steady = cv2.absdiff(before.grey[area], earlier.grey[area]) < SAME_WITHIN_LEVELS if earlier else True
    in_place = Match((0, 0), changed_share(before.grey[area], after.grey[area], line.height_px, in_one_only, steady))
    shift_px = find_shift(line.box, before.grey, after.grey) if in_place.changed else None
    if not shift_px or math.hypot(*shift_px) < 0.25:
        return in_place
    shared = line.box.grown(2, 2).within(picture).within(picture.shifted(-shift_px[0], -shift_px[1]))
    rows, cols = shared.slices
    was = before.grey[rows, cols]
    centre = cols.start + (was.shape[1] - 1) / 2 + shift_px[0], rows.start + (was.shape[0] - 1) / 2 + shift_px[1]
    moved = Match(shift_px, changed_share(was, cv2.getRectSubPix(after.grey, was.shape[::-1], centre), line.height_px))
    return moved if moved.changed < in_place.changed else in_place


def find_shift(box: Box, before: Pixels, after: Pixels) -> tuple[float, float] | None:
    """To a fraction of a pixel. What is sought is the line's middle, less any part that may leave the picture."""
    inner = box.within(Box(REACH_PX, box.y0, before.shape[1] - REACH_PX, box.y1))
    box = inner if inner.width > box.height else box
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


def changed_share(
    before: Pixels, after: Pixels, height_px: float, in_one_only: Mask | bool = False, steady: Mask | bool = True
) -> float:
    """`in_one_only` marks the columns that just one of the two lines reaches, and `steady` the pixels to trust."""
    differs = cv2.absdiff(before, after) >= SAME_WITHIN_LEVELS
    if not differs.any():
        return 0
    letter = np.ones(min(before.shape[1], max(4, round(height_px))))

    def per_letter(counts: Pixels) -> NDArray[np.float64]:
        return np.convolve(counts, letter, "same")

    calm = per_letter(differs[0] | differs[-1]) == 0  # nothing has moved just above or below
    beyond_doubt = (in_one_only | calm) & differs.any(axis=0)
    swapped, altered = np.ones(before.shape[1]), np.zeros(before.shape[1], bool)
    for was, now in ((Strokes(a, height_px), Strokes(b, height_px)) for a, b in [(before, after), (~before, ~after)]):
        gone, new = (was.lost_in(now) & steady).sum(axis=0), now.lost_in(was).sum(axis=0)
        present = per_letter((was.mask + now.mask).sum(axis=0))
        present = np.maximum(present, 1 + present.mean())  # or a speck in a space would count as a letter
        swapped *= 2 * np.minimum(per_letter(gone), per_letter(new)) / present
        altered |= per_letter((gone + new) * beyond_doubt) > ALTERED_ABOVE * present
        if swapped.max() <= SWAPPED_ABOVE**2 and not beyond_doubt.any():
            return 0
    return float(np.mean(altered | (swapped > SWAPPED_ABOVE**2)))


class Strokes:
    """The light strokes of a crop. `ink` is their grey level, and `strength` their height as ridges."""

    def __init__(self, pixels: Pixels, height_px: float) -> None:
        self.pixels = pixels
        self.ridges: Pixels = cv2.morphologyEx(pixels, cv2.MORPH_TOPHAT, square(3 + 2 * round(height_px / 8)))
        self.mask: Pixels = cv2.threshold(self.ridges, 0, 1, cv2.THRESH_OTSU)[1]
        self.ink, self.strength = cv2.mean(pixels, self.mask)[0], cv2.mean(self.ridges, self.mask)[0]
        self.mask[pixels < int(max(0, self.ink - 0.15 * self.strength))] = 0  # detail behind text is seldom as bright

    def lost_in(self, other: "Strokes") -> Pixels:
        fading = min(1, max(0.25, cv2.mean(other.ridges, self.mask)[0] / (self.strength + 1e-6)))
        flattened = other.ridges < cv2.convertScaleAbs(self.ridges, alpha=LOST_BELOW * fading)
        darkened = cv2.subtract(self.pixels, other.pixels) > np.maximum(self.ridges >> 1, SAME_WITHIN_LEVELS)
        return np.asarray(self.mask & flattened & darkened)


@lru_cache
def square(side_px: int) -> Pixels:
    return np.ones((side_px, side_px), np.uint8)


def likeness(box: Box, height_px: float, before: Look, after: Look) -> float:
    """How well the strokes in a box correlate: near 1 for a clock that has ticked, and near 0 for another line."""
    if before.grey.shape != after.grey.shape:
        return 0
    was, now = before.grey[box.slices], after.grey[box.slices]
    pairs = ([Strokes(pixels, height_px).ridges for pixels in pair] for pair in [(was, now), (~was, ~now)])
    return max(float(cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED)[0, 0]) for a, b in pairs)


def sharpness(line: Line, look: Look) -> float:
    """Grows with contrast, focus and the length that is in view."""
    return cv2.norm(cv2.Laplacian(look.grey[line.box.slices], cv2.CV_16S))
