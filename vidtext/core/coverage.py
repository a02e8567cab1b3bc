"""How much of a video has text, and which times and which crop are free of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidtext.core.filters import watched_cells
from vidtext.core.records.blocks import GRIDS, Block, Mask
from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Segment
from vidtext.core.records.settings import Settings
from vidtext.core.tracking.tracks import Track

CELLS = 200  # a side
CROP_MARGIN = 0.015  # outlines and shadows reach beyond a tight box

Interval = tuple[float, float]


@dataclass(frozen=True)
class Summary:
    """The shares are of what was scanned. There is no crop if some of the video is unread, or no area is free."""

    time_with_text: float
    area_with_text: float
    text_free_intervals: list[Interval]
    text_free_crop: Box | None


def summarise(
    scanned: Sequence[Interval], segments: Sequence[Segment], tracks: Sequence[Track], settings: Settings, whole: bool
) -> Summary:
    scanned_s = sum(end - start for start, end in scanned) or 1
    # Every segment lies in one scanned stretch, so the edges of both, in order, pair up into what is left.
    edges = sorted(edge for start, end in [*scanned, *((s.start, s.end) for s in segments)] for edge in (start, end))
    free = watched_cells((CELLS, CELLS), settings)
    for box in [*(track.box for track in tracks), *untracked_blocks(segments, tracks)]:
        free[cells(box.grown(CROP_MARGIN, CROP_MARGIN))] = False
    return Summary(
        time_with_text=round(sum(segment.end - segment.start for segment in segments) / scanned_s, 4),
        area_with_text=round(area_seconds(tracks) / scanned_s, 4),
        text_free_intervals=[(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end],
        text_free_crop=largest_rectangle(free) if whole else None,
    )


def cells(box: Box) -> tuple[slice, slice]:
    return box.scaled(CELLS, CELLS).slices


def untracked_blocks(segments: Sequence[Segment], tracks: Sequence[Track]) -> set[Box]:
    """Text that flickers can make a segment without lasting long enough, anywhere, for a track."""
    starts, ends = np.sort([t.start for t in tracks]), np.sort([t.end for t in tracks])
    boxes = set()
    for segment in segments:
        if np.searchsorted(starts, segment.end) == np.searchsorted(ends, segment.start, "right"):
            finest = [block for block in segment.blocks if block.grid == GRIDS[-1]] or segment.blocks
            boxes |= {Box(*Block(block.grid, block.row, block.col).box) for block in finest}
    return boxes


def area_seconds(tracks: Sequence[Track]) -> float:
    """The share of the picture under any track, summed over time."""
    depth = np.zeros((CELLS, CELLS), np.int16)
    total = previous_s = 0.0
    for time_s, change, box in sorted(edge for t in tracks for edge in ((t.start, 1, t.box), (t.end, -1, t.box))):
        total += (time_s - previous_s) * int(np.count_nonzero(depth)) / depth.size
        depth[cells(box)] += change
        previous_s = time_s
    return total


def largest_rectangle(free: Mask) -> Box | None:
    """Row by row, each cell keeps the tallest free column that ends in it, and how far that can be widened."""
    rows, cols = free.shape
    x = np.arange(cols)
    height, left, right = np.zeros(cols, int), np.zeros(cols, int), np.full(cols, cols)
    best = Box(0, 0, 0, 0)
    for y, row in enumerate(free, 1):
        height = np.where(row, height + 1, 0)
        left = np.where(row, np.maximum(left, np.maximum.accumulate(np.where(row, 0, x + 1))), 0)
        right = np.where(row, np.minimum(right, np.minimum.accumulate(np.where(row, cols, x)[::-1])[::-1]), cols)
        n = (height * (right - left)).argmax()
        best = max(best, Box(int(left[n]), y - int(height[n]), int(right[n]), y), key=lambda box: box.area)
    return best.scaled(1 / cols, 1 / rows).rounded(4) if best.area else None
