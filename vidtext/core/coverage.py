"""How much of a video has text, and which times and which crop are free of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from vidtext.core.filters import watched_cells
from vidtext.core.records.blocks import GRIDS, Block, Mask
from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Segment
from vidtext.core.records.kinds import KINDS, Kind
from vidtext.core.records.paths import swept
from vidtext.core.records.settings import Settings
from vidtext.core.records.tracks import Track

CELLS = 200  # a side
AREA_STEP = 0.05  # of the picture
CROP_MARGIN = 0.015  # outlines and shadows reach beyond a tight box
LEAST_SHARE = 0.0001

Interval = tuple[float, float]


@dataclass(frozen=True)
class Summary:
    """The shares are of what was scanned. There is no crop if some of the video is unread, or no area is free.

    The first four fields are of the kinds that the settings ask for. The rest are of all tracks, and older results
    lack them.
    """

    time_with_text: float
    area_with_text: float
    text_free_intervals: list[Interval]
    text_free_crop: Box | None
    time_with_overlaid_text: float | None = None
    area_with_overlaid_text: float | None = None
    time_with_scene_text: float | None = None
    area_with_scene_text: float | None = None
    kinds: list[Kind] | None = None


def summarise(
    scanned: Sequence[Interval],
    segments: Sequence[Segment],
    tracks: Sequence[Track],
    settings: Settings,
    unread: Sequence[Interval],
) -> Summary:
    chosen = [track for track in tracks if settings.counts(track.kind, persistent=False)]
    free = watched_cells((CELLS, CELLS), settings)
    for box in [*(swept(track.waypoints) for track in chosen), *untracked_blocks(segments, tracks)]:
        free[cells(box.grown(CROP_MARGIN, CROP_MARGIN))] = False
    with_text = [(segment.start, segment.end) for segment in segments]
    summary = Summary(
        time_with_text=time_share(segments, scanned),
        area_with_text=area_share(chosen, scanned),
        text_free_intervals=without(scanned, [*with_text, *unread]),
        text_free_crop=None if unread else largest_rectangle(free),
    )
    if not (kinds := {track.kind for track in tracks}) <= {*KINDS}:
        return summary
    overlaid, scene = ([track for track in tracks if (track.kind == "scene") == wanted] for wanted in (False, True))
    return replace(
        summary,
        time_with_overlaid_text=time_share(overlaid, scanned),
        area_with_overlaid_text=summary.area_with_text if overlaid == chosen else area_share(overlaid, scanned),
        time_with_scene_text=time_share(scene, scanned),
        area_with_scene_text=area_share(scene, scanned),
        kinds=[kind for kind in KINDS if kind in kinds],
    )


def time_share(spans: Sequence[Segment] | Sequence[Track], scanned: Sequence[Interval]) -> float:
    free = without(scanned, [(span.start, span.end) for span in spans])
    return share_of(length_s(scanned) - length_s(free), scanned) if spans else 0.0


def area_share(tracks: Sequence[Track], scanned: Sequence[Interval]) -> float:
    return share_of(area_seconds(tracks), scanned)


def share_of(part_s: float, scanned: Sequence[Interval]) -> float:
    """Only nothing is 0, so that a query for 0 lets no flash of text through."""
    return max(round(part_s / (length_s(scanned) or 1), 4), LEAST_SHARE) if part_s > 0 else 0.0


def length_s(intervals: Sequence[Interval]) -> float:
    return sum(end - start for start, end in intervals)


def without(intervals: Sequence[Interval], holes: Sequence[Interval]) -> list[Interval]:
    edges = [(start, 1) for start, _ in intervals] + [(end, -1) for _, end in intervals]
    edges = sorted(edges + [(start, -1) for start, _ in holes] + [(end, 1) for _, end in holes])
    depths = accumulate(change for _, change in edges)
    return [(a, b) for ((a, _), (b, _)), depth in zip(pairwise(edges), depths, strict=False) if depth > 0 and a < b]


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
    for time_s, change, box in sorted(edge for track in tracks for edge in steps_of(track)):
        total += (time_s - previous_s) * int(np.count_nonzero(depth)) / depth.size
        depth[cells(box)] += change
        previous_s = time_s
    return total


def steps_of(track: Track) -> Iterator[tuple[float, int, Box]]:
    """Its path as boxes that come and go, each within a few cells of the next."""
    for (start_s, *first), (end_s, *second) in pairwise(track.waypoints):
        steps = 1 + int(max(abs(a - b) for a, b in zip(first, second, strict=True)) / AREA_STEP)
        for a, b in pairwise(np.linspace(start_s, end_s, steps + 1).tolist()):
            box = track.box_at((a + b) / 2)
            yield from ((a, 1, box), (b, -1, box))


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
