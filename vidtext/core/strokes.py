"""Whether a line of text is still the same in another frame, whatever has happened behind it.

A stroke is a thin ridge of brightness. It is lost only if the ridge is gone and the pixel has changed too: a new
background can flatten a ridge, and a fade can change a pixel, but only other text does both.
"""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from vidtext.core.boxes import Box, enclosing
from vidtext.core.frames import Pixels
from vidtext.core.looks import Line, Look

SAME_WITHIN_LEVELS = 24  # of grey: a codec's noise
LOST_BELOW = 0.4  # of a stroke's former strength
CHANGED_ABOVE = 0.18  # of the strokes in a letter's width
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
        known[line.box] = _match(line, before, after)
    return known[line.box]


def _match(line: Line, before: Look, after: Look) -> Match:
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


def changed_share(before: Pixels, after: Pixels, height_px: float) -> float:
    if cv2.norm(before, after, cv2.NORM_INF) < SAME_WITHIN_LEVELS:
        return 0
    light, dark = Strokes(before, height_px), Strokes(~before, height_px)
    around = (cv2.mean(before[:1])[0] + cv2.mean(before[-1:])[0]) / 2
    is_light = light.ink - around >= dark.ink - (255 - around)  # whichever stands out more from the surroundings
    was, now = (light, Strokes(after, height_px)) if is_light else (dark, Strokes(~after, height_px))
    differing = was.lost_in(now) + now.lost_in(was)
    letter_px = min(before.shape[1], max(4, round(height_px)))
    if cv2.countNonZero(differing) < CHANGED_ABOVE * letter_px:
        return 0
    letter = np.ones(letter_px)
    lost, present = (np.convolve(mask.sum(axis=0), letter, "same") for mask in (differing, was.mask + now.mask))
    # Against the line's usual density, or a speck in a space would count as a letter.
    return int(np.count_nonzero(lost > CHANGED_ABOVE * np.maximum(present, 1 + present.mean()))) / len(lost)


class Strokes:
    """The light strokes of a crop. `ink` is their grey level, and `strength` their height as ridges."""

    def __init__(self, pixels: Pixels, height_px: float) -> None:
        self.pixels = pixels
        self.ridges: Pixels = cv2.morphologyEx(pixels, cv2.MORPH_TOPHAT, square(3 + 2 * round(height_px / 8)))
        self.mask: Pixels = cv2.threshold(self.ridges, 0, 1, cv2.THRESH_OTSU)[1]
        self.ink, self.strength = cv2.mean(pixels, self.mask)[0], cv2.mean(self.ridges, self.mask)[0]
        self.mask &= pixels >= int(max(0, self.ink - 0.15 * self.strength))  # detail behind text is seldom as bright

    def lost_in(self, other: "Strokes") -> Pixels:
        fading = min(1, max(0.25, cv2.mean(other.ridges, self.mask)[0] / (self.strength + 1e-6)))
        flattened = other.ridges < cv2.convertScaleAbs(self.ridges, alpha=LOST_BELOW * fading)
        darkened = cv2.subtract(self.pixels, other.pixels) > np.maximum(self.ridges >> 1, SAME_WITHIN_LEVELS)
        return np.asarray(self.mask & flattened & darkened)


@lru_cache
def square(side_px: int) -> Pixels:
    return np.ones((side_px, side_px), np.uint8)


def sharpness(line: Line, look: Look) -> float:
    """Grows with contrast, focus and the length that is in view."""
    return cv2.norm(cv2.Laplacian(look.grey[line.box.slices], cv2.CV_16S))
