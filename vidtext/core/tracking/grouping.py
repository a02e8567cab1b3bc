"""Makes tracks of confirmed lines. Lines belong together if they are near, come and go together, and move together."""

import math
from collections import deque
from itertools import count

from vidtext.core.records.boxes import Box
from vidtext.core.records.events import Sighting, TrackUpdate
from vidtext.core.records.settings import TIME_SLACK_S
from vidtext.core.tracking import parameters as p
from vidtext.core.tracking.group import Group
from vidtext.core.tracking.line import Followed

REMEMBERED_TRACKS = 16
RENAME_AFTER = 0.25  # of a track's age, and at least every few seconds
LONGEST_RENAME_S = 2


class Grouper:
    def __init__(self, shortest_s: float) -> None:
        self.groups: list[Group] = []
        self._shortest_s, self._numbers = shortest_s, count(1)
        self._earlier: deque[Sighting] = deque(maxlen=REMEMBERED_TRACKS)
        self._since_s: float | None = None
        self._now_s = 0.0

    def update(self, lines: list[Followed], now_s: float, is_over: bool = False) -> list[TrackUpdate | Sighting]:
        self._since_s, self._now_s = now_s if self._since_s is None else self._since_s, now_s
        for line in lines:
            if line.track is None and line.is_confirmed and is_ready(line, now_s):
                self._place(line)
        for group in list(self.groups):
            self._part(group)
        events = [event for group in list(self.groups) for event in self._news_of(group, is_over)]
        self._since_s = None if is_over else self._since_s
        return events

    def _place(self, line: Followed) -> None:
        alone = self._group_of([line], 0)
        fitting = [group for group in self.groups if belongs(alone, group)]
        if not fitting:
            alone.number = line.track = next(self._numbers)
            self.groups.append(alone)
            return
        first, *others = fitting
        first.lines.append(line)
        for other in others:  # it is the row between two others
            if not other.told:
                first.lines += other.lines
                self.groups.remove(other)
        self._name(first)

    def _group_of(self, lines: list[Followed], number: int) -> Group:
        self._name(group := Group(number, lines))
        return group

    def _name(self, group: Group) -> None:
        group.name(self._earlier, self._now_s - (self._since_s or 0))
        group.named_s = self._now_s

    def _part(self, group: Group) -> None:
        """Rows that went while others stayed were a text of their own, unless they were only scraps."""
        if group.flows or group.kind == "scene":
            group.forget_old_lines()
            return
        gone = [
            line for line in group.lines if line.has_ended and line.finish.time_s < group.finish.time_s - p.PARTED_S
        ]
        if gone:
            group.lines = [line for line in group.lines if line not in gone]
            other = self._group_of(gone, next(self._numbers))
            if not (is_scrap(other, group) or (other.persistent and group.persistent)):
                self.groups.append(other)
            self._name(group)

    def _news_of(self, group: Group, is_over: bool) -> list[TrackUpdate | Sighting]:
        waits = group.flows and not is_over and self._now_s - group.finish.time_s < p.FLOW_GAP_S
        has_ended = not waits and all(line.has_ended for line in group.lines)
        is_due = self._now_s - group.named_s >= min(RENAME_AFTER * group.duration_s, LONGEST_RENAME_S)
        if has_ended or (is_due and not all(line.is_hidden for line in group.lines)):
            self._name(group)
        fills_input = is_over and group.begin.time_s == self._since_s and group.finish.time_s > self._now_s
        lasts = bool(group.told) or fills_input or group.duration_s >= self._shortest_s - TIME_SLACK_S
        is_news = lasts and group.told != (group.kind, group.persistent)
        if has_ended:
            self.groups.remove(group)
        if not (is_news or (lasts and has_ended)):
            return []
        seen = group.sighting()
        events: list[TrackUpdate | Sighting] = [TrackUpdate(seen, not group.told)] if is_news else []
        group.told = group.kind, group.persistent
        if has_ended:
            self._earlier.append(seen)
            events.append(seen)
        return events


def is_ready(line: Followed, now_s: float) -> bool:
    return line.has_ended or not line.is_in_motion or now_s - line.begin.time_s >= p.MOTION_KNOWN_S


def belongs(alone: Group, group: Group) -> bool:
    [line] = alone.lines
    if group.flows:
        return joins_flow(line, group)
    if (alone.kind == "scene") != (group.kind == "scene") and not is_doubtful(line):
        return False
    lead_s = line.begin.time_s - group.begin.time_s
    both_stay = alone.kind == "scene" or (group.persistent and (alone.persistent or not line.events["came"]))
    return any(
        other.finish.time_s > line.begin.time_s + TIME_SLACK_S
        and (
            both_stay
            or abs(lead_s) <= p.TOGETHER_S
            or (abs(line.begin.time_s - other.begin.time_s) <= p.STAGGER_S and not other.is_hidden)
        )
        and are_neighbours(line, other)
        and move_alike(line, other)
        for other in group.lines
    )


def is_doubtful(line: Followed) -> bool:
    return abs(line.overlay_odds or 0) < 1


def joins_flow(line: Followed, flow: Group) -> bool:
    """What has barely come into view, or soon left it, may not have been seen to move."""
    main = max(flow.lines, key=lambda other: other.duration_s)
    level = abs(line.box.y0 + line.box.y1 - main.box.y0 - main.box.y1) < 1.5 * main.box.height
    if flow.kind == "crawl" and not level:
        return False
    if line.moving_s:
        return move_alike(line, main)
    return line.has_ended and line.duration_s < p.MOTION_KNOWN_S


def are_neighbours(first: Followed, second: Followed) -> bool:
    """Words of one size on one level, or rows that line up at an end or in the middle."""
    is_column = first.is_column or second.is_column
    a, b = (Box(box.y0, box.x0, box.y1, box.x1) if is_column else box for box in (first.box, second.box))
    small, large = sorted((first.across_px, second.across_px))
    along, across = max(a.x0 - b.x1, b.x0 - a.x1), max(a.y0 - b.y1, b.y0 - a.y1)
    if a.overlap(b) > 0.5:
        return True
    if across < -0.5 * small:
        return along < p.WORD_GAP * small and max(abs(a.y0 - b.y0), abs(a.y1 - b.y1)) < 0.35 * large
    askew = min(abs(a.x0 - b.x0), abs(a.x1 - b.x1), abs(a.x0 + a.x1 - b.x0 - b.x1) / 2)
    is_close = across < 0.3 * small and a.x0 - small < b.x0 < b.x1 < a.x1 + small
    is_close |= across < 0.3 * small and b.x0 - small < a.x0 < a.x1 < b.x1 + small
    return (
        (is_close or askew < p.ALIGNED_WITHIN * large)
        and across < p.ROW_GAP * math.sqrt(small * large)
        and large < 3 * small
    )


def move_alike(a: Followed, b: Followed) -> bool:
    first, second = (line.travel / line.moving_s if line.is_moving or line.is_in_motion else 0 for line in (a, b))
    return abs(first - second) <= 0.3 * max(abs(first), abs(second)) + p.STILL_BELOW_PX_PER_S


def is_scrap(part: Group, whole: Group) -> bool:
    area, whole_area = (sum(line.box.area for line in group.lines) for group in (part, whole))
    return area < 0.25 * whole_area or part.duration_s < p.PARTED_S
