"""Applies other filters to a stored result, so that trying one needs no new scan."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidtext.core.coverage import summarise
from vidtext.core.records.blocks import BLOCKS, blocks_under
from vidtext.core.records.boxes import WHOLE, Box
from vidtext.core.records.events import Segment, text_blocks
from vidtext.core.records.result import Result
from vidtext.core.records.settings import Settings
from vidtext.core.records.tracks import Track
from vidtext.core.selection import joined
from vidtext.core.timing.timeline import stretches_of
from vidtext.errors import UsageError


def narrowed(
    result: Result,
    *,
    kind: Sequence[str] = (),
    ignore_kind: Sequence[str] = (),
    ignore_persistent: bool = False,
    roi: Sequence[Sequence[float]] = (),
    exclude: Sequence[Sequence[float]] = (),
) -> Result:
    """The result with other segments and another summary. Choices of kind replace those of its scan.

    Areas can only add to the scan's, since it saw nothing outside them. Tracks that are mostly outside are dropped.
    """
    was, by_kind = result.scan_settings, bool(kind or ignore_kind or ignore_persistent)
    if not (by_kind or roi or exclude):
        return result
    if (kind or ignore_kind) and any(track.kind is None for track in result.tracks):
        raise UsageError("this result is from a version that did not name kinds: scan the video again")
    areas = Settings(roi=roi, exclude=exclude)
    shared = [Box(*old).within(Box(*new)) for old in was.roi or [WHOLE] for new in roi]
    if roi and not any(box.area for box in shared):
        raise UsageError("the scan did not look in that area: scan the video again")
    changes = {"roi": [list(box) for box in shared if box.area] or was.roi, "exclude": [*was.exclude, *exclude]}
    if by_kind:
        changes |= {"kind": kind, "ignore_kind": ignore_kind, "ignore_persistent": ignore_persistent}  # type: ignore[dict-item]
    settings = replace(was, **changes)  # type: ignore[arg-type]
    tracks = [track for track in result.tracks if is_inside(track.box, areas)]
    return remade(replace(result, settings=result.settings | vars(settings), tracks=tracks))


def remade(result: Result) -> Result:
    """With the segments and the summary that follow from its tracks and settings."""
    settings, tracks = result.scan_settings, result.tracks
    starts = [moment.start for moment in result.timeline]
    spans = [segment_of(track, result, starts) for track in tracks if settings.counts(track.kind, track.persistent)]
    segments = joined(spans, settings.max_gap)
    summary = summarise(stretches_of(result.timeline), segments, tracks, settings, result.unread)
    return replace(result, segments=segments, summary=summary)


def is_inside(box: Box, areas: Settings) -> bool:
    def share_in(boxes: Sequence[Sequence[float]]) -> float:
        return sum(box.within(Box(*area)).area for area in boxes) / (box.area or 1)

    return (not areas.roi or share_in(areas.roi) >= 0.5) and share_in(areas.exclude) < 0.5


def segment_of(track: Track, result: Result, starts: list[float]) -> Segment:
    """A track does not store its blocks, but the timeline does."""
    moments = result.timeline[max(0, bisect_right(starts, track.start) - 1) : bisect_left(starts, track.end)]
    digits = b"".join(blocks.encode() for blocks in {"0" * len(BLOCKS), *(moment.blocks for moment in moments)})
    ninths = np.frombuffer(digits, np.uint8).reshape(-1, len(BLOCKS)).max(axis=0) - ord("0")
    scores = np.minimum(ninths / np.float32(9), track.score) * blocks_under([track.box])
    return Segment(track.start, track.end, track.first_frame, track.last_frame, track.score, text_blocks(scores))
