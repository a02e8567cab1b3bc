"""Cuts a frame's text map into lines. All lines are measured at once, so fifty cost little more than one."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidtext.core.records.blocks import BLOCK_BOXES, Floats, Mask
from vidtext.core.records.boxes import Box
from vidtext.core.records.scoring import MAP_STRIDE, Line, Scores

Cells = NDArray[Any]  # of integers

INK_LEVEL = 0.3  # of the text map
CORE_LEVEL = 0.65  # of the strongest cell nearby: the rest is a halo, or the gap between two rows
NEARBY = np.ones((5, 5), np.uint8)
CROWDED_FROM = 1.5  # line heights: a taller patch may be rows that touch
VALLEY_BELOW = 0.6  # of the ink in the rows on either side
COLUMN_FROM = 1.6  # height over width
LEAST_CELLS = 3
WORD_GAP = 1.5  # line heights: words that are closer are one line
MARKED_SHARE = 0.8  # of a line's height is marked in the map, which leaves a gap between the closest rows


def find_lines(scores: Scores, least_score: float) -> list[Line]:
    return (
        [line for line in cut_lines(scores) if line.score >= least_score] if scores.blocks.max() >= least_score else []
    )


def cut_lines(scores: Scores) -> list[Line]:
    """Every line in the maps."""
    text_map = scores.text_map
    level = min(INK_LEVEL, 0.7 * float(text_map.max()))
    ink = (text_map >= level) & (text_map >= CORE_LEVEL * cv2.dilate(text_map, NEARBY))
    words = Patches(ink, scores)
    if len(crowded := words.boxes[(words.sides[:, 1] > CROWDED_FROM * words.heights + 1) & ~words.are_columns]):
        for x0, y0, x1, y1 in crowded.tolist():
            part_rows(ink[y0:y1, x0:x1], text_map[y0:y1, x0:x1])
        words = Patches(ink, scores)
    lines = words.joined()

    shares = shares_of_blocks(lines.boxes / (text_map.shape[::-1] * 2), lines.peaks)
    boxes = true_extents(lines, text_map) * MAP_STRIDE
    heights_px = np.clip(lines.heights * MAP_STRIDE, 1, boxes[:, 3] - boxes[:, 1]).tolist()
    overlays = [None] * len(boxes) if scores.overlay_map is None else lines.overlays.tolist()
    found = map(
        Line,
        map(Box._make, boxes.tolist()),
        heights_px,
        shares,
        (shares * scores.blocks).max(1).tolist(),
        overlays,
        strict=True,
    )
    return [
        line for line, area in zip(found, lines.sides.prod(1), strict=True) if area >= LEAST_CELLS or len(boxes) == 1
    ]


class Patches:
    """Connected ink, with a row in each array for each patch. Lengths are in cells."""

    def __init__(self, ink: Mask, scores: Scores) -> None:
        count, numbers = cv2.connectedComponents(ink.view(np.uint8), connectivity=4, ltype=cv2.CV_16U)
        places = np.flatnonzero(ink)
        self._y, self._x = np.divmod(places, ink.shape[1])
        self._ink = scores.text_map.ravel()[places] + 1e-6
        coarse = self._y // 2, self._x // 2
        self._heights = scores.line_height[coarse] * min(ink.shape)
        self._overlays = 0 if scores.overlay_map is None else scores.overlay_map[coarse]
        self._measure(numbers.ravel()[places].astype(np.intp) - 1, count - 1)

    def _measure(self, owners: Cells, count: int) -> None:
        self._owners = owners
        mass = np.bincount(owners, self._ink)
        self.heights = np.bincount(owners, self._ink * self._heights) / mass
        self.overlays = np.bincount(owners, self._ink * self._overlays) / mass
        order = np.argsort(owners, kind="stable")
        firsts, corners = np.searchsorted(owners[order], range(count)), np.column_stack([self._x, self._y])[order]
        self.peaks = np.maximum.reduceat(self._ink[order], firsts)
        self.boxes = np.hstack([np.minimum.reduceat(corners, firsts), np.maximum.reduceat(corners, firsts) + 1])
        self.sides = self.boxes[:, 2:] - self.boxes[:, :2]

    @property
    def are_columns(self) -> Mask:
        return np.asarray(self.sides[:, 1] > COLUMN_FROM * np.maximum(self.sides[:, 0], self.heights))

    def joined(self) -> Patches:
        """Words that follow each other become one patch, unless one is a column, or only one is overlaid."""
        x0, y0, x1, y1 = self.boxes.T
        height, outer = y1 - y0, np.subtract.outer
        level = np.minimum.outer(y1, y1) - np.maximum.outer(y0, y0) >= 0.5 * np.maximum.outer(height, height)
        near = outer(x0, x1) < WORD_GAP * np.minimum.outer(self.heights, self.heights)
        follows = level & near & (outer(x0, x0) > 0) & (np.abs(outer(self.overlays, self.overlays)) < 0.6)
        follows &= ~np.logical_or.outer(self.are_columns, self.are_columns)
        if follows.any():
            first = np.where(follows.any(1), follows.argmax(1), range(len(x0)))
            while (first != first[first]).any():
                first = first[first]
            kept, numbers = np.unique(first, return_inverse=True)
            self._measure(numbers[self._owners], len(kept))
        return self


def part_rows(ink: Mask, cells: Floats) -> None:
    """Clears the ink where it thins between rows."""
    profile = (cells * ink).sum(axis=1)
    around = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    ink[profile < VALLEY_BELOW * around] = False


def shares_of_blocks(boxes: NDArray[np.float64], peaks: Floats) -> Floats:
    """(lines, blocks). A faint line gets little of the credit for a block that a clear one is in."""
    under = ((BLOCK_BOXES[:, :2] < boxes[:, None, 2:]) & (BLOCK_BOXES[:, 2:] > boxes[:, None, :2])).all(axis=2)
    inside = under * peaks[:, None]
    return np.asarray((inside / np.maximum(inside.max(axis=0), 1e-6)) ** 2, np.float32)


def true_extents(lines: Patches, text_map: Floats) -> NDArray[np.float64]:
    """Each edge to a fraction of a cell, from how full the cells on either side of it are."""
    sums = cv2.integral(cv2.copyMakeBorder(text_map, 1, 1, 1, 1, cv2.BORDER_CONSTANT))
    strips = np.repeat(lines.boxes[:, None] + 1, 4, axis=1)  # for each edge, the two cells that it lies between
    edge = np.arange(4)
    strips[:, edge, edge % 2], strips[:, edge, edge % 2 + 2] = lines.boxes, lines.boxes + 2
    x0, y0, x1, y1 = strips.transpose(2, 0, 1)
    fullness = (sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]) / lines.sides[:, [1, 0, 1, 0]]
    beyond = np.clip(fullness / lines.peaks[:, None] - 1, -0.4, 0.6) + lines.heights[:, None] * (1 - MARKED_SHARE) / 2
    return np.asarray(np.clip(lines.boxes + beyond * (-1, -1, 1, 1), 0, text_map.shape[::-1] * 2))
