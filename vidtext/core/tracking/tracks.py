"""From sightings of single lines to tracks: rows are joined, and what stays on screen is marked persistent."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidtext.core.records.boxes import Box, enclosing
from vidtext.core.records.events import Event, Segment, Sighting
from vidtext.core.records.settings import SHORTEST_TEXT_S, TIME_SLACK_S, Settings

PERSISTENT_FROM_S, PERSISTENT_SHARE = 10, 0.8
ALWAYS_PERSISTENT_FROM_S = 120
TOGETHER_WITHIN_S = 0.13  # the rows of one caption fade into view a few frames apart
ONE_ROW_BELOW = 1.5  # line heights
MOVING_GAP_S = 1  # between the items of a crawl, or the blocks of a credit roll


@dataclass(frozen=True, slots=True)
class Track:
    """One piece of text in one place. `text` is None until it is read.

    `box` and `line_height` are fractions of the picture. Results of version 0.1 have no `line_height`.
    """

    id: int
    start: float
    end: float
    first_frame: int
    last_frame: int
    score: float
    box: Box
    persistent: bool
    moving: bool
    best_time: float
    text: str | None = None
    line_height: float | None = None

    @classmethod
    def of(cls, seen: Sighting, number: int, persistent: bool) -> "Track":
        when = seen.start, seen.end, seen.first_frame, seen.last_frame
        kind = persistent, seen.moving, seen.best_time
        return cls(number, *when, seen.score, seen.box.rounded(4), *kind, line_height=round(seen.line_height, 4))

    @property
    def is_one_row(self) -> bool:
        return self.box.height < ONE_ROW_BELOW * (self.line_height or 0)


def build_tracks(
    events: Sequence[Event], scanned_s: float, settings: Settings | None = None
) -> tuple[list[Track], list[Segment]]:
    """The tracks and the segments of a detector's events, which cover `scanned_s` seconds of video."""
    settings = settings or Settings()
    segments = [event for event in events if isinstance(event, Segment)]
    starts = [segment.start for segment in segments]

    def segment_of(seen: Sighting) -> Segment | None:
        before = bisect_left(starts, seen.end)
        return segments[before - 1] if before and segments[before - 1].end > seen.start else None

    def lasts(seen: Sighting) -> bool:
        shortest_s, segment = settings.shortest_s, segment_of(seen)
        return segment is not None and seen.duration_s >= min(shortest_s, segment.end - segment.start) - TIME_SLACK_S

    series = defaultdict(list)
    for seen in events:
        if isinstance(seen, Sighting) and segment_of(seen):
            series[seen.series].append(seen)
    staying, passing = [], []
    for lines in series.values():
        still = [seen for seen in lines if not seen.moving]
        shown_s = sum(run.duration_s for run in runs_of(still, max_gap_s=0))
        if still and stays(shown_s, merged(still).duration_s, scanned_s):
            longest = max(still, key=lambda seen: seen.duration_s)
            staying.append(replace(merged(still), box=longest.box, best_time=longest.best_time))
            lines = [seen for seen in lines if seen.moving]
        passing += lines
    found = [(seen, True) for seen in joined(staying, are_neighbours)]
    found += [(seen, False) for seen in joined(passing, belong_together) if lasts(seen)]
    found.sort(key=lambda pair: (pair[0].start, pair[0].box.y0, pair[0].box.x0))
    if settings.ignore_persistent and staying:
        runs = runs_of((seen for seen, stays in found if not stays), settings.max_gap)
        segments = [Segment(s.start, s.end, s.first_frame, s.last_frame, s.score, s.blocks) for s in runs]
    return [Track.of(seen, number, stays) for number, (seen, stays) in enumerate(found, 1)], segments


def runs_of(sightings: Iterable[Sighting], max_gap_s: float) -> list[Sighting]:
    """The stretches of time that they cover."""
    runs: list[Sighting] = []
    for seen in sorted(sightings, key=lambda seen: seen.start):
        if runs and seen.start - runs[-1].end < max(max_gap_s - TIME_SLACK_S, 1e-6):
            runs[-1] = merged([runs[-1], seen])
        else:
            runs.append(seen)
    return runs


def stays(shown_s: float, first_to_last_s: float, scanned_s: float) -> bool:
    shown_s += TIME_SLACK_S
    if shown_s >= ALWAYS_PERSISTENT_FROM_S:
        return shown_s >= PERSISTENT_SHARE * first_to_last_s
    return shown_s >= max(PERSISTENT_FROM_S, PERSISTENT_SHARE * scanned_s)


def are_neighbours(a: Sighting, b: Sighting) -> bool:
    reach = 1.5 * min(a.line_height, b.line_height)
    return a.box.grown(reach, reach).within(b.box).area > 0


def belong_together(a: Sighting, b: Sighting) -> bool:
    if a.moving and b.moving:
        return a.box.overlap(b.box) > 0.5 or (are_neighbours(a, b) and b.start < a.end)
    if a.moving != b.moving:  # a scrap of a crawl, seen too briefly to be seen moving
        path, scrap = (a, b) if a.moving else (b, a)
        if scrap.duration_s < 2 * SHORTEST_TEXT_S and scrap.box.within(path.box).area > 0.8 * scrap.box.area:
            return b.start <= a.end
    at_once = max(abs(a.start - b.start), abs(a.end - b.end)) <= TOGETHER_WITHIN_S and b.start < a.end
    return at_once and are_neighbours(a, b)


def joined(sightings: Iterable[Sighting], linked: Callable[[Sighting, Sighting], bool]) -> list[Sighting]:
    """Merges every chain of linked sightings. `linked` gets the earlier one first."""
    groups: dict[int, list[Sighting]] = {}
    group_of: dict[Sighting, int] = {}
    recent: list[Sighting] = []
    for number, seen in enumerate(sorted(sightings, key=lambda seen: seen.start)):
        recent = [other for other in recent if other.end + MOVING_GAP_S * other.moving >= seen.start]
        groups[number], group_of[seen] = [seen], number
        for other in recent:
            if group_of[other] != group_of[seen] and linked(other, seen):
                small, large = sorted((group_of[other], group_of[seen]), key=lambda n: len(groups[n]))
                group_of.update(dict.fromkeys(groups[small], large))
                groups[large] += groups.pop(small)
        recent.append(seen)
    return [merged(group) for group in groups.values()]


def merged(group: Sequence[Sighting]) -> Sighting:
    return replace(
        max(group, key=lambda seen: seen.sharpness),
        start=min(seen.start for seen in group),
        end=max(seen.end for seen in group),
        first_frame=min(seen.first_frame for seen in group),
        last_frame=max(seen.last_frame for seen in group),
        block_scores=np.max([seen.block_scores for seen in group], axis=0),
        box=enclosing(seen.box for seen in group),
        moving=any(seen.moving for seen in group),
    )
