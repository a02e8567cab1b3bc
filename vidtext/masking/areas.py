"""What to hide at each time. It is more than was found, in space and in time, since a miss cannot be taken back."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidtext.core.records.boxes import WHOLE, Box, enclosing
from vidtext.core.records.events import Region
from vidtext.core.records.frames import Size
from vidtext.core.records.kinds import Kind
from vidtext.core.records.paths import swept
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.records.tracks import Track

FADE_S = 0.5  # text can be read, as it fades or slides, for this long before it is found and after it is lost
FIXTURE_S = 10  # a logo or a clock that is lost over a bright shot is still there
NEAR_S = 0.2  # a path can lag or lead its text by this much
MARGIN_LINES = 1, 0.5  # beside a box, and above and below it
TALLEST_MARGIN = 0.1  # of the picture: larger letters are found no less exactly
SAME_PLACE_IOU = 0.7


class Area(NamedTuple):
    """Fractions of the picture, and `line_height` of its height."""

    box: Box
    line_height: float

    def grown(self, size: Size, lines: tuple[float, float] = MARGIN_LINES) -> Area:
        line = min(self.line_height, TALLEST_MARGIN)
        box = self.box.grown(lines[0] * line * size[1] / size[0], lines[1] * line)
        return Area(box.within(WHOLE), self.line_height)


def linger_s(kind: Kind | None) -> float:
    return FIXTURE_S if kind in ("logo", "clock") else FADE_S


def area_of(track: Track, time_s: float) -> Area:
    """A crawl or a roll has all of its band, since the words that are coming into it have not been found yet."""
    if track.kind in ("crawl", "roll"):
        box = swept(track.waypoints)
    else:
        boxes = [box_at(track, time_s + offset_s) for offset_s in (-NEAR_S, 0, NEAR_S)]
        box = enclosing([*boxes, track.box_at(time_s)])
    return Area(box, track.line_height or track.box.height)


def box_at(track: Track, time_s: float) -> Box:
    """Beyond its ends, it goes on for a moment as it was going."""
    end_s = min(max(time_s, track.start), track.end)
    last, inner = track.box_at(end_s), track.box_at(end_s - math.copysign(NEAR_S, time_s - end_s))
    x0, y0, x1, y1 = np.subtract(last, inner) * min(abs(time_s - end_s), FADE_S) / NEAR_S
    return last.shifted(float(x0 + x1) / 2, float(y0 + y1) / 2)


class Schedule:
    """Which tracks are on screen at a time, or within their `reach_s` of being so."""

    def __init__(self, tracks: Sequence[Track], reach_s: Callable[[Track], float]) -> None:
        self._tracks, reaches_s = list(tracks), list(map(reach_s, tracks))
        self._starts_s = np.subtract([track.start for track in tracks], reaches_s) - TIME_SLACK_S
        self._ends_s = np.add([track.end for track in tracks], reaches_s)

    def at(self, time_s: float) -> list[Track]:
        return [self._tracks[n] for n in np.flatnonzero((self._starts_s <= time_s) & (time_s < self._ends_s))]


def meets(ranges: Sequence[tuple[float, float]], start_s: float, end_s: float) -> bool:
    """Whether a stretch shares more than rounding with any of these ranges, which are in order."""
    after = bisect_right(ranges, start_s + TIME_SLACK_S, key=lambda times: times[1])
    return after < len(ranges) and ranges[after][0] < end_s - TIME_SLACK_S


@dataclass
class Place:
    box: Box
    start_s: float
    end_s: float


class Recent:
    """The same for a live stream, whose frames must wait until it has been told of the next `FADE_S`."""

    def __init__(self) -> None:
        self._places: list[Place] = []

    def add(self, regions: Iterable[Region], start_s: float, end_s: float) -> None:
        for region in (region for region in regions if region.box.area):
            place = next((one for one in self._places if one.box.iou(region.box) >= SAME_PLACE_IOU), None)
            if not place:
                self._places.append(place := Place(region.box, start_s - FADE_S - TIME_SLACK_S, end_s))
            place.box = enclosing([place.box, region.box])
            place.end_s = max(place.end_s, end_s + linger_s(region.kind))

    def areas(self, time_s: float, size: Size) -> list[Area]:
        """Ask in the order of time."""
        self._places = [place for place in self._places if time_s < place.end_s]
        boxes = [place.box for place in self._places if place.start_s <= time_s]
        return [Area(box, min(box.height, box.width * size[0] / size[1])).grown(size) for box in boxes]
